package io.kerf.proxy.mysql.driver;

import static io.kerf.proxy.mysql.driver.Internals.field;
import static io.kerf.proxy.mysql.driver.Internals.get;
import static io.kerf.proxy.mysql.driver.Internals.method;

import io.kerf.proxy.mysql.packet.Column;
import java.lang.invoke.MethodHandle;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** MySQL Connector/J 8 and 9. */
final class ConnectorJDriver implements SourceDriver {
    static final ConnectorJDriver INSTANCE = new ConnectorJDriver();

    private static final String ROOT = "com.mysql.cj.";
    private static final String RESULTS = ROOT + "protocol.a.result.";
    private static final String RESULT = RESULTS + "NativeResultset";

    private static final MethodHandle COLUMNS = method(ROOT + "jdbc.result.ResultSetMetaData", "getFields");
    private static final MethodHandle LABEL = field(ROOT + "result.Field", "columnName");
    private static final MethodHandle DEFINITION = field(ROOT + "util.LazyString", "buffer");
    private static final MethodHandle ROW = field(RESULT, "thisRow");
    private static final MethodHandle BINARY = method(ROOT + "protocol.ResultsetRow", "isBinaryEncoded");
    private static final MethodHandle OUTCOME = method(ROOT + "jdbc.StatementImpl", "getResultSetInternal");
    private static final MethodHandle INSERT_ID = method(RESULT, "getUpdateID");
    private static final MethodHandle INFO = field(RESULT, "serverInfo");
    private static final MethodHandle SESSION = method(ROOT + "MysqlConnection", "getSession");
    private static final MethodHandle PROTOCOL = method(ROOT + "NativeSession", "getProtocol");
    private static final MethodHandle WARNINGS = method(ROOT + "protocol.a.NativeProtocol", "getWarningCount");
    private static final MethodHandle TEXT = method(ROOT + "jdbc.JdbcPreparedStatement", "getPreparedSql");
    private static final MethodHandle ROWS = field(RESULT, "rowData");
    private static final MethodHandle READER = method(ROOT + "protocol.a.NativeProtocol", "getPacketReader");
    private static final MethodHandle SEQUENCE = method(ROOT + "protocol.MessageReader", "getMessageSequence");
    private static final MethodHandle POSITION =
            field(RESULTS + "AbstractResultsetRows", "currentPositionInFetchedRows");
    private static final MethodHandle OPTIONS = method(ROOT + "jdbc.JdbcConnection", "getProperties");
    private static final MethodHandle PREPARE =
            method(ROOT + "jdbc.JdbcConnection", "serverPrepareStatement", String.class, int.class);

    private ConnectorJDriver() {}

    /** The driver edits lengths and flags, but decodes the names lazily, from the packet. */
    @Override
    public byte[] definition(ResultSetMetaData about, int column) {
        return (byte[]) get(DEFINITION, get(LABEL, ((Object[]) get(COLUMNS, about))[column - 1]));
    }

    @Override
    public boolean isBinary(ResultSet row) {
        return (Boolean) get(BINARY, get(ROW, row));
    }

    @Override
    public byte @Nullable [] packet(ResultSet row) {
        return null;
    }

    /** The driver keeps no such mark, but the server gives their columns the procedure's name for a table's. */
    @Override
    public boolean holdsParameters(ResultSet results) throws SQLException {
        if (!(results.getStatement() instanceof PreparedStatement statement)
                || results.getMetaData().getColumnCount()
                        > statement.getParameterMetaData().getParameterCount()) {
            return false;
        }
        String procedure =
                Column.read(definition(results.getMetaData(), 1)).names().originalTable();
        return !procedure.isEmpty()
                && Pattern.compile("(?i)\\bCALL\\b[^(]*?[\\s.`\"]" + Pattern.quote(procedure) + "[`\"]?\\s*\\(")
                        .matcher((String) get(TEXT, statement))
                        .find();
    }

    /** Within a stream it reads no row ahead. */
    @Override
    public Returned overhear(Statement statement, Overheard heard) throws SQLException {
        if (!(get(PROTOCOL, get(SESSION, statement.getConnection())) instanceof Overheard.Speaker speaker)) {
            return () -> {};
        }
        speaker.tell(heard);
        return () -> speaker.tell(null);
    }

    @Override
    public int packetNumber(Statement statement) throws SQLException {
        return (Byte) get(SEQUENCE, get(READER, get(PROTOCOL, get(SESSION, statement.getConnection()))));
    }

    /** It reads the start of the next result with the end of this one. Only the error's number tells if that end has come. */
    @Override
    public boolean hasEnded(ResultSet results, int packetBefore) throws SQLException {
        Object rows = get(ROWS, results);
        return rows != null
                && (byte) (packetNumber(results.getStatement()) - packetBefore - ((Integer) get(POSITION, rows) + 1))
                        == 2;
    }

    @Override
    public boolean countsFound(Statement statement) throws SQLException {
        return !Boolean.parseBoolean(
                ((Properties) get(OPTIONS, statement.getConnection())).getProperty("useAffectedRows"));
    }

    @Override
    public int warningCount(Statement statement) throws SQLException {
        return (Integer) get(WARNINGS, get(PROTOCOL, get(SESSION, statement.getConnection())));
    }

    @Override
    public Ok ok(Statement statement) throws SQLException {
        Object outcome = get(OUTCOME, statement);
        String info = get(INFO, outcome) instanceof String text ? text : "";
        // Without session tracking, it takes the byte with the length for a part of the text.
        if (!info.isEmpty() && info.charAt(0) == info.length() - 1) {
            info = info.substring(1);
        }
        return new Ok((Long) get(INSERT_ID, outcome), warningCount(statement), info);
    }

    @Override
    public PreparedStatement prepareOnServer(Connection connection, String sql) throws SQLException {
        return (PreparedStatement) Internals.call(PREPARE, connection, sql, Statement.RETURN_GENERATED_KEYS);
    }

    /** As text, since it takes MariaDB for a server too old for fractions of a second. */
    @Override
    public void setTime(PreparedStatement statement, int position, Object value, String text) throws SQLException {
        statement.setString(position, text);
    }
}
