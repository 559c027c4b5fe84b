package io.kerf.proxy.postgres.client;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Call;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.dates.StyleScreen;
import io.kerf.proxy.postgres.dates.StyledDates;
import io.kerf.proxy.postgres.order.Remains;
import io.kerf.proxy.postgres.order.Stage;
import io.kerf.proxy.postgres.type.BinaryForms;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.type.Pgjdbc;
import io.kerf.proxy.postgres.type.RowCells;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.Formats;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a statement has given, and how much of it is still to be sent. */
public final class Answer {
    private static final Logger LOG = LoggerFactory.getLogger(Answer.class);
    private static final int CANCELLABLE_ROWS = 1000;

    private final Client client;
    private final String tag;
    private final @Nullable Outcome outcome;
    private final @Nullable Call call;
    private @Nullable Rows rows;
    private final @Nullable List<Column> columns;

    /** For a FETCH: whose rows these are. */
    private final @Nullable Answer cursor;

    private @Nullable List<Column> given;

    /** The columns whose binary form the rows have once more, at their end. */
    private List<Integer> twins = List.of();

    /** Whether the text of floats had all digits when it ran. */
    private boolean exactFloats;

    /** The style of its dates; null for ISO. */
    private @Nullable StyledDates dates;

    private long count;
    private long served;
    private long remaining = Long.MAX_VALUE;
    private boolean closed;

    /** The last notice that has been sent in its place among the rows. */
    private @Nullable SQLWarning told;

    /** The row on which a FETCH has left a cursor, and what {@link #position} was then. */
    private List<@Nullable String> fetched = List.of();

    private long fetchedAt = -1;

    /** An answer without rows. */
    public Answer(Client client, String tag, long count) {
        this(client, tag, null, null, null, null, null);
        this.count = count;
    }

    private Answer(
            Client client,
            String tag,
            @Nullable Outcome outcome,
            @Nullable Call call,
            @Nullable Rows rows,
            @Nullable List<Column> columns,
            @Nullable Answer cursor) {
        this.client = client;
        this.tag = tag;
        this.outcome = outcome;
        this.call = call;
        this.rows = rows;
        this.columns = columns;
        this.cursor = cursor;
        this.exactFloats = cursor != null ? cursor.exactFloats : client.settings.hasExactFloats();
        this.dates = cursor != null ? cursor.dates : client.settings.dates();
    }

    /** It takes the outcome over, also if it fails. */
    public static Answer of(Client client, String tag, Outcome outcome, Call call) throws SQLException {
        try {
            Rows rows = outcome.rows();
            Answer answer = new Answer(client, tag, outcome, call, rows, columns(client, rows), null);
            answer.count = Math.max(0, outcome.count());
            return answer;
        } catch (SQLException | RuntimeException e) {
            outcome.close();
            throw e;
        }
    }

    public static Answer of(Client client, String tag, Rows rows) throws SQLException {
        return new Answer(client, tag, null, null, rows, columns(client, rows), null);
    }

    private static @Nullable List<Column> columns(Client client, @Nullable Rows rows) throws SQLException {
        return rows == null ? null : Pgjdbc.columns(rows.metaData(), rows.width(), client.types);
    }

    /** The next rows of a cursor. */
    public Answer part(String partTag, long size) {
        Answer part = new Answer(client, partTag, null, call, rows, columns, this);
        part.given = given;
        part.twins = twins;
        part.remaining = size;
        return part;
    }

    /** The same columns, with rows from elsewhere. */
    public Answer with(String otherTag, Rows others) {
        Answer answer = new Answer(client, otherTag, null, null, others, columns, null);
        answer.dates = dates;
        answer.exactFloats = exactFloats;
        answer.twins = twins;
        return answer;
    }

    /** Has the client told of other columns than the source has given; see {@link SentValues}. */
    public Answer showing(List<Column> shown, List<Integer> atEnd) {
        Answer answer = as(shown);
        List<Column> sent = Objects.requireNonNull(columns);
        // Where the types differ otherwise, the text is that of the shown one.
        answer.given = IntStream.range(0, shown.size())
                .mapToObj(i -> (sent.get(i).type() == Builtin.BYTEA.oid() ? sent : shown).get(i))
                .toList();
        answer.twins = atEnd;
        return answer;
    }

    /** The same rows, whose text is that of these columns too. */
    @SuppressWarnings("ReferenceEquality") // Only to spare a copy.
    public Answer as(List<Column> shown) {
        if (shown == columns) {
            return this;
        }
        Answer answer = new Answer(client, tag, outcome, call, rows, shown, null);
        answer.dates = dates;
        answer.exactFloats = exactFloats;
        answer.given = given;
        answer.twins = twins;
        return answer;
    }

    /** A server prints a cursor's rows as they are fetched, and here they may be text already. */
    public void requireSameStyle() throws KerfException {
        if (!Objects.equals(dates, client.settings.dates())) {
            throw KerfException.refused(
                    "this FETCH", "DateStyle or TimeZone has changed since the cursor was declared");
        }
    }

    /** The same answer, by way of rows that read its own. */
    public Answer through(Rows filter) {
        rows = filter;
        return this;
    }

    boolean isOpen() {
        return !closed && outcome != null;
    }

    public Rows rows() {
        return Objects.requireNonNull(rows);
    }

    /** Null if it has no rows. */
    @Nullable
    public List<Column> columns() {
        return columns;
    }

    /** How often a cursor has moved on. */
    public long position() {
        return served;
    }

    /** Moves to the next row, and gives the rows that stand on it. After the last it sends the notices, and closes. */
    public @Nullable Rows next() throws SQLException {
        // A cancel request must not make an error of what is committed, and only a long query is worth stopping here.
        if (++served > CANCELLABLE_ROWS && tag.startsWith("SELECT")) {
            client.checkCancel();
        }
        if (call != null && cursor != null) {
            call.demand(remaining);
        }
        if (!closed
                && rows != null
                && remaining-- > 0
                && (cursor != null ? cursor.fetch(remaining == 0) : rows.next())) {
            if (outcome != null && (served == 1 || rows instanceof Outcome)) {
                sendNoticesOfRow(outcome);
            }
            return rows;
        }
        if (!closed && outcome != null) {
            client.replies.notices(outcome.warnings());
            closed = true;
            outcome.close();
        }
        closed = true;
        return null;
    }

    /** Those of parsing and planning, or else all. */
    public void sendNotices(boolean all) throws SQLException {
        if (outcome != null && !closed) {
            client.replies.notices(outcome.warnings(), all ? Stage.EXECUTE : Stage.BIND, Long.MAX_VALUE);
        }
    }

    /** Only one source's query has them among its rows. A write is over before its first row, and a merge reads ahead. */
    private void sendNoticesOfRow(Outcome from) throws SQLException {
        SQLWarning first = from.warnings();
        if (first != null) {
            boolean among = rows instanceof Outcome && tag.startsWith("SELECT");
            sendNotices(first, among ? served - 1 : Long.MAX_VALUE);
        }
    }

    private void sendNotices(@Nullable SQLWarning first, long rowsSent) {
        SQLWarning last = client.replies.notices(told == null ? first : told.getNextWarning(), Stage.EXECUTE, rowsSent);
        told = last != null ? last : told;
    }

    /** What the source had said when it failed. */
    public static @Nullable SQLWarning noticesBefore(SQLException error) {
        for (Throwable earlier : error.getSuppressed()) {
            if (earlier instanceof SQLWarning notices) {
                return notices;
            }
        }
        return null;
    }

    /** Sends one row. */
    public interface Sink {
        void take(Rows row) throws SQLException;
    }

    /** Sends its rows, which are those that came before an error. */
    public void sendBefore(SQLException error, int limit, Sink sink) throws SQLException {
        sendRest(rows(), 0, error, limit, sink);
    }

    private void sendRest(Rows rest, long before, SQLException error, int limit, Sink sink) throws SQLException {
        for (long sent = before; (limit == 0 || count++ < limit) && rest.next(); sent++) {
            sendNotices(noticesBefore(error), sent);
            sink.take(rest);
        }
    }

    /** For an error of {@link #next}: sends the rows of the fetch that has failed, which the source's driver drops. */
    public void sendLast(SQLException error, int limit, Sink sink) {
        Remains remains = cursor == null && rows instanceof Outcome ? Remains.of(error) : null;
        Rows rest = remains == null ? null : remains.after(served - 1);
        try {
            if (rest != null) {
                sendRest(rest, served - 1, error, limit, sink);
            }
        } catch (SQLException also) {
            error.addSuppressed(also);
        }
    }

    private @Nullable Rows next(int limit) throws SQLException {
        if (call != null && cursor == null) {
            call.demand(limit == 0 ? 0 : limit - count);
        }
        return next();
    }

    private boolean fetch(boolean last) throws SQLException {
        Rows row = next();
        if (row != null && last) {
            // The rows need not stay on it while other statements run.
            fetched = new ArrayList<>();
            for (int i = 1; i <= row.width(); i++) {
                fetched.add(StyleScreen.shown(row, i));
            }
            fetchedAt = served;
        }
        return row != null;
    }

    /** The texts of the row on which a cursor stands; none if it stands on no row. */
    public List<@Nullable String> fetched() {
        return fetchedAt == served ? fetched : List.of();
    }

    public RowCells cells(Formats formats, Encoding encoding) throws SQLException {
        List<Column> shown = Objects.requireNonNull(columns);
        BinaryForms binary = new BinaryForms(client.types, encoding, exactFloats, dates);
        RowCells cells = new RowCells(given != null ? given : shown, formats, binary);
        if (given != null) {
            cells.showing(shown, binary);
        }
        cells.twins(twins, binary);
        return cells;
    }

    /** Sends up to this many rows, or for 0 all. Returns the command tag, or null if more rows may follow. */
    public @Nullable String send(Formats formats, int limit) throws SQLException {
        if (call != null) {
            client.resume(call);
        }
        if (columns == null) {
            next();
        } else {
            RowCells cells = cells(formats, client.replies.encoding());

            count = 0;
            try {
                for (Rows row = next(limit); row != null; row = next(limit)) {
                    client.replies.row(cells.of(row));
                    if (++count == limit) {
                        return null;
                    }
                }
            } catch (SQLException e) {
                sendLast(e, limit, row -> client.replies.row(cells.of(row)));
                throw e;
            }
        }
        return tag.endsWith(" ") ? tag + count : tag;
    }

    public void close() {
        try {
            if (!closed && outcome != null) {
                outcome.close();
            }
        } catch (SQLException e) {
            LOG.debug("Closing a result failed", e);
        }
        closed = true;
    }
}
