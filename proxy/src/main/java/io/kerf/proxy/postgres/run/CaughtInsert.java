package io.kerf.proxy.postgres.run;

import io.kerf.api.merge.Rows;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Script;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The query of Sequelize's findOrCreate, which makes a temporary function around one INSERT, calls it and drops it, only to
 * catch a duplicate key. A savepoint does the same without DDL on every source, and with the rights of that INSERT.
 */
public final class CaughtInsert {
    private static final String CAUGHT = "sequelize_caught_exception";
    private static final String FIELD = "(testfunc.response).";
    private static final String NAME = "\"[^\"]++\"";

    private static final Pattern QUERY = Pattern.compile("""
            (?s)CREATE OR REPLACE FUNCTION pg_temp\\.testfunc\\(OUT response (?<table>(?:%1$s\\.)?%1$s), OUT %2$s text\\) \
            RETURNS RECORD AS (?<quote>\\$\\w++\\$) BEGIN (?<insert>INSERT INTO \\k<table> .*) RETURNING \\* INTO response; \
            EXCEPTION WHEN unique_violation THEN GET STACKED DIAGNOSTICS %2$s = PG_EXCEPTION_DETAIL; END \\k<quote> \
            LANGUAGE plpgsql; SELECT (?<fields>(?:%3$s(?:%1$s|\\*), )++)testfunc\\.%2$s FROM pg_temp\\.testfunc\\(\\); \
            DROP FUNCTION IF EXISTS pg_temp\\.testfunc\\(\\);?""".formatted(NAME, CAUGHT, Pattern.quote(FIELD)));

    private final Client client;
    private final Request insert;
    private final String selection;

    private CaughtInsert(Client client, Request insert, String selection) {
        this.client = client;
        this.insert = insert;
        this.selection = selection;
    }

    /** Null for any other text. */
    public static @Nullable CaughtInsert of(Client client, String sql) throws SQLException {
        Matcher parts = QUERY.matcher(sql);
        if (!parts.matches() || parts.group("insert").contains(parts.group("quote"))) {
            return null;
        }
        String fields = parts.group("fields").replaceFirst(", $", "");
        Script body = new Script(parts.group("insert") + " RETURNING " + fields.replace(FIELD, ""), client.syntax());
        Request insert = body.next();
        // A row of the table's type has no system columns.
        String selection =
                "SELECT %s FROM (SELECT * FROM %s) r".formatted(fields.replace(FIELD, "r."), parts.group("table"));
        // A comment may hide the RETURNING, and leave one of the text's own.
        return body.hasNext()
                        || !insert.isWriteWithRows(client.syntax())
                        || new Script(parts.group("insert"), client.syntax())
                                .next()
                                .isWriteWithRows(client.syntax())
                ? null
                : new CaughtInsert(client, insert, selection);
    }

    /** Answers as the three statements would. */
    public void run() throws SQLException {
        client.blocks.checkUsable(insert);
        client.blocks.open();
        List<Column> columns = columns();
        client.replies.complete("CREATE FUNCTION");
        client.replies.describe(columns, Formats.TEXT);
        byte[] @Nullable [] row = new byte[columns.size()][];
        SQLException duplicate = client.executor().attempt(() -> insertInto(row), e -> "23505".equals(e.getSQLState()));
        if (duplicate != null) {
            String detail = Objects.requireNonNullElse(ServerError.of(duplicate).field('D'), "");
            row[row.length - 1] = client.replies.encoding().encode(detail);
        }
        client.replies.row(row);
        client.replies.complete("SELECT 1");
        client.blocks.finish();
        client.replies.complete("DROP FUNCTION");
    }

    /** The fields of a function's result are no table's columns. */
    private List<Column> columns() throws SQLException {
        List<Column> columns = new ArrayList<>();
        Parsed parsed = new Parsed(client, selection, new int[0], false);
        for (Column own :
                Objects.requireNonNull(new Describer(client).describe(parsed).columns())) {
            columns.add(new Column(own.name(), 0, 0, own.type(), own.size(), own.modifier()));
        }
        columns.add(new Column(CAUGHT, 0, 0, Builtin.TEXT.oid(), -1, -1));
        return columns;
    }

    /** Returns whether it has made a row. */
    private boolean insertInto(byte[] @Nullable [] row) throws SQLException {
        Answer answer = new Runner(client).run(new Portal(insert, null, null, Formats.TEXT));
        try {
            Rows inserted = answer.next();
            if (inserted == null) {
                return false;
            }
            byte[] @Nullable [] cells =
                    answer.cells(Formats.TEXT, client.replies.encoding()).of(inserted);
            if (cells.length != row.length - 1) {
                client.shared().descriptions.invalidateAll();
                throw new ServerError("40001", "the table's columns have just changed. Try again");
            }
            System.arraycopy(cells, 0, row, 0, cells.length);
            if (answer.next() != null) {
                throw new ServerError("P0003", "query returned more than one row");
            }
            return true;
        } finally {
            answer.close();
        }
    }
}
