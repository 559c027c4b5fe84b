package io.kerf.engine.bind;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.route.Topology;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.catalog.OwnTables;
import io.kerf.engine.lex.Folding;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plugin.Returned;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds where a named table lies, by asking the routers in order. */
public final class Placer {
    private static final Set<String> SYSTEM_SCHEMAS = Set.of("information_schema", "pg_catalog");

    /** How many nodes are asked for a schema. Tables by time may lack their oldest and their newest nodes. */
    private static final int PROBES = 32;

    private final String databaseName;
    private final List<SQLRouter> routers;
    private final Topology topology;
    private final String defaultSource;
    private final boolean passThrough;
    private final NavigableMap<String, List<DataNode>> ruleTables = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Boolean> replicated = new ConcurrentHashMap<>();
    private final Map<String, String> logicalNames = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    /** With {@code passThrough} every table without a rule lies on the default source, and its metadata is not read. */
    public Placer(
            String databaseName, List<SQLRouter> routers, Topology topology, String defaultSource, boolean passThrough)
            throws KerfException {
        this.topology = topology;
        this.databaseName = databaseName;
        this.routers = routers;
        this.defaultSource = defaultSource;
        this.passThrough = passThrough;
        for (SQLRouter router : routers) {
            for (Map.Entry<String, List<DataNode>> table :
                    Returned.by(router, "tables", router.tables()).entrySet()) {
                List<DataNode> nodes = logical(table.getValue());
                if (new HashSet<>(nodes).size() < nodes.size()) {
                    throw new KerfException(
                            ErrorCode.BAD_CONFIGURATION,
                            "The rule of " + table.getKey()
                                    + " names one table through several members of a group. Name the group alone");
                }
                ruleTables.putIfAbsent(table.getKey(), nodes);
            }
        }
        ruleTables.forEach((table, nodes) -> nodes.forEach(node -> logicalNames.putIfAbsent(node.table(), table)));
    }

    /** A node by its logical source. A rule may name a group by an alias or a member. */
    public DataNode logicalNode(DataNode node) {
        return new DataNode(topology.outermost(node.source()).orElse(node.source()), node.table());
    }

    private List<DataNode> logical(List<DataNode> nodes) {
        return nodes.stream().map(this::logicalNode).toList();
    }

    /** A placer that finds every table under its own name on one source. */
    public Placer pinnedTo(String source) throws KerfException {
        return new Placer(databaseName, List.of(), topology, source, true);
    }

    /** As {@link #pinnedTo}, but for the tables that have a rule. */
    public Placer withRestOn(String source) throws KerfException {
        return new Placer(databaseName, routers, topology, source, true);
    }

    public boolean passThrough() {
        return passThrough;
    }

    /** The tables that rules name, in any letter case. */
    public Map<String, List<DataNode>> ruleTables() {
        return Collections.unmodifiableMap(ruleTables);
    }

    /** The logical table that an actual one belongs to, or else the same name. */
    public String logicalTable(String actual) {
        return ruleTables.containsKey(actual) ? actual : logicalNames.getOrDefault(actual, actual);
    }

    /** Whether a rule spreads or renames this table, so that its name means nothing to one source alone. */
    public boolean isSpread(String table) {
        List<DataNode> nodes = ruleTables.get(table);
        return nodes != null && (nodes.size() > 1 || !nodes.get(0).table().equalsIgnoreCase(table));
    }

    /** Whether a name is reserved for Kerf's own tables, and no rule has claimed it. */
    public boolean isOwnTable(String table) {
        return OwnTables.reserves(table) && !ruleTables.containsKey(table);
    }

    public boolean spreadsAny() {
        return ruleTables.keySet().stream().anyMatch(this::isSpread);
    }

    /** Whether a rule gives each node of this table a whole copy. */
    public boolean isReplicated(String table, Catalog catalog) throws SQLException {
        Boolean known = replicated.get(table);
        if (known == null) {
            known = locate(null, table, catalog).distribution() instanceof Distribution.Replicated;
            replicated.put(table, known);
        }
        return known;
    }

    /** Where a statement would find a table. */
    public Placement locate(@Nullable String schema, String table, Catalog catalog) throws SQLException {
        return place(new LogicalTable(schema, table, false, catalog));
    }

    /** Whether an error of {@link #locate} only says that no one place has the table. */
    public static boolean isUnplaced(KerfException error) {
        return error.code() == ErrorCode.UNKNOWN_TABLE || error.code() == ErrorCode.AMBIGUOUS_TABLE;
    }

    public String databaseName() {
        return databaseName;
    }

    public boolean isLogicalDatabase(Identifier name) {
        return name.name().equalsIgnoreCase(databaseName);
    }

    Scan scan(int index, Name name, boolean creating, boolean written, Catalog catalog) throws SQLException {
        String table = name.last().name();
        Identifier qualifier = name.qualifier();
        boolean mysql = catalog.dialect() == Dialect.MYSQL;
        boolean database = mysql ? qualifier != null : name.parts().size() > 2;
        // After USE of another database, a bare name would be that one's table.
        boolean away = mysql && catalog.currentSchema() != null;
        int dropped = database && !away && isLogicalDatabase(name.parts().get(0)) ? 1 : 0;
        String schema = qualifier == null || (mysql && dropped == 1) ? null : qualifier.name();
        boolean foreign = schema != null && (mysql || SYSTEM_SCHEMAS.contains(schema.toLowerCase(Locale.ROOT)));
        if (mysql && schema != null) {
            refuseShardByDatabase(schema, table, catalog);
        }
        if ((passThrough && !ruleTables.containsKey(table)) || foreign) {
            return new Scan(
                    index, name, dropped, schema, Placement.single(new DataNode(defaultSource, table)), null, written);
        }
        Placement placement = place(new LogicalTable(schema, table, creating, catalog));
        return new Scan(
                index,
                name,
                dropped,
                schema,
                placement,
                schemaOf(schema, placement, !ruleTables.containsKey(table), catalog),
                written);
    }

    /** Rules match in any case, but to a database that folds names a quoted one in another case is another table. */
    void refuseOtherSpelling(Scan scan, Syntax syntax) throws KerfException {
        String typed = scan.table();
        if (syntax.folding() == Folding.NONE
                || syntax.dialect() == Dialect.MYSQL
                || !scan.name().last().quoted()
                || !isSpread(typed)
                || scan.placement().nodes().size() == 1) {
            return;
        }
        String rule = Objects.requireNonNull(ruleTables.ceilingKey(typed));
        if (!typed.equals(rule) && !typed.equals(syntax.fold(rule))) {
            throw new KerfException(
                    ErrorCode.UNKNOWN_TABLE,
                    "Table " + syntax.dialect().quote(typed) + " differs only in case from " + rule
                            + ", which has a rule. If it is that table, spell the rule's name the same way");
        }
    }

    /** Under a source's own database name, a read would see one shard, and a write would put any row there. */
    private void refuseShardByDatabase(String database, String table, Catalog catalog) throws SQLException {
        String logical = logicalTable(table);
        if (!isSpread(logical)) {
            return;
        }
        for (String source : catalog.sources()) {
            if (database.equalsIgnoreCase(catalog.withAnyCopy(source, Connection::getCatalog))) {
                throw new KerfException(
                        ErrorCode.UNKNOWN_TABLE,
                        "Database " + database + " is data source " + source + ", and table " + logical
                                + " is spread: write " + logical + " or " + databaseName + "." + logical);
            }
        }
    }

    private Placement place(LogicalTable table) throws SQLException {
        String logical = logicalTable(table.name());
        if (!logical.equals(table.name())) {
            throw new KerfException(
                    ErrorCode.UNKNOWN_TABLE, "Table " + table.name() + " is a shard of " + logical + ": use that name");
        }
        if (isOwnTable(table.name())) {
            throw new KerfException(
                    ErrorCode.UNKNOWN_TABLE,
                    "Table " + table.name() + " is hidden: names that start with kerf_ are Kerf's own");
        }
        for (SQLRouter router : routers) {
            Optional<Placement> claim = Returned.by(router, "place", router.place(table));
            if (claim.isPresent()) {
                Placement claimed = claim.get();
                List<DataNode> nodes = logical(claimed.nodes());
                return nodes.equals(claimed.nodes())
                        ? claimed
                        : new Placement(nodes, claimed.distribution(), claimed.generated(), claimed.provisional());
            }
        }
        if (table.catalog().sources().size() == 1) {
            return Placement.single(new DataNode(defaultSource, table.name()));
        }
        throw new KerfException(
                ErrorCode.UNKNOWN_TABLE,
                "No rule places table " + table.name()
                        + ": give it one, or add plugin-single, which finds tables without a rule");
    }

    private static @Nullable TableSchema schemaOf(
            @Nullable String schema, Placement placement, boolean exact, Catalog catalog) throws SQLException {
        List<DataNode> nodes = placement.nodes();
        Map<String, SQLException> unreachable = new HashMap<>();
        for (int i = 0; i < nodes.size(); i += Math.max(1, nodes.size() / PROBES)) {
            DataNode node = nodes.get(i);
            try {
                Optional<TableSchema> found = unreachable.containsKey(node.source())
                        ? Optional.empty()
                        : exact ? catalog.exactTable(schema, node) : catalog.table(schema, node);
                if (found.isPresent()) {
                    return found.get();
                }
            } catch (SQLException e) {
                // Any shard has the schema, and the statement may not need this source.
                unreachable.put(node.source(), e);
            }
        }
        if (!unreachable.isEmpty()) {
            throw unreachable.values().iterator().next();
        }
        return null;
    }
}
