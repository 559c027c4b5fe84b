package io.kerf.plugin.sharding;

import io.kerf.api.config.Rule;
import io.kerf.api.config.Tree;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The rule {@code !SHARDING}, in Java. It is checked when Kerf is built.
 *
 * <pre>{@code
 * Sharding.rule()
 *         .autoTable("orders", table -> table.by("user_id", Algorithm.mod(4)).generatedKey("id", Keys.snowflake()))
 *         .table("events", table -> table.databases(Strategy.standard("user_id", Algorithm.inline("ds_${user_id % 2}"))))
 * }</pre>
 */
public final class Sharding implements Rule {
    private final Tree rule = new Tree();
    private final Map<String, String> props = new LinkedHashMap<>();

    private Sharding() {}

    /** One with no tables yet. */
    public static Sharding rule() {
        return new Sharding();
    }

    /** A table whose nodes are listed. */
    public Sharding table(String name, Consumer<Table> definition) {
        Tree entry = new Tree();
        rule.at("tables").put(name, entry);
        definition.accept(new Table(name, entry));
        return this;
    }

    /** A table whose nodes are NAME_0, NAME_1 and so on, dealt out to the sources. */
    public Sharding autoTable(String name, Consumer<AutoTable> definition) {
        Tree entry = new Tree();
        rule.at("autoTables").put(name, entry);
        definition.accept(new AutoTable(name, entry));
        return this;
    }

    /** Declares that these tables are sharded alike, so that they join shard by shard. */
    public Sharding bind(String... tables) {
        rule.add("bindingTables", String.join(",", List.of(tables)));
        return this;
    }

    /** For the tables that do not say how their source is chosen. */
    public Sharding defaultDatabases(Strategy strategy) {
        return strategy(rule, "defaultDatabaseStrategy", "default databases", strategy);
    }

    /** For the tables that do not say how their actual table is chosen. */
    public Sharding defaultTables(Strategy strategy) {
        return strategy(rule, "defaultTableStrategy", "default tables", strategy);
    }

    /** For the tables that have no generated key of their own. */
    public Sharding defaultGeneratedKey(String column, Keys keys) {
        return generated(rule, "defaultKeyGenerateStrategy", "default keys", column, keys);
    }

    @Override
    public Tree settings() {
        Tree settings = new Tree().put("!SHARDING", rule);
        return props.isEmpty() ? settings : settings.put("props", props);
    }

    /** An algorithm's entry is named after its use, which is what an error shows. */
    private Sharding strategy(Tree owner, String key, String use, Strategy strategy) {
        owner.put(key, strategy.settings(use));
        strategy.algorithm()
                .ifPresent(algorithm -> rule.at("shardingAlgorithms").put(use, algorithm.settings()));
        return this;
    }

    private Sharding generated(Tree owner, String key, String use, String column, Keys keys) {
        owner.put(key, new Tree().put("column", column).put("keyGeneratorName", use));
        rule.at("keyGenerators").put(use, keys.settings());
        return this;
    }

    /** What both kinds of table have. */
    public abstract sealed class AnyTable<T> permits Table, AutoTable {
        final String name;
        final Tree entry;

        AnyTable(String name, Tree entry) {
            this.name = name;
            this.entry = entry;
        }

        abstract T self();

        /** Fills the column when an INSERT leaves it out. */
        public T generatedKey(String column, Keys keys) {
            generated(entry, "keyGenerateStrategy", "keys of " + name, column, keys);
            return self();
        }

        /** Promises that the application keeps these columns unique over all shards. */
        public T applicationUniqueKey(String... columns) {
            return declare("application-unique-keys", columns);
        }

        /** Promises that equal values of this text column are always spelled alike. */
        public T exactTextKey(String column) {
            return declare("exact-text-keys", column);
        }

        /** Refuses a query, UPDATE or DELETE that has no condition on a shard key. */
        public T requireShardKey(boolean hintMayDisable) {
            String auditor = "sharding_key_required_auditor";
            if (rule.at("auditors").values().isEmpty()) {
                rule.at("auditors", auditor).put("type", "DML_SHARDING_CONDITIONS");
            }
            entry.at("auditStrategy").put("allowHintDisable", hintMayDisable).add("auditorNames", auditor);
            return self();
        }

        private T declare(String prop, String... columns) {
            props.merge(
                    prop,
                    name + "(" + String.join(", ", List.of(columns)) + ")",
                    (earlier, key) -> earlier + ", " + key);
            return self();
        }
    }

    /** An entry of {@code tables}. */
    public final class Table extends AnyTable<Table> {
        private Table(String name, Tree entry) {
            super(name, entry);
        }

        @Override
        Table self() {
            return this;
        }

        /** Such as {@code ds_${0..1}.orders_${0..3}}. Without them, each source has the table under its own name. */
        public Table nodes(String... expressions) {
            entry.put("actualDataNodes", String.join(",", List.of(expressions)));
            return this;
        }

        /** How a row's source is chosen. */
        public Table databases(Strategy strategy) {
            strategy(entry, "databaseStrategy", "databases of " + name, strategy);
            return this;
        }

        /** How its actual table is chosen there. */
        public Table tables(Strategy strategy) {
            strategy(entry, "tableStrategy", "tables of " + name, strategy);
            return this;
        }
    }

    /** An entry of {@code autoTables}. */
    public final class AutoTable extends AnyTable<AutoTable> {
        private AutoTable(String name, Tree entry) {
            super(name, entry);
        }

        @Override
        AutoTable self() {
            return this;
        }

        /** Without them, all sources take part. */
        public AutoTable sources(String... names) {
            entry.put("actualDataSources", String.join(",", List.of(names)));
            return this;
        }

        /** The algorithm must be one that numbers its targets. */
        public AutoTable by(String column, Algorithm algorithm) {
            strategy(entry, "shardingStrategy", "tables of " + name, Strategy.standard(column, algorithm));
            return this;
        }
    }
}
