package io.kerf.engine.config;

import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.error.KerfException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The configuration of one logical database. It records what is asked of it, so it serves one start-up. */
public final class Configuration implements Settings {
    private static final String DEFAULT_NAME = "logic_db";

    private final Place root;
    private final Place props;
    private final Place sourceList;
    private final Place ruleList;
    private final String databaseName;
    private final List<SourceConfig> sources = new ArrayList<>();
    private final Set<String> sourceNames = new LinkedHashSet<>();
    private final Map<String, Place> rules = new LinkedHashMap<>();
    private final Set<String> claimed = new HashSet<>();
    private final KernelOptions options;
    private @Nullable KerfException unreadableGlobal;

    private Configuration(String yaml, String fileName, Placeholders.Type placeholders) throws KerfException {
        this(Place.root(fileName, YamlReader.read(yaml, fileName, placeholders)));
    }

    Configuration(Place root) throws KerfException {
        this.root = root;
        databaseName = root.either("databaseName", "schemaName").optionalText().orElse(DEFAULT_NAME);
        props = root.get("props");
        sourceList = root.get("dataSources");
        ruleList = root.get("rules");
        for (String key : root.unasked()) {
            if (key.startsWith("x-")) {
                root.get(key).accept(); // A home for anchors.
            }
        }
        for (Map.Entry<String, Place> source : sourceList.children().entrySet()) {
            sources.add(SourceReader.read(source.getKey(), source.getValue()));
            sourceNames.add(source.getKey());
        }
        for (Place rule : ruleList.taggedItems()) {
            String tag = rule.tag();
            if (tag == null || tag.isEmpty()) {
                throw rule.error("a rule starts with its tag, as in '- !NAME', with its keys on the lines below");
            }
            Place first = rules.put(tag, rule);
            if (first != null) {
                throw rule.error("is given twice; join it with the one on line " + first.line());
            }
        }
        options = GlobalReader.read(root);
    }

    /** Reads what follows {@code jdbc:kerf:} in a URL, with any {@code ?placeholder-type=}. */
    public static Configuration load(String location) throws KerfException {
        Location parsed = Location.parse(location);
        return new Configuration(parsed.read(), parsed.name(), parsed.placeholders());
    }

    public static Configuration read(Path file) throws KerfException {
        return parse(Location.read(file), file.toString());
    }

    /** The file name is for messages. */
    public static Configuration parse(String yaml, String fileName) throws KerfException {
        return new Configuration(yaml, fileName, Placeholders.Type.EITHER);
    }

    /**
     * Adds the names of the application's own data sources to {@link #dataSources()}, and checks that there is now at
     * least one. Call it before the sources are opened.
     */
    public void supply(Collection<String> names) throws KerfException {
        sourceNames.addAll(names);
        if (sourceNames.isEmpty()) {
            throw root.slip().orElse(sourceList.error("at least one data source is required"));
        }
    }

    /** The same with what the builder adds. Call it before anything else. */
    public Configuration with(JavaSettings added) throws KerfException {
        return new Configuration(root.with(added));
    }

    /** The sources that the file defines, in its order. */
    public List<SourceConfig> sources() {
        return List.copyOf(sources);
    }

    /** Changes how the sources are reached. Call it before they are opened. */
    public void adjustSources(UnaryOperator<SourceConfig> change) {
        sources.replaceAll(change);
    }

    public KernelOptions options() {
        return options;
    }

    /** For SHOW RULES. */
    public List<RuleEntry> ruleEntries() {
        return RuleEntry.of(ruleList.value());
    }

    public boolean hasRules() {
        return !rules.isEmpty();
    }

    /** Reports a rule or key that no one has asked for. Call it after the plugins are installed. */
    public void verify() throws KerfException {
        if (unreadableGlobal != null) {
            throw unreadableGlobal;
        }
        for (Map.Entry<String, Place> rule : rules.entrySet()) {
            if (!claimed.contains(rule.getKey())) {
                throw new Unclaimed().rule(rule.getValue(), rule.getKey(), claimed);
            }
        }
        if (!root.unasked().isEmpty() || !props.unasked().isEmpty()) {
            Unclaimed unclaimed = new Unclaimed();
            unclaimed.keys(root, "global");
            unclaimed.keys(props, "props");
        }
        root.verify();
    }

    @Override
    public String databaseName() {
        return databaseName;
    }

    @Override
    public List<String> dataSources() {
        return List.copyOf(sourceNames);
    }

    @Override
    public Setting rule(String tag) {
        claimed.add(tag);
        return rules.getOrDefault(tag, ruleList.absent("!" + tag));
    }

    @Override
    public Setting props() {
        return props;
    }

    @Override
    public Setting global(String key) {
        try {
            return root.get(key);
        } catch (KerfException e) {
            unreadableGlobal = e;
            return root.absent(key);
        }
    }

    /** What to tell a user who lacks a plugin for something other than a rule. */
    public static String advice(String topic) {
        return new Unclaimed().advice(topic);
    }
}
