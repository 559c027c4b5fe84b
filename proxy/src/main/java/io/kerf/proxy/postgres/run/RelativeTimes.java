package io.kerf.proxy.postgres.run;

import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Edits;
import io.kerf.proxy.postgres.sql.RelativeLiteral;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Builtin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Writes out the time that a literal such as 'now' means. A server reads it once, when it parses the statement; each
 * source would read it by its own clock, at each run.
 */
public final class RelativeTimes {
    private RelativeTimes() {}

    /** Call this when a statement has been given a name. */
    public static void note(Client client, Parsed parsed) throws SQLException {
        if (parsed.relative
                && isQueryOrWrite(parsed.request)
                && RelativeLiteral.in(parsed.request.sql(), client.syntax()).stream()
                        .anyMatch(RelativeLiteral::isPlain)) {
            parsed.parsedAt = now(client);
        }
    }

    /** @param sql the portal's text, in which parameters may have become question marks */
    static String writeInto(String sql, Portal portal, Client client) throws SQLException {
        Parsed parsed = portal.parsed;
        if ((parsed == null ? !mayHaveNow(sql) : !parsed.relative) || !isQueryOrWrite(portal.request)) {
            return sql;
        }
        String now = parsed == null ? null : parsed.parsedAt;
        List<RelativeLiteral> literals = RelativeLiteral.in(sql, client.syntax());
        // Within one run, the sources agree on the day.
        if (now == null && literals.stream().noneMatch(literal -> literal.isPlain() && literal.isNow())) {
            return sql;
        }
        Edits edits = new Edits();
        for (int index : times(client, portal)) {
            now = now != null ? now : now(client);
            edits.replace(
                    literals.get(index).span(),
                    client.syntax().literal(literals.get(index).at(now)));
        }
        return edits.applyTo(sql);
    }

    private static boolean mayHaveNow(String sql) {
        return (sql.indexOf('\'') >= 0 || sql.indexOf('$') >= 0) && Mentions.has(sql, "now");
    }

    private static boolean isQueryOrWrite(Request request) {
        return request.kind() == Request.Kind.PLANNED && request.isCounted();
    }

    /** Which of the literals are times. A source tells that of parameters in their place. */
    private static List<Integer> times(Client client, Portal portal) throws SQLException {
        String sql = portal.request.sql();
        List<RelativeLiteral> literals = RelativeLiteral.in(sql, client.syntax());
        int[] declared = portal.parsed == null ? new int[0] : portal.parsed.declared;
        List<Integer> times = new ArrayList<>();
        List<Integer> open = new ArrayList<>();
        Edits edits = new Edits();
        for (int i = 0; i < literals.size(); i++) {
            RelativeLiteral literal = literals.get(i);
            if (literal.isPlain() && literal.typed()) {
                times.add(i);
            } else if (literal.isPlain()) {
                open.add(i);
                edits.replace(literal.span(), " $" + (declared.length + open.size()) + " ");
            }
        }
        int[] types = open.isEmpty()
                ? declared
                : typesOf(client, edits.applyTo(sql), Arrays.copyOf(declared, declared.length + open.size()));
        for (int i = 0; i < open.size(); i++) {
            if (Builtin.holdsTimes(types[declared.length + i])) {
                times.add(open.get(i));
            }
        }
        return times;
    }

    /** Not every place takes a parameter. The types then stay open, and the sources read the literals themselves. */
    private static int[] typesOf(Client client, String sql, int[] declared) throws SQLException {
        List<int[]> found = new ArrayList<>();
        Step<Boolean> ask = () -> found.add(new Describer(client)
                .describe(new Parsed(client, sql, declared, false))
                .parameters());
        try {
            if (client.executor().inTransaction()) {
                client.executor().attempt(ask, RelativeTimes::isAboutText);
            } else {
                ask.run();
            }
        } catch (SQLException e) {
            if (!isAboutText(e)) {
                throw e;
            }
        }
        return found.isEmpty() ? declared : found.get(0);
    }

    private static boolean isAboutText(SQLException e) {
        return String.valueOf(e.getSQLState()).matches("(42|0A|22)...");
    }

    /** The transaction makes it the statement's now() too. */
    private static String now(Client client) throws SQLException {
        client.blocks.open();
        try (Outcome outcome = client.session.execute("SELECT to_json(now()) #>> '{}'", client.session.newCall())) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            rows.next();
            return Objects.requireNonNull(rows.text(1)).replace('T', ' ');
        }
    }
}
