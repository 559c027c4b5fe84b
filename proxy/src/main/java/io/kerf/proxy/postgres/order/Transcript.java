package io.kerf.proxy.postgres.order;

import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.Field;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.VisibleBufferedInputStream;
import org.postgresql.core.v3.QueryExecutorImpl;
import org.postgresql.jdbc.PgResultSetMetaData;

/**
 * The driver's input for one connection to a source, which follows the messages as the driver reads them. It copies
 * nothing, and looks at the driver's state only for a notice, an error or the end of a fetch.
 */
public final class Transcript extends VisibleBufferedInputStream {
    private static final int BUFFER_BYTES = 8192;

    /** An idle connection keeps room for no more values. */
    private static final int MOST_KEPT = 1024;

    private static final byte[] EMPTY = {};

    private static final VarHandle STREAM = DriverParts.field(QueryExecutorBase.class, "pgStream", PGStream.class);
    private static final VarHandle INPUT =
            DriverParts.field(PGStream.class, "pgInput", VisibleBufferedInputStream.class);
    private static final VarHandle TO_PARSE =
            DriverParts.field(QueryExecutorImpl.class, "pendingParseQueue", Deque.class);
    private static final VarHandle TO_BIND =
            DriverParts.field(QueryExecutorImpl.class, "pendingBindQueue", Deque.class);
    private static final VarHandle TO_RUN =
            DriverParts.field(QueryExecutorImpl.class, "pendingExecuteQueue", Deque.class);
    private static final Class<?> RUN = DriverParts.hidden("core.v3.ExecuteRequest");
    private static final Class<?> QUERY = DriverParts.hidden("core.v3.SimpleQuery");
    private static final VarHandle RUN_QUERY = DriverParts.field(RUN, "query", QUERY);
    private static final VarHandle RUN_PORTAL = DriverParts.field(RUN, "portal", DriverParts.hidden("core.v3.Portal"));
    private static final VarHandle FIELDS = DriverParts.field(QUERY, "fields", Field[].class);

    private final BaseConnection connection;
    private final QueryExecutor driver;

    /** How many rows the earlier fetches of each portal gave. */
    private final Map<Object, Long> fetched = new WeakHashMap<>();

    /** The driver's own arrays, of the rows that are now arriving. */
    private List<byte @Nullable []> values = new ArrayList<>();

    private int rows;
    private int message;

    /** Whether the length of a row has been read, so that each further number is that of a value. */
    private boolean inRow;

    private Stage reached = Stage.PARSE;
    private @Nullable Place notice;
    private @Nullable Remains remains;

    private Transcript(VisibleBufferedInputStream plain, BaseConnection connection) {
        super(plain.getWrapped(), BUFFER_BYTES);
        this.connection = connection;
        this.driver = connection.getQueryExecutor();
    }

    /** For a new connection, on which nothing is arriving. */
    public static Transcript install(Connection connection) throws SQLException {
        BaseConnection own = connection.unwrap(BaseConnection.class);
        PGStream stream = (PGStream) STREAM.get(own.getQueryExecutor());
        Transcript transcript = new Transcript((VisibleBufferedInputStream) INPUT.get(stream), own);
        transcript.setTimeoutRequested(own.getNetworkTimeout() != 0);
        INPUT.set(stream, transcript);
        return transcript;
    }

    /** Gives the error that a statement has just thrown its {@link Remains}. */
    public static void explain(Statement statement, SQLException error) {
        try {
            QueryExecutor driver =
                    statement.getConnection().unwrap(BaseConnection.class).getQueryExecutor();
            if (INPUT.get((PGStream) STREAM.get(driver)) instanceof Transcript heard && heard.remains != null) {
                error.addSuppressed(heard.remains);
                heard.remains = null;
            }
        } catch (SQLException closed) {
            // Its connection is lost, and the error is not the server's.
        }
    }

    /** For each text that the driver decodes. That of a notice gets its {@link Place}. */
    public String marked(String text) {
        Place place = notice;
        notice = null;
        return place == null ? text : place.asField() + text;
    }

    /** The driver reads single bytes only for a message's type, for zeros, and for the status in a ReadyForQuery. */
    @Override
    public int read() throws IOException {
        int type = super.read();
        inRow = false;
        if (message == 'Z') {
            message = 0;
            return type;
        }
        if (message == 0) {
            remains = null;
        }
        message = type;
        switch (type) {
            case 'D' -> rows++;
            case '1' -> reached = Stage.BIND;
            case '2' -> reached = Stage.EXECUTE;
            case 'N' -> notice = place();
            case 'E' -> remains = remains();
            case 's' -> {
                fetched.put(portal(), place().rows());
                forget();
            }
            case 'C', 'Z' -> forget();
            default -> {}
        }
        return type;
    }

    @Override
    public int readInt4() throws IOException {
        int number = super.readInt4();
        if (inRow) {
            values.add(number < 0 ? null : EMPTY);
        }
        inRow = message == 'D';
        return number;
    }

    @Override
    public int read(byte[] to, int offset, int length) throws IOException {
        if (inRow) {
            values.set(values.size() - 1, to);
        }
        return super.read(to, offset, length);
    }

    private void forget() {
        if (values.size() > MOST_KEPT) {
            values = new ArrayList<>();
        }
        values.clear();
        rows = 0;
        reached = Stage.PARSE;
    }

    private Place place() {
        Stage stage = reached == Stage.EXECUTE || queue(TO_BIND).isEmpty()
                ? Stage.EXECUTE
                : queue(TO_PARSE).isEmpty() ? Stage.BIND : reached;
        Object portal = portal();
        return new Place(stage, rows + (portal == null ? 0 : fetched.getOrDefault(portal, 0L)));
    }

    private Remains remains() {
        Object run = queue(TO_RUN).peekFirst();
        Field[] fields = run == null ? null : (Field[]) FIELDS.get(RUN_QUERY.get(run));
        return fields == null
                ? new Remains(place(), null, 0, List.of())
                : new Remains(
                        place(), new PgResultSetMetaData(connection, fields), fields.length, new ArrayList<>(values));
    }

    /** Null for the unnamed one. */
    private @Nullable Object portal() {
        Object run = queue(TO_RUN).peekFirst();
        return run == null ? null : RUN_PORTAL.get(run);
    }

    private Deque<?> queue(VarHandle field) {
        return (Deque<?>) field.get(driver);
    }
}
