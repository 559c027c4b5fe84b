package io.kerf.cli;

import io.kerf.engine.InstalledPlugin;
import io.kerf.engine.Kerf;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.lang.model.SourceVersion;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Writes the example tenant router under a new name. */
@Command(name = "new", description = "Writes a Maven project with a router and its test, in the new folder NAME.")
final class NewPluginCommand implements Callable<Integer> {
    @Command(name = "plugin", description = "Helps to write a plugin.")
    static final class Group {}

    private static final List<String> FILES = List.of(
            "pom.xml",
            "src/main/java/example/tenant/package-info.java",
            "src/main/java/example/tenant/TenantPlugin.java",
            "src/main/resources/META-INF/services/io.kerf.api.KerfPlugin",
            "src/test/java/example/tenant/TenantPluginTest.java");

    private static final Pattern NAME = Pattern.compile("[A-Za-z][A-Za-z0-9]{0,39}([-_][A-Za-z0-9]{1,40}){0,5}");

    @Parameters(
            paramLabel = "NAME",
            description = "The plugin's id, such as region-router. It may be the end of a path.")
    private Path folder = Path.of("");

    @Mixin
    private PluginOption plugins = new PluginOption();

    private final Streams streams;

    NewPluginCommand(Streams streams) {
        this.streams = streams;
    }

    @Override
    public Integer call() throws IOException, SQLException, Failure {
        String name = String.valueOf(folder.getFileName());
        if (!NAME.matcher(name).matches()) {
            throw new Failure("a plugin's name has ASCII letters, digits and hyphens, and starts with a letter: not '"
                    + name + "'");
        }
        String id = name.toLowerCase(Locale.ROOT);
        if (Kerf.plugins(plugins.directory()).stream()
                .map(InstalledPlugin::name)
                .anyMatch(id::equals)) {
            throw new Failure("a plugin named " + id + " is installed already; choose another name");
        }
        if (Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
            throw new Failure(folder + " exists already");
        }
        String tag = id.toUpperCase(Locale.ROOT).replace('-', '_');
        Map<String, String> changes = changes(id, tag);
        Pattern old =
                Pattern.compile(changes.keySet().stream().map(Pattern::quote).collect(Collectors.joining("|")));
        for (String file : FILES) {
            Path target = folder.resolve(change(file, old, changes));
            Files.createDirectories(target.getParent());
            try (InputStream template = NewPluginCommand.class.getResourceAsStream("new-plugin/" + file)) {
                String text = new String(Objects.requireNonNull(template).readAllBytes(), StandardCharsets.UTF_8);
                Files.writeString(target, change(text, old, changes));
            }
        }
        streams.line("""
                Wrote %s: a router for the rule !%s, and its test.
                In there, `mvn package` tests and builds it. Then copy target/plugins/* into Kerf's plugins/.""".formatted(Text.printable(folder.toString()), tag));
        return 0;
    }

    private static Map<String, String> changes(String id, String tag) {
        String[] words = id.split("[-_]", -1);
        String joined = String.join("", words);
        String pack = SourceVersion.isKeyword(joined) ? joined + "plugin" : joined;
        String type = Arrays.stream(words)
                .map(word -> word.substring(0, 1).toUpperCase(Locale.ROOT) + word.substring(1))
                .collect(Collectors.joining());
        // Its class may not take the name of the interface that it implements.
        String plugin = type + (type.equals("Kerf") ? "RouterPlugin" : "Plugin");
        return Map.of(
                "example.tenant", "example." + pack,
                "example/tenant", "example/" + pack,
                "TenantPlugin", plugin,
                "return \"tenant\"", "return \"" + id + "\"",
                "<artifactId>tenant<", "<artifactId>" + id + "<",
                "TENANT", tag,
                "</project>", repository() + "</project>");
    }

    private static String repository() {
        Path path = Path.of(System.getProperty("kerf.cli.home", ""), "repository");
        return """

                  <!-- Kerf's artifacts, as its installation holds them. -->
                  <repositories>
                    <repository>
                      <id>kerf</id>
                      <url>%s</url>
                      <releases>
                        <checksumPolicy>ignore</checksumPolicy>
                      </releases>
                    </repository>
                  </repositories>
                """.formatted(path.toUri().toASCIIString().replace("&", "%26").replace("$", "%24"));
    }

    private static String change(String text, Pattern old, Map<String, String> changes) {
        return old.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(Objects.requireNonNull(changes.get(found.group()))));
    }
}
