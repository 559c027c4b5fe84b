package io.kerf.plugin.shadow;

import io.kerf.api.config.Rule;
import io.kerf.api.config.Tree;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The rule {@code !SHADOW}, in Java. It is checked when Kerf is built.
 *
 * <pre>{@code
 * Shadow.rule().pair("main", "ds", "ds_shadow").table("orders", List.of("main"), Shadow.value("user_id", 0), Shadow.hint())
 * }</pre>
 */
public final class Shadow implements Rule {
    /** A kind of statement. */
    public enum Operation {
        INSERT,
        UPDATE,
        DELETE,
        SELECT
    }

    /** How test traffic is known. Immutable. */
    public static final class Mark {
        private final String type;
        private final Map<String, ?> props;
        private final List<Operation> operations;

        private Mark(String type, Map<String, ?> props, List<Operation> operations) {
            this.type = type;
            this.props = props;
            this.operations = operations;
        }

        /** A mark in a column counts for every operation, unless this names some. */
        public Mark only(Operation first, Operation... more) {
            if (operations.isEmpty()) {
                throw new IllegalStateException("A hint counts for every operation");
            }
            return new Mark(type, props, List.copyOf(EnumSet.of(first, more)));
        }
    }

    private final Tree rule = new Tree();

    private Shadow() {}

    /** One that says nothing yet. */
    public static Shadow rule() {
        return new Shadow();
    }

    /** The statement's hint. */
    public static Mark hint() {
        return new Mark("SQL_HINT", Map.of(), List.of());
    }

    /** The column has this value. */
    public static Mark value(String column, Object value) {
        return ofType("VALUE_MATCH", column, Map.of("value", value.toString()));
    }

    /** The column's whole text matches. */
    public static Mark regex(String column, String regex) {
        return ofType("REGEX_MATCH", column, Map.of("regex", regex));
    }

    /** A type of algorithm that a plugin provides. */
    public static Mark ofType(String type, String column, Map<String, ?> props) {
        Map<String, Object> all = new TreeMap<>(props);
        all.put("column", column);
        return new Mark(type, all, List.of(Operation.values()));
    }

    /** Names a production source with its shadow. */
    public Shadow pair(String name, String production, String shadow) {
        rule.at("dataSources")
                .put(name, Map.of("productionDataSourceName", production, "shadowDataSourceName", shadow));
        return this;
    }

    /** Sends a table's statements to the shadows of these pairs, if they have one of the marks. */
    public Shadow table(String name, List<String> pairs, Mark... marks) {
        Tree table = new Tree().put("dataSourceNames", List.copyOf(pairs));
        rule.at("tables").put(name, table);
        for (int i = 0; i < marks.length; i++) {
            Mark mark = marks[i];
            String entry = "mark " + (i + 1) + " of " + name;
            if (mark.operations.isEmpty()) {
                table.add("shadowAlgorithmNames", entry);
                algorithm(entry, mark);
            }
            for (Operation operation : mark.operations) {
                table.add("shadowAlgorithmNames", entry + " for " + operation);
                algorithm(entry + " for " + operation, mark).put("operation", operation);
            }
        }
        return this;
    }

    /** Lets the hint count on every table. */
    public Shadow hintEverywhere() {
        rule.put("defaultShadowAlgorithmName", "default hint");
        algorithm("default hint", hint());
        return this;
    }

    /** Returns its props. */
    private Tree algorithm(String name, Mark mark) {
        Tree props = rule.at("shadowAlgorithms", name).put("type", mark.type).at("props");
        mark.props.forEach(props::put);
        return props;
    }

    @Override
    public Tree settings() {
        return new Tree().put("!SHADOW", rule);
    }
}
