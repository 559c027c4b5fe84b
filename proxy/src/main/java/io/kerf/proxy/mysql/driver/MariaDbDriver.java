package io.kerf.proxy.mysql.driver;

import static io.kerf.proxy.mysql.driver.Internals.field;
import static io.kerf.proxy.mysql.driver.Internals.get;
import static io.kerf.proxy.mysql.driver.Internals.method;

import io.kerf.engine.unit.Tap;
import io.kerf.proxy.mysql.packet.Payload;
import io.kerf.proxy.mysql.packet.Status;
import java.lang.invoke.MethodHandle;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** MariaDB Connector/J 3. On the module path, the launcher opens the packages that are named here. */
final class MariaDbDriver implements SourceDriver {
    static final MariaDbDriver INSTANCE = new MariaDbDriver();

    private static final int ERROR = 0xFF;

    private static final String ROOT = "org.mariadb.jdbc.";
    private static final String RESULT = ROOT + "client.result.Result";
    private static final String BUFFER = ROOT + "client.impl.StandardReadableByteBuf";

    private static final String METADATA = ROOT + "client.result.ResultSetMetaData";

    private static final Class<?> RESULT_TYPE = Internals.type(RESULT);
    private static final Class<?> METADATA_TYPE = Internals.type(METADATA);
    private static final Class<?> STATEMENT_TYPE = Internals.type(ROOT + "Statement");
    private static final Class<?> BINARY = Internals.type(ROOT + "client.result.rowdecoder.BinaryRowDecoder");

    private static final MethodHandle COLUMNS = field(METADATA, "fieldPackets");
    private static final MethodHandle DEFINITION = field(ROOT + "message.server.ColumnDefinitionPacket", "buf");
    private static final MethodHandle ROW = field(RESULT, "rowBuf");
    private static final MethodHandle DECODER = field(RESULT, "rowDecoder");
    private static final MethodHandle OUTPUT = field(RESULT, "outputParameter");
    private static final MethodHandle BYTES = field(BUFFER, "buf");
    private static final MethodHandle LIMIT = field(BUFFER, "limit");
    private static final MethodHandle CLIENT = method(ROOT + "Connection", "getClient");
    private static final MethodHandle CURRENT_CLIENT = field(ROOT + "client.impl.MultiPrimaryClient", "currentClient");
    private static final MethodHandle READER = field(ROOT + "client.impl.StandardClient", "reader");
    private static final MethodHandle SET_READER = Internals.setter(ROOT + "client.impl.StandardClient", "reader");
    private static final MethodHandle LAST_PACKET = field(ROOT + "client.socket.impl.PacketReader", "readBuf");
    private static final MethodHandle CONTEXT = method(ROOT + "Connection", "getContext");
    private static final MethodHandle STATUS = method(ROOT + "client.Context", "getServerStatus");
    private static final MethodHandle WARNINGS = method(ROOT + "client.Context", "getWarning");
    private static final MethodHandle SET_STATUS = method(ROOT + "client.Context", "setServerStatus", int.class);
    private static final MethodHandle OPTIONS = method(ROOT + "client.Context", "getConf");
    private static final MethodHandle AFFECTED = method(ROOT + "Configuration", "useAffectedRows");
    private static final MethodHandle PREPARE = method(
            ROOT + "Connection", "prepareInternal", String.class, int.class, int.class, int.class, boolean.class);

    private MariaDbDriver() {}

    /** Whether it is a statement of this driver, a result or its metadata. Every query asks, and this reads no name. */
    static boolean hasMade(Object made) {
        return RESULT_TYPE.isInstance(made) || METADATA_TYPE.isInstance(made) || STATEMENT_TYPE.isInstance(made);
    }

    @Override
    public byte[] definition(ResultSetMetaData about, int column) {
        return (byte[]) get(BYTES, get(DEFINITION, ((Object[]) get(COLUMNS, about))[column - 1]));
    }

    @Override
    public boolean isBinary(ResultSet row) {
        return BINARY.isInstance(get(DECODER, row));
    }

    @Override
    public byte[] packet(ResultSet row) {
        return (byte[]) get(BYTES, get(ROW, row));
    }

    @Override
    public boolean holdsParameters(ResultSet results) {
        return (Boolean) get(OUTPUT, results);
    }

    /** The driver reads on to the next row, and drops the results that it has passed if it meets an error. */
    @Override
    public <T> T streaming(Statement statement, Tap.Sending<T> work, List<Rowless> withheld) throws SQLException {
        Object client = client(statement);
        Object context = get(CONTEXT, statement.getConnection());
        Object reader = get(READER, client);
        PassedResults passed = new PassedResults(reader, () -> lastPacket(reader));
        Internals.set(SET_READER, client, passed.standIn());
        try {
            return work.run();
        } catch (SQLException e) {
            withheld.addAll(passed.sinceLastRow());
            // It would wait for ever for the result that the last one has announced.
            Internals.call(SET_STATUS, context, (Integer) get(STATUS, context) & ~Status.MORE_RESULTS);
            throw e;
        } finally {
            Internals.set(SET_READER, client, reader);
        }
    }

    /** A stream keeps the reader that it has begun with. */
    @Override
    public Returned overhear(Statement statement, Overheard heard) throws SQLException {
        Object client = client(statement);
        Object reader = get(READER, client);
        ListeningReader listener = new ListeningReader(reader) {
            /** The definitions that are yet to come. */
            private long expected = -1;

            @Override
            void begin() throws SQLException {
                if (expected < 0) {
                    Payload first = lastPacket(reader);
                    long columns = lastPacket(reader).int1() == ERROR ? 0 : first.length();
                    expected = first.remaining() == 1 && first.int1() == 0 ? 0 : columns;
                }
            }

            @Override
            void hear(byte[] packet) {
                if (expected > 0) {
                    expected--;
                    heard.define(packet);
                } else {
                    heard.hear(packet);
                }
            }
        };
        Internals.set(SET_READER, client, listener.standIn());
        return () -> {
            Internals.set(SET_READER, client, reader);
            heard.stream();
            // The server leaves out the definitions that the driver knows.
            if (heard.hasFailed() && heard.isBinary() && heard.definitions().isEmpty()) {
                ResultSetMetaData about = ((PreparedStatement) statement).getMetaData();
                for (int i = 1; i <= about.getColumnCount(); i++) {
                    heard.definitions().add(definition(about, i));
                }
            }
        };
    }

    private static Object client(Statement statement) throws SQLException {
        Object client = get(CLIENT, statement.getConnection());
        return client.getClass().getName().contains(".MultiPrimary") ? get(CURRENT_CLIENT, client) : client;
    }

    private static Payload lastPacket(Object reader) {
        Object last = get(LAST_PACKET, reader);
        return new Payload((byte[]) get(BYTES, last), (Integer) get(LIMIT, last));
    }

    @Override
    public boolean countsFound(Statement statement) throws SQLException {
        return !(Boolean) get(AFFECTED, get(OPTIONS, get(CONTEXT, statement.getConnection())));
    }

    @Override
    public int warningCount(Statement statement) throws SQLException {
        return (Integer) get(WARNINGS, get(CONTEXT, statement.getConnection()));
    }

    /** The driver skips the info, but the packet is still in its buffer. */
    @Override
    public Ok ok(Statement statement) throws SQLException {
        Payload ok = lastPacket(get(READER, client(statement)));
        if (ok.int1() != 0) {
            throw new IllegalStateException("The driver no longer has the server's OK packet");
        }
        ok.length();
        long insertId = ok.length();
        ok.skip(2);
        return new Ok(insertId, ok.int2(), ok.remaining() > 0 ? ok.text() : "");
    }

    @Override
    public PreparedStatement prepareOnServer(Connection connection, String sql) throws SQLException {
        PreparedStatement statement = (PreparedStatement) Internals.call(
                PREPARE,
                connection,
                sql,
                Statement.RETURN_GENERATED_KEYS,
                ResultSet.TYPE_FORWARD_ONLY,
                ResultSet.CONCUR_READ_ONLY,
                true);
        try {
            // Else it is prepared and run in one go, and the driver hangs if the server has no room for it.
            statement.getMetaData();
            return statement;
        } catch (SQLException e) {
            statement.close();
            throw e;
        }
    }

    @Override
    public void setTime(PreparedStatement statement, int position, Object value, String text) throws SQLException {
        statement.setObject(position, value);
    }
}
