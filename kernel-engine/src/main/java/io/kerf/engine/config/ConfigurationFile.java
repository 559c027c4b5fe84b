package io.kerf.engine.config;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where one logical database is configured.
 *
 * @param global the file that it shares with the other databases of its folder; null if it stands alone
 */
public record ConfigurationFile(Path file, @Nullable Path global) {
    private static final Pattern GLOBAL = Pattern.compile("(?i)(global|server)\\.ya?ml");
    private static final Pattern DATABASE = Pattern.compile("(?i)(database|config)-.*\\.ya?ml");
    private static final Set<String> OF_ONE_DATABASE = Set.of("databaseName", "schemaName", "rules");

    /** The file itself, or a folder's database files that are not empty, by name. */
    public static List<ConfigurationFile> at(Path fileOrFolder) throws KerfException {
        if (!Files.isDirectory(fileOrFolder)) {
            return List.of(new ConfigurationFile(fileOrFolder, null));
        }
        List<Path> globals = list(fileOrFolder, GLOBAL);
        if (globals.size() != 1) {
            throw error(
                    fileOrFolder,
                    globals.isEmpty()
                            ? "the folder has no global.yaml, which names the users"
                            : "both " + globals.get(0).getFileName() + " and "
                                    + globals.get(1).getFileName() + " are here; keep one");
        }
        List<ConfigurationFile> found = new ArrayList<>();
        for (Path file : list(fileOrFolder, DATABASE)) {
            if (!members(file).isEmpty()) {
                found.add(new ConfigurationFile(file, globals.get(0)));
            }
        }
        if (found.isEmpty()) {
            throw error(fileOrFolder, "the folder has no database-NAME.yaml with a databaseName and dataSources");
        }
        return List.copyOf(found);
    }

    public static Configuration read(Path folder, String databaseName) throws KerfException {
        for (ConfigurationFile file : at(folder)) {
            Configuration configuration = file.read();
            if (configuration.databaseName().equalsIgnoreCase(databaseName)) {
                return configuration;
            }
        }
        throw error(folder, "no file here has the databaseName " + databaseName);
    }

    /** Reads the files as they are now. A database's own keys, and its own {@code props}, win over the shared ones. */
    public Configuration read() throws KerfException {
        if (global == null) {
            return Configuration.read(file);
        }
        Map<String, Yaml.Member> own = members(file);
        requireOwnKeys(own, global);
        Map<String, Yaml.Member> all = new LinkedHashMap<>(own);
        for (Map.Entry<String, Yaml.Member> entry : members(global).entrySet()) {
            String key = entry.getKey();
            Yaml.Member shared = from(global, entry.getValue());
            Yaml.Member mine = own.get(key);
            if (OF_ONE_DATABASE.contains(key)) {
                throw error(global, shared, misplaced(key));
            } else if (mine == null || mine.value().isEmpty()) {
                all.put(key, shared);
            } else if (key.equals("props") || key.equals("dataSources")) {
                all.put(key, joined(key, mine, shared, global));
            }
        }
        if (!all.containsKey("authority")) {
            // So that the error for its absence names the file where it belongs.
            all.put("authority", from(global, new Yaml.Member(1, new Yaml.Scalar(1, null, null))));
        }
        return new Configuration(Place.root(file.toString(), new Yaml.Mapping(1, null, all)));
    }

    private static String misplaced(String key) {
        return key + ": belongs in a database-NAME.yaml"
                + (key.equals("rules")
                        ? "; write a global rule such as !AUTHORITY as the top-level key 'authority'"
                        : "");
    }

    private void requireOwnKeys(Map<String, Yaml.Member> own, Path shared) throws KerfException {
        String everyDatabase = ": holds for the whole proxy, so it belongs in " + shared.getFileName();
        Yaml.Member authority = own.get("authority");
        if (authority != null) {
            throw error(file, authority, "authority" + everyDatabase);
        }
        Yaml.Member props = own.get("props");
        if (props != null && props.value() instanceof Yaml.Mapping mapping) {
            for (Map.Entry<String, Yaml.Member> prop : mapping.members().entrySet()) {
                if (prop.getKey().matches("proxy-[a-z-]+")) {
                    throw error(file, prop.getValue(), "props." + prop.getKey() + everyDatabase);
                }
            }
        }
        Place root = Place.root(file.toString(), new Yaml.Mapping(1, null, own));
        root.either("databaseName", "schemaName").text();
    }

    private Yaml.Member joined(String key, Yaml.Member mine, Yaml.Member shared, Path sharedFile) throws KerfException {
        if (!(mine.value() instanceof Yaml.Mapping own) || shared.value().isEmpty()) {
            return mine;
        }
        if (!(shared.value() instanceof Yaml.Mapping common)) {
            return shared; // Its reader says what is wrong with it.
        }
        Map<String, Yaml.Member> all = new LinkedHashMap<>(own.members());
        for (Map.Entry<String, Yaml.Member> entry : common.members().entrySet()) {
            Yaml.Member first = all.putIfAbsent(entry.getKey(), from(sharedFile, entry.getValue()));
            if (first != null && key.equals("dataSources")) {
                throw error(
                        file,
                        first,
                        "a shared data source has this name too, at " + sharedFile + ":"
                                + entry.getValue().line() + "; rename one");
            }
        }
        return new Yaml.Member(mine.line(), new Yaml.Mapping(own.line(), own.tag(), all));
    }

    private static Yaml.Member from(Path file, Yaml.Member member) {
        return new Yaml.Member(member.line(), member.value(), file.toString());
    }

    private static Map<String, Yaml.Member> members(Path file) throws KerfException {
        Yaml yaml = YamlReader.read(Location.read(file), file.toString(), Placeholders.Type.EITHER);
        return Place.root(file.toString(), yaml).members();
    }

    private static List<Path> list(Path folder, Pattern name) throws KerfException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file ->
                            name.matcher(String.valueOf(file.getFileName())).matches())
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw error(folder, "the folder cannot be read: " + e.getMessage());
        }
    }

    private static KerfException error(Path file, Yaml.Member at, String message) {
        return YamlReader.error(file.toString(), at.line(), message);
    }

    private static KerfException error(Path folder, String message) {
        return new KerfException(ErrorCode.BAD_CONFIGURATION, folder + ": " + message);
    }
}
