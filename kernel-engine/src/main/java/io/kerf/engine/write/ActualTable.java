package io.kerf.engine.write;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One node of a table, and what only writes need to know of it.
 *
 * @param schema null for the connection's current one
 * @param name as the database spells it
 */
public record ActualTable(
        Dialect dialect, String source, @Nullable String schema, String name) {
    private static final Pattern SEQUENCE_IN_DATABASE = Pattern.compile("nextval\\(`(?:[^`]|``)++`\\.");

    /** Its name in SQL. */
    public String sql() {
        return dialect.quote(schema, name);
    }

    /** The schema that it lies in. MySQL has none. */
    String schemaName(Connection connection) throws SQLException {
        return switch (dialect) {
            case MYSQL -> "";
            case H2 -> schema == null ? connection.getSchema() : schema;
            case POSTGRESQL ->
                Objects.requireNonNullElse(
                        Sql.textOrNull(
                                connection,
                                "SELECT n.nspname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
                                        + " WHERE c.oid = to_regclass(?)",
                                sql()),
                        "");
        };
    }

    /** A column's default as SQL for any source; null if it has none, or counts by itself. */
    @Nullable
    String defaultOf(Connection connection, ColumnSchema column, boolean mariaDb) throws SQLException {
        if (dialect == Dialect.POSTGRESQL) {
            // A plain draw from the sequence that the column owns is its counter.
            String query = """
                    SELECT sql FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
                      LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum,
                      COALESCE(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0)) sql
                    WHERE a.attrelid = to_regclass(?) AND a.attname = ? AND regexp_replace(sql, '::[a-z]+|[()]', '', 'g')
                      <> 'nextval' || quote_nullable(CAST(CAST(pg_get_serial_sequence(?, a.attname) AS regclass) AS text))""";
            return Sql.textOrNull(connection, query, sql(), column.name(), sql());
        }
        String value = aboutColumn(connection, "COLUMN_DEFAULT", column);
        if (value == null || dialect == Dialect.H2) {
            return value;
        }
        if (mariaDb) {
            return SEQUENCE_IN_DATABASE.matcher(value).replaceAll("nextval(");
        }
        // MySQL shows a constant bare, and escapes the quotes within an expression.
        return column.defaultValue() == ColumnSchema.Default.CONSTANT
                ? Carrier.of(dialect, column).literal(value)
                : value.replaceAll("\\\\(['\\\\])", "$1");
    }

    /** A column of INFORMATION_SCHEMA.COLUMNS. */
    @Nullable
    String aboutColumn(Connection connection, String what, ColumnSchema column) throws SQLException {
        String query = "SELECT " + what
                + " FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = ? AND COLUMN_NAME = ? AND TABLE_SCHEMA = ";
        return dialect == Dialect.MYSQL
                ? Sql.textOrNull(connection, query + "DATABASE()", name, column.name())
                : Sql.textOrNull(connection, query + "?", name, column.name(), schemaName(connection));
    }

    /** Whether a trigger may change a new row before it is stored. */
    public boolean triggersBeforeInsert(Connection connection) throws SQLException {
        String query = "SELECT TRIGGER_NAME FROM INFORMATION_SCHEMA.TRIGGERS WHERE ACTION_TIMING = 'BEFORE'"
                + " AND EVENT_MANIPULATION = 'INSERT' AND EVENT_OBJECT_TABLE = ? AND EVENT_OBJECT_SCHEMA = ";
        return (dialect == Dialect.MYSQL
                        ? Sql.textOrNull(connection, query + "DATABASE()", name)
                        : Sql.textOrNull(connection, query + "?", name, schemaName(connection)))
                != null;
    }

    /** Whether a trigger may run after one row of a statement has been computed, and before the next. */
    public boolean triggersBetweenRows(Connection connection) throws SQLException {
        if (dialect != Dialect.POSTGRESQL) {
            String schema = dialect == Dialect.MYSQL ? "DATABASE()" : "EVENT_OBJECT_SCHEMA";
            return Sql.textOrNull(
                            connection,
                            "SELECT TRIGGER_NAME FROM INFORMATION_SCHEMA.TRIGGERS"
                                    + " WHERE EVENT_OBJECT_TABLE = ? AND EVENT_OBJECT_SCHEMA = " + schema,
                            name)
                    != null;
        }
        // Its AFTER triggers wait for the statement's end.
        String query = """
                WITH RECURSIVE family (member) AS (SELECT to_regclass(?)::oid
                    UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member)
                SELECT tgname FROM pg_trigger JOIN family ON tgrelid = member WHERE tgtype & 66 > 0""";
        return Sql.textOrNull(connection, query, sql()) != null;
    }

    /** Why deleting a row and inserting it elsewhere would not do what an update does; empty if it would. */
    public Optional<String> obstacleToMoving(Connection connection) throws SQLException {
        String trigger =
                switch (dialect) {
                    case POSTGRESQL ->
                        Sql.textOrNull(
                                connection,
                                "SELECT tgname FROM pg_trigger WHERE tgrelid = to_regclass(?) AND NOT tgisinternal"
                                        + " UNION ALL SELECT rulename FROM pg_rewrite WHERE ev_class = to_regclass(?)",
                                sql(),
                                sql());
                    case MYSQL ->
                        Sql.textOrNull(
                                connection,
                                "SELECT TRIGGER_NAME FROM INFORMATION_SCHEMA.TRIGGERS"
                                        + " WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = ?",
                                name);
                    case H2 ->
                        Sql.textOrNull(
                                connection,
                                "SELECT TRIGGER_NAME FROM INFORMATION_SCHEMA.TRIGGERS"
                                        + " WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?",
                                schemaName(connection),
                                name);
                };
        if (trigger != null) {
            return Optional.of("trigger " + trigger + " would see a delete and an insert in place of the update");
        }
        return actions(connection).stream()
                .findFirst()
                .map(action -> "foreign key " + action.name() + " would act on the rows that refer to it");
    }

    /** A foreign key that changes other rows when this table's are updated or deleted. */
    public record Action(String name, boolean onUpdate) {}

    public List<Action> actions(Connection connection) throws SQLException {
        List<Action> actions = new ArrayList<>();
        try (ResultSet keys = connection
                .getMetaData()
                .getExportedKeys(
                        connection.getCatalog(), dialect == Dialect.MYSQL ? null : schemaName(connection), name)) {
            while (keys.next()) {
                boolean onUpdate = acts(keys.getInt("UPDATE_RULE"));
                if (onUpdate || acts(keys.getInt("DELETE_RULE"))) {
                    actions.add(new Action(keys.getString("FK_NAME"), onUpdate));
                }
            }
        }
        return actions;
    }

    private static boolean acts(int rule) {
        return rule != DatabaseMetaData.importedKeyRestrict && rule != DatabaseMetaData.importedKeyNoAction;
    }
}
