package io.kerf.proxy.mysql;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.logical.LogicalFailures;
import io.kerf.engine.session.Engine;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.mysql.Runner.Request;
import io.kerf.proxy.mysql.driver.Overheard;
import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.Capability;
import io.kerf.proxy.mysql.packet.Status;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.mysql.text.Verb;
import java.math.BigInteger;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes what the statements of a {@link Runner} have given. */
final class Answers {
    private static final Pattern UNSIGNED = Pattern.compile("-?[0-9]{1,20}");

    private final Client client;
    private final Replies replies;

    /** Of the running statement's columns, if the client wants its texts as they are stored. */
    List<@Nullable StoredForm> forms = List.of();

    /** Null unless a procedure is running. */
    @Nullable
    CallResults procedure;

    @Nullable
    Cursor cursor;

    Answers(Client client, Replies replies) {
        this.client = client;
        this.replies = replies;
    }

    int status(boolean more) throws SQLException {
        return client.status() | (more ? Status.MORE_RESULTS : 0);
    }

    void done(Request request) throws SQLException {
        replies.ok(status(request.more()));
    }

    long mostRows(Request request) throws SQLException {
        return request.statement().mostRows(client.selectLimit, client.syntax());
    }

    /** The results of a procedure that has failed. */
    void soFar(Request request, CallResults results) throws SQLException {
        try (Outcome before = results.unfinished()) {
            if (before != null && before.rows() != null) {
                write(request, before);
            }
        }
        for (SourceDriver.Rowless result : results.withheld()) {
            writeWithheld(request, result.definitions());
            if (result.whole()) {
                replies.endOfRows(status(true), 0);
            }
        }
    }

    void beforeError(Request request, Overheard heard) throws SQLException {
        writeWithheld(request, heard.definitions()).writeDropped(heard, mostRows(request));
    }

    /** The columns of a result that the driver has not handed out. */
    private ResultWriter writeWithheld(Request request, List<byte[]> definitions) throws SQLException {
        ResultWriter writer = ownWriter(definitions.size(), List.of(), request);
        writer.defineAsSent(definitions);
        chooseCharsets(request, writer, null, 0);
        writeColumns(request, writer, 0);
        return writer;
    }

    void diagnostics(Request request, Diagnostics.Shown own) throws SQLException {
        ResultWriter writer = ownWriter(own.columns().size(), own.rows(), request);
        writer.define(own.columns());
        if (client.charsets.results.asStored()) {
            writer.restore(List.of(), Verb.SHOW);
        }
        writer.writeColumns(status(request.more()));
        writer.writeRows(Limited.NO_LIMIT);
        // For ROW_COUNT().
        client.session().executor().ended(-1);
        replies.endOfRows(status(request.more()), 0);
    }

    private ResultWriter ownWriter(int width, List<List<Cell>> rows, Request request) throws SQLException {
        List<MemoryMetaData.Column> texts = Collections.nCopies(width, MemoryMetaData.Column.text(""));
        return new ResultWriter(client, replies, new MemoryRows(texts, rows), request.known());
    }

    void write(Request request, Outcome outcome) throws SQLException {
        try (outcome) {
            for (boolean another = true; another; ) {
                Rows rows = outcome.rows();
                another = rows == null ? count(request, outcome) : rows(request, outcome, rows);
            }
        } catch (SQLException e) {
            // One that comes among the rows has not passed through the session.
            Engine engine = client.session().engine();
            throw new LogicalFailures(engine.names(), engine.databaseName(), request.sql()).of(e);
        }
    }

    /** Returns whether the outcome has moved on to another result. */
    private boolean rows(Request request, Outcome outcome, Rows rows) throws SQLException {
        Verb verb = request.verb();
        ResultWriter writer = new ResultWriter(client, replies, rows, request.known());
        SQLWarning early = null;
        if (verb == Verb.SHOW) {
            writer.correctList(request.sql());
            if (ListedVariables.areShownBy(request.sql(), client)) {
                writer.correctVariables();
            }
        } else if (verb == Verb.QUERY
                && (request.known() == null || request.known().corrected)
                && writer.hasOtherColumns()) {
            if (QueryColumns.mayDiffer(request.sql())) {
                // The connection forgets them if it has to describe the query.
                early = QueryColumns.mayAsk(request.sql()) ? outcome.warnings() : null;
                writer.correctQuery(request.sql());
            }
            writer.correctArguments();
        }
        int flags = procedure != null && procedure.holdsParameters(rows) ? Status.OUT_PARAMETERS : 0;
        int definition = verb == Verb.SHOW ? ShownColumns.definition(request.sql(), client.syntax()) : -1;
        if (definition >= 0) {
            writer.correctDefinition(definition);
        }
        chooseCharsets(request, writer, rows, flags);
        if (cursor != null) {
            writer.keepRows(mostRows(request), cursor);
            writer.writeColumns();
            flags = Status.CURSOR_EXISTS;
        } else {
            writeColumns(request, writer, flags);
            if (definition >= 0) {
                writer.writeDefinition();
            } else {
                writeRows(writer, mostRows(request));
            }
        }
        boolean another = outcome.advance();
        List<Diagnostics.Entry> warnings =
                another ? List.of() : Diagnostics.of(early != null ? early : outcome.warnings());
        int count = warnings.isEmpty() ? 0 : warnings.size() + client.tally.unlisted();
        if (!another) {
            outcome.close();
            client.diagnostics.ended(warnings, count, request.sql(), verb);
            if (verb == Verb.QUERY) {
                writer.keepColumns();
            }
        }
        replies.endOfRows(status(another || request.more()) | flags, count);
        return another;
    }

    private void writeRows(ResultWriter writer, long most) throws SQLException {
        try {
            writer.writeRows(most);
        } catch (SQLException e) {
            Overheard heard = client.tally.relay.failed();
            if (heard != null) {
                writer.writeDropped(heard, most);
            }
            throw e;
        }
    }

    private void writeColumns(Request request, ResultWriter writer, int flags) throws SQLException {
        if (procedure != null && !client.can(Capability.MULTI_RESULTS | Capability.MULTI_STATEMENTS)) {
            throw new SQLException("PROCEDURE can't return a result set in the given context", "0A000", 1312);
        }
        writer.writeColumns(status(request.more() || procedure != null) | flags);
    }

    /** @param rows null if the driver has withheld the result */
    private void chooseCharsets(Request request, ResultWriter writer, @Nullable Rows rows, int flags)
            throws SQLException {
        CallResults results = procedure;
        if (results != null && results.areUnconverted() && flags == Status.OUT_PARAMETERS) {
            writer.restore(results.formsOfParameters(), Verb.CALL);
        } else if (results != null && results.areUnconverted()) {
            writer.keepAsSent();
        } else if (client.charsets.results.asStored()) {
            writer.restore(results == null || rows == null ? forms : results.formsOf(rows), request.verb());
        }
    }

    /** As {@link #rows}. */
    private boolean count(Request request, Outcome outcome) throws SQLException {
        Verb verb = request.verb();
        long found = Math.max(0, outcome.count());
        boolean selects = verb == Verb.INSERT && Verb.insertsQuery(request.sql(), client.syntax());
        Tally.Total total = client.tally.total(verb, request.sql(), selects, found, client.can(Capability.FOUND_ROWS));
        long insertId = insertId(outcome.keys(), total.insertId());
        if (selects && Verb.mentions(request.sql(), client.syntax(), "DUPLICATE", "KEY", "UPDATE")) {
            // Here a server tells only of a key that it has made.
            BigInteger made = client.session().executor().lastInsertId();
            insertId = made != null && made.longValue() == insertId ? insertId : 0;
        }
        boolean another = outcome.advance();
        List<Diagnostics.Entry> warnings =
                total.warnings() > 0 || another ? total.entries() : Diagnostics.of(outcome.warnings());
        int count = Math.max(total.warnings(), warnings.isEmpty() ? 0 : warnings.size() + client.tally.unlisted());
        long affected = client.can(Capability.FOUND_ROWS) ? found : total.changed();
        if (affected != found) {
            // For ROW_COUNT().
            client.session().executor().ended(affected);
        }
        if (!another) {
            outcome.close();
        }
        client.diagnostics.ended(warnings, count, request.sql(), verb);
        replies.ok(affected, insertId, status(another || request.more()), count, total.info());
        return another;
    }

    /** The first key that Kerf or the source has made. One that is no number cannot be told. */
    private static long insertId(@Nullable Rows keys, long reported) throws SQLException {
        if (keys == null || !keys.next()) {
            return reported;
        }
        String key = keys.text(1);
        return key != null && UNSIGNED.matcher(key).matches() ? new BigInteger(key).longValue() : reported;
    }
}
