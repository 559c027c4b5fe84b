package io.kerf.api.schema;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Statement;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The metadata of the data sources, loaded on first use and kept until DDL changes it. A schema of null means the
 * connection's current one. For planning, not for each run: a miss asks the database.
 */
public interface Catalog {
    /** The kind of database behind the sources. The first call may connect to find out. */
    Dialect dialect() throws SQLException;

    /** The schema, or in MySQL the database, that the client has changed to; null if it has not. */
    default @Nullable String currentSchema() {
        return null;
    }

    /** The logical sources, in the order of the configuration: a group stands in the place of its members. */
    List<String> sources();

    /**
     * The table or view, if it exists now: absence is never remembered. The name is read as the database reads one without
     * quotes or, if no table has that name, exactly.
     */
    Optional<TableSchema> table(@Nullable String schema, DataNode node) throws SQLException;

    /** The same for a name that a statement or a database has given, and that so is never folded. */
    default Optional<TableSchema> exactTable(@Nullable String schema, DataNode node) throws SQLException {
        return table(schema, node);
    }

    /**
     * Every source's table or view of exactly this name, asked in parallel. Absence is never remembered. A table that
     * several sources reach is listed once, and the database's own catalog not at all. A source that is down is an error
     * only if no other has the table.
     */
    List<DataNode> findTable(@Nullable String schema, String name) throws SQLException;

    /** The tables that have an index of this name, or of its {@link ShardNames form for that table}, on any source. */
    List<DataNode> findIndex(@Nullable String schema, String name) throws SQLException;

    /** The constraints that a table has now; none if it does not exist. They are not remembered. */
    default List<ConstraintSchema> constraints(@Nullable String schema, DataNode node) throws SQLException {
        return List.of();
    }

    /**
     * The logical query of a view that Kerf has stored, because no one source can answer it. Such a view cannot be read on
     * its source.
     */
    default Optional<String> storedQuery(@Nullable String schema, DataNode node) throws SQLException {
        return Optional.empty();
    }

    /** A view's query as its database shows it, which may be blank for want of a privilege; empty for a table. */
    default Optional<String> viewDefinition(@Nullable String schema, DataNode node) throws SQLException {
        return Optional.empty();
    }

    /** The {@link #viewDefinition} as a statement, which may be an unparsed one; empty if there is none to be seen. */
    default Optional<Statement> viewQuery(@Nullable String schema, DataNode node) throws SQLException {
        return Optional.empty();
    }

    /** Every node of the {@link #viewQuery}, and of those of the views that it rests on; none for a table. */
    default List<Node> viewNodes(@Nullable String schema, DataNode view) throws SQLException {
        List<Node> nodes = new ArrayList<>();
        addViewNodes(schema, view, new HashSet<>(), nodes);
        return nodes;
    }

    private void addViewNodes(@Nullable String schema, DataNode view, Set<String> seen, List<Node> nodes)
            throws SQLException {
        Optional<Statement> query = seen.add(schema + "." + view) ? viewQuery(schema, view) : Optional.empty();
        for (Node node : query.map(Node::descendants).orElse(List.of())) {
            nodes.add(node);
            if (node instanceof From.Table table) {
                Identifier qualifier = table.name().qualifier();
                DataNode inner = new DataNode(view.source(), table.name().last().name());
                addViewNodes(qualifier == null ? schema : qualifier.name(), inner, seen, nodes);
            }
        }
    }

    /** The tables and views that a source has now, without Kerf's own. */
    List<DataNode> tables(String source, @Nullable String schema) throws SQLException;

    /** The functions and procedures that users have made, on any source that is up. They are not remembered. */
    default List<Routine> routines() throws SQLException {
        return List.of();
    }

    /** The traits of a built-in or user-defined function, taking the worst of its overloads. */
    FunctionTraits function(@Nullable String schema, String name) throws SQLException;

    /** The same, for a name as a call gives it. On MySQL an empty schema is the source's own database. */
    default FunctionTraits function(Name name) throws SQLException {
        Identifier qualifier = name.qualifier();
        return function(
                qualifier != null ? qualifier.name() : name.isMarkedStored() ? "" : null,
                name.last().name());
    }

    /**
     * The collation of a new VARCHAR column on a source. Whatever cannot be told is neither exact nor in code-point order.
     *
     * @param charset the character set that DDL gives, if any
     * @param name the collation that DDL gives; with neither, the database's default applies
     */
    default Collation collation(String source, @Nullable String schema, @Nullable String charset, @Nullable String name)
            throws SQLException {
        return new Collation(name == null ? "default" : name, false, false, false);
    }

    /**
     * Lends an auto-committing connection to a source, or to the primary of the group that it is or is in, for a short while. It is not taken from the pool that clients
     * use, so this cannot deadlock with the caller's transaction. Leave its settings as they were.
     *
     * <p>With an application's own DataSource it may fail with {@code CONTENDED}. If the client holds that pool's only connection, the error
     * becomes a refusal: wrap it in a new one where you see to it that a retry succeeds.
     */
    <T> T withConnection(String source, Work<T> work) throws SQLException;

    /** As {@link #withConnection}, for work that only reads: a replica stands in for a primary that is away. */
    default <T> T withAnyCopy(String source, Work<T> work) throws SQLException {
        return withConnection(source, work);
    }

    /** As {@link #withConnection}, but to this very member of a group, whatever its role. */
    default <T> T withMember(String source, Work<T> work) throws SQLException {
        throw new SQLFeatureNotSupportedException("Only the catalog of the registry reaches the members of groups");
    }

    /** As above, and an answer that takes longer than this breaks the connection. */
    default <T> T withMember(String source, int timeoutMillis, Work<T> work) throws SQLException {
        return withMember(source, connection -> {
            int before = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, timeoutMillis);
            try {
                return work.apply(connection);
            } finally {
                if (!connection.isClosed()) {
                    connection.setNetworkTimeout(Runnable::run, before);
                }
            }
        });
    }

    /** Something to do with a connection. */
    @FunctionalInterface
    interface Work<T> {
        /** Runs on the caller's thread. The connection is only lent: neither close nor keep it. */
        T apply(Connection connection) throws SQLException;
    }
}
