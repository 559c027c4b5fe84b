package io.kerf.proxy.postgres;

import io.kerf.api.merge.Rows;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.order.Remains;
import io.kerf.proxy.postgres.order.Stage;
import io.kerf.proxy.postgres.run.Describer;
import io.kerf.proxy.postgres.run.TypedColumns;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.ObjectNames;
import io.kerf.proxy.postgres.type.RowCells;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends what a server would have sent before the error of a statement that has given Kerf no answer. */
record FailedStart(Client client, Describer describer, Portal portal, SQLException error) {
    private static final Logger LOG = LoggerFactory.getLogger(FailedStart.class);

    /** Takes back the answers to a Parse and a Bind that a server would have failed. Returns how far it would have got. */
    Stage withdraw() {
        Stage stage = stage();
        client.replies.notices(Answer.noticesBefore(error), stage == Stage.EXECUTE ? Stage.BIND : stage, 0);
        if (client.replies.withdraw(stage)) {
            client.statements.removeIf(statement -> statement.equals(portal.parsed));
        }
        return stage;
    }

    /** @param limit 0 for all rows */
    void send(boolean describes, int limit) {
        Remains remains = Remains.of(error);
        boolean query = portal.request.tag().startsWith("SELECT");
        // In a simple query, any other statement is over before it is described.
        if (withdraw() != Stage.EXECUTE || remains == null || !(query || portal.parsed != null)) {
            return;
        }
        try {
            Rows rows = query && remains.isRelayed() ? remains.after(0) : null;
            if (rows != null) {
                relay(rows, describes, limit);
            } else if (describes) {
                client.replies.describe(columns(), portal.formats);
            }
        } catch (SQLException e) {
            // A failed transaction answers no question. The first error is the one that counts.
            LOG.debug("A statement that has failed could not be described", e);
        }
    }

    private void relay(Rows rows, boolean describes, int limit) throws SQLException {
        Answer answer = TypedColumns.of(client, portal, Answer.of(client, portal.request.tag(), rows));
        if (portal.parsed != null) {
            portal.parsed.promise(client, answer.columns());
        }
        if (describes) {
            client.replies.describe(answer.columns(), portal.formats);
        }
        RowCells cells = answer.cells(portal.formats, client.replies.encoding());
        answer.sendBefore(error, limit, row -> client.replies.row(cells.of(row)));
    }

    private @Nullable List<Column> columns() throws SQLException {
        Request request = portal.request;
        Parsed parsed = portal.parsed;
        if (parsed != null && parsed.promised != null) {
            return parsed.promised;
        }
        if (isPlanned() && !request.tag().startsWith("SELECT") && !request.isWriteWithRows(client.syntax())) {
            return null;
        }
        return describer
                .describe(parsed != null ? parsed : new Parsed(client, request.sql(), new int[0], false))
                .columns();
    }

    /** Any other statement is only parsed before it runs. */
    private boolean isPlanned() {
        return portal.request.kind() == Request.Kind.PLANNED && portal.request.isCounted();
    }

    private Stage stage() {
        Remains remains = Remains.of(error);
        if (isPlanned()
                && String.valueOf(error.getSQLState()).matches("42P01|42704")
                && ObjectNames.mayBeIn(portal.request.sql())) {
            // A server looks such a name up as soon as it has it, and Kerf's statement only as it runs.
            return portal.parameters != null
                            && portal.parameters.count() > 0
                            && remains != null
                            && remains.stage() != Stage.PARSE
                    ? Stage.BIND
                    : Stage.PARSE;
        }
        if (remains != null) {
            return isPlanned() || ("42601".equals(error.getSQLState()) && remains.stage() == Stage.PARSE)
                    ? remains.stage()
                    : Stage.EXECUTE;
        }
        // Kerf has found it itself, or while it described the statement. Rights are checked later.
        String state = String.valueOf(ServerError.of(error).getSQLState());
        if (state.equals("42601") || (isPlanned() && state.startsWith("42") && !state.equals("42501"))) {
            return Stage.PARSE;
        }
        return Stage.EXECUTE;
    }
}
