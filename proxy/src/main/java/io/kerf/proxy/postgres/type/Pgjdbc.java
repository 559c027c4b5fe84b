package io.kerf.proxy.postgres.type;

import io.kerf.api.merge.Cell;
import io.kerf.engine.unit.Origins;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.postgres.order.DriverParts;
import io.kerf.proxy.postgres.wire.Column;
import java.lang.invoke.VarHandle;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGStatement;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.CachedQuery;
import org.postgresql.core.Field;
import org.postgresql.core.ParameterList;
import org.postgresql.core.Query;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.ResultCursor;
import org.postgresql.core.ResultHandlerBase;
import org.postgresql.core.Tuple;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.jdbc.PgResultSetMetaData;

/** What the proxy needs of PostgreSQL's driver and JDBC does not offer: OIDs and modifiers, both ways. */
public final class Pgjdbc {
    private static final Class<? extends PreparedStatement> STATEMENT =
            DriverParts.hidden("jdbc.PgPreparedStatement").asSubclass(PreparedStatement.class);
    private static final VarHandle PARAMETERS = DriverParts.field(STATEMENT, "preparedParameters", ParameterList.class);
    private static final VarHandle QUERY = DriverParts.field(STATEMENT, "preparedQuery", CachedQuery.class);
    private static final VarHandle FIELDS = DriverParts.field(PgResultSetMetaData.class, "fields", Field[].class);
    private static final VarHandle CONNECTION =
            DriverParts.field(PgResultSetMetaData.class, "connection", BaseConnection.class);

    private static final Set<Builtin> COMPUTABLE = EnumSet.of(
            Builtin.BOOL,
            Builtin.INT2,
            Builtin.INT4,
            Builtin.INT8,
            Builtin.OID,
            Builtin.FLOAT4,
            Builtin.FLOAT8,
            Builtin.NUMERIC);

    /**
     * A statement as its source sees it.
     *
     * @param parameters the source's OID for each question mark
     * @param fields null if it gives no rows
     */
    @SuppressWarnings("ArrayRecordComponent") // never compared or changed
    public record Described(String url, int[] parameters, Field @Nullable [] fields) {}

    /** Goes along with an error: the text that its position counts in. */
    private static final class Sent extends Exception {
        private static final long serialVersionUID = 1L;
        /** Not the message, lest it get into a log. */
        private final String sql;

        Sent(String sql) {
            super(null, null, false, false);
            this.sql = sql;
        }
    }

    private Pgjdbc() {}

    /** Notes on an error what the server has got. */
    public static void noteSent(Statement statement, Unit unit, SQLException error) {
        try {
            error.addSuppressed(new Sent(
                    unit.slots() == null
                            ? unit.sql()
                            : ((CachedQuery) QUERY.get(statement.unwrap(STATEMENT))).query.getNativeSql()));
        } catch (SQLException closed) {
            // Its connection is lost, and such an error has no position.
        }
    }

    /** Null if it is not known. */
    public static @Nullable String sent(Throwable error) {
        for (Throwable note : error.getSuppressed()) {
            if (note instanceof Sent sent) {
                return sent.sql;
            }
        }
        return error.getCause() == null ? null : sent(error.getCause());
    }

    public static PreparedStatement preparedForEachRun(Connection connection, String sql) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        statement.unwrap(PGStatement.class).setPrepareThreshold(0);
        return statement;
    }

    static ParameterList parameters(PreparedStatement statement) throws SQLException {
        return (ParameterList) PARAMETERS.get(statement.unwrap(STATEMENT));
    }

    /** Copies a value as its text. Only one that a merge may compute with is converted. */
    public static Cell cell(ResultSet row, int column, @Nullable String text) throws SQLException {
        Builtin type = row.getMetaData() instanceof PgResultSetMetaData about
                ? Builtin.of(((Field[]) FIELDS.get(about))[column - 1].getOID())
                : null;
        return new Cell(COMPUTABLE.contains(type) ? row.getObject(column) : text, text);
    }

    /** Asks no source, unless the OID of a table or type is new. */
    public static List<Column> columns(ResultSetMetaData about, int width, TypeCatalog catalog) throws SQLException {
        if (about instanceof Origins origins) {
            return withOrigins(origins, width, catalog);
        }
        if (about instanceof PgResultSetMetaData driver) {
            String url = ((PgConnection) CONNECTION.get(driver)).getURL();
            return catalog.columns(url, (Field[]) FIELDS.get(driver), width);
        }
        List<Column> columns = new ArrayList<>(width);
        for (int i = 1; i <= width; i++) {
            columns.add(ownColumn(about.getColumnLabel(i), about.getColumnType(i)));
        }
        return columns;
    }

    private static List<Column> withOrigins(Origins origins, int width, TypeCatalog catalog) throws SQLException {
        List<Column> columns = new ArrayList<>(columns(origins.actual(), width, catalog));
        Map<ResultSetMetaData, List<Column>> described = new HashMap<>();
        for (int i = 0; i < width; i++) {
            ResultSetMetaData about = origins.described(i + 1);
            if (!described.containsKey(about)) {
                described.put(about, columns(about, width, catalog));
            }
            Column origin = described.get(about).get(i);
            Column own = columns.get(i);
            // A gathered table's whole row has become an anonymous record.
            int type = Builtin.holdsRecords(own.type()) ? origin.type() : own.type();
            columns.set(i, new Column(own.name(), origin.table(), origin.position(), type, own.size(), own.modifier()));
        }
        return columns;
    }

    /** A column of an answer that Kerf makes itself. */
    private static Column ownColumn(String label, int jdbcType) {
        return switch (jdbcType) {
            case Types.BOOLEAN -> new Column(label, 0, 0, Builtin.BOOL.oid(), 1, -1);
            case Types.BIGINT -> new Column(label, 0, 0, Builtin.INT8.oid(), 8, -1);
            case Types.INTEGER -> new Column(label, 0, 0, Builtin.INT4.oid(), 4, -1);
            case Types.DOUBLE -> new Column(label, 0, 0, Builtin.FLOAT8.oid(), 8, -1);
            case Types.DECIMAL, Types.NUMERIC -> new Column(label, 0, 0, Builtin.NUMERIC.oid(), -1, -1);
            default -> new Column(label, 0, 0, Builtin.TEXT.oid(), -1, -1);
        };
    }

    /** In one round trip. A declared type of 0 is left to the server. */
    public static Described describe(Connection connection, Unit unit, int[] declared) throws SQLException {
        PgConnection driver = connection.unwrap(PgConnection.class);
        Query query = driver.createQuery(unit.sql(), false, unit.slots() != null).query;
        ParameterList parameters = query.createParameterList();
        for (int i = 0; i < declared.length; i++) {
            parameters.setNull(i + 1, declared[i]);
        }
        var handler = new ResultHandlerBase() {
            Field @Nullable [] found;

            @Override
            public void handleResultRows(
                    Query from, Field[] fields, List<Tuple> tuples, @Nullable ResultCursor cursor) {
                found = fields;
            }
        };
        int flags = QueryExecutor.QUERY_ONESHOT | QueryExecutor.QUERY_DESCRIBE_ONLY;
        try {
            driver.getQueryExecutor()
                    .execute(
                            query,
                            parameters,
                            handler,
                            0,
                            0,
                            driver.getAutoCommit() ? flags | QueryExecutor.QUERY_SUPPRESS_BEGIN : flags);
        } catch (SQLException e) {
            e.addSuppressed(new Sent(query.getNativeSql()));
            throw e;
        }

        return new Described(driver.getURL(), parameters.getTypeOIDs(), handler.found);
    }
}
