package io.kerf.proxy.postgres.copy;

import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.order.Remains;
import io.kerf.proxy.postgres.order.Stage;
import io.kerf.proxy.postgres.run.Describer;
import io.kerf.proxy.postgres.run.Runner;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Tokens;
import io.kerf.proxy.postgres.type.RowCells;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Starts a COPY from the client, and runs one to it. */
public final class Copies {
    private final Client client;
    private final Describer describer;

    public Copies(Client client, Describer describer) {
        this.client = client;
        this.describer = describer;
    }

    public CopyIn start(CopyStatement copy) throws SQLException {
        client.blocks.open();
        Describer.Table table = describer.table(copy.hints(), copy.subject());
        List<Column> columns = chosen(copy, table);
        CopyFormat format = new CopyFormat(copy, names(columns), client.replies.encoding());
        boolean overrides = !Collections.disjoint(table.identities(), names(columns));
        Function<List<Column>, String> insert = some -> copy.hints() + "INSERT INTO " + copy.subject() + " ("
                + list(some) + ")" + (overrides ? " OVERRIDING SYSTEM VALUE" : "") + " VALUES ";
        CopyFilter filter =
                copy.condition() == null ? null : new CopyFilter(client, copy, copy.condition(), table, names(columns));
        CopyIn in = new CopyIn(
                client,
                String.valueOf(copy.table()),
                insert,
                columns,
                format,
                filter,
                new Orphans(table.selfReferences(), names(columns), client.wire.messageLimit()));
        client.replies.startCopy(true, format.isBinary(), columns.size());
        return in;
    }

    /** Returns how many rows it has sent. */
    public long send(CopyStatement copy, Request request) throws SQLException {
        String sql = copy.subject();
        if (copy.table() != null) {
            Describer.Table table = describer.table(copy.hints(), copy.subject());
            sql = "SELECT " + list(chosen(copy, table)) + " FROM " + (table.inherited() ? "ONLY " : "")
                    + copy.subject();
        }
        Request query = request.within(copy.hints() + sql, client.syntax(), 0);
        if (query.kind() != Request.Kind.PLANNED || !query.isCounted()) {
            throw new ServerError("42601", "COPY takes a table, a query, or a write with RETURNING");
        }
        if (!query.tag().startsWith("SELECT")) {
            client.blocks.open();
        }
        Portal portal = new Portal(query, null, null, Formats.TEXT);
        if (List.of("binary").equals(copy.options().get("format"))) {
            Tokens.refuseParameters(query, client.syntax());
            portal = new Portal(query, new Parsed(client, query.sql(), new int[0], false), null, Formats.BINARY);
        }
        Answer answer;
        try {
            answer = new Runner(client).run(portal);
        } catch (SQLException e) {
            Remains remains = Remains.of(e);
            Rows rest = remains != null && remains.isRelayed() && remains.stage() == Stage.EXECUTE
                    ? remains.after(0)
                    : null;
            try {
                if (rest != null) {
                    write(copy, Answer.of(client, query.tag(), rest), e);
                }
            } catch (SQLException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
        try {
            return write(copy, answer, null);
        } finally {
            answer.close();
        }
    }

    /** @param failure the error that is to follow these rows */
    private long write(CopyStatement copy, Answer answer, @Nullable SQLException failure) throws SQLException {
        List<Column> columns = answer.columns();
        if (columns == null) {
            throw new ServerError("0A000", "COPY query must have a RETURNING clause");
        }
        CopyFormat format = new CopyFormat(copy, names(columns), client.replies.encoding());
        RowCells cells = answer.cells(format.isBinary() ? Formats.BINARY : Formats.TEXT, format.encoding());
        RowWriter writer = new RowWriter(format, client.replies);
        Answer.Sink sink = row -> writer.row(cells.of(row));
        writer.start();
        if (failure != null) {
            answer.sendBefore(failure, 0, sink);
            return 0;
        }
        long count = 0;
        try {
            for (Rows row = answer.next(); row != null; row = answer.next()) {
                sink.take(row);
                count++;
            }
        } catch (SQLException e) {
            answer.sendLast(e, 0, sink);
            throw e;
        }
        writer.finish();
        return count;
    }

    private static List<Column> chosen(CopyStatement copy, Describer.Table table) throws ServerError {
        if (copy.columns().isEmpty()) {
            return table.columns().stream()
                    .filter(column -> !table.generated().contains(column.name()))
                    .toList();
        }
        List<String> existing = names(table.columns());
        List<Column> columns = new ArrayList<>();
        for (String name : copy.columns()) {
            if (!existing.contains(name)) {
                throw new ServerError(
                        "42703", "column \"" + name + "\" of relation \"" + copy.table() + "\" does not exist");
            }
            if (table.generated().contains(name)) {
                throw new ServerError("42P10", "column \"" + name + "\" is a generated column");
            }
            Column column = table.columns().get(existing.indexOf(name));
            if (columns.contains(column)) {
                throw new ServerError("42701", "column \"" + name + "\" specified more than once");
            }
            columns.add(column);
        }
        return columns;
    }

    private static List<String> names(List<Column> columns) {
        return columns.stream().map(Column::name).toList();
    }

    private static String list(List<Column> columns) {
        return names(columns).stream().map(Dialect.POSTGRESQL::quote).collect(Collectors.joining(", "));
    }
}
