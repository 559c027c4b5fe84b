package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Description;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Edits;
import io.kerf.proxy.postgres.sql.RelativeLiteral;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Builtin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes out the time that a literal such as 'now' means. A server reads it once, when it parses the statement; each
 * source would read it by its own clock, at each run.
 */
public final class RelativeTimes {
    private static final String UNDETERMINED = "42P18";
    private static final String BAD_TIME = "22007";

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

    /** A parameter's text as the sources are to get it. A server reads it once, when it is bound. */
    public static String ofParameter(String value, int index, Parsed parsed, Client client) throws SQLException {
        int type = parsed.types[index];
        RelativeLiteral literal =
                type == Builtin.INT4.oid() || type == Builtin.INT8.oid() ? null : RelativeLiteral.ofValue(value);
        if (literal == null
                || !(isQueryOrWrite(parsed.request) || client.executor().inTransaction())) {
            return value;
        }
        boolean text = type == Builtin.TEXT.oid() || type == Builtin.VARCHAR.oid();
        boolean time = type == 0
                ? client.types.holdsTimes(
                        probe(client, parsed.request.sql(), parsed.declared).types()[index])
                : text ? literal.isNow() && isCastToTime(index, parsed, client) : client.types.holdsTimes(type);
        return time ? literal.at(now(client)) : value;
    }

    private static boolean isCastToTime(int index, Parsed parsed, Client client) throws SQLException {
        String sql = parsed.request.sql();
        List<Span> uses = new ArrayList<>();
        for (Scanner token = new Scanner(sql, client.syntax()); !token.atEnd(); token.next()) {
            if (token.isSymbol() && token.text().equals("$" + (index + 1))) {
                uses.add(new Span(token.start(), token.end()));
            }
        }
        int times = timesAmong(uses, sql, parsed.types, client).size();
        if (times > 0 && times < uses.size()) {
            throw KerfException.refused(
                    "'now' in a parameter that is both a text and a time",
                    "each source would read its own clock. Use two parameters");
        }
        return times > 0;
    }

    /** Which of the literals are times. */
    private static List<Integer> times(Client client, Portal portal) throws SQLException {
        String sql = portal.request.sql();
        List<RelativeLiteral> literals = RelativeLiteral.in(sql, client.syntax());
        List<Span> open = literals.stream()
                .filter(literal -> literal.isPlain() && !literal.typed())
                .map(RelativeLiteral::span)
                .toList();
        Set<Span> times = timesAmong(open, sql, portal.parsed == null ? new int[0] : portal.parsed.declared, client);
        Predicate<RelativeLiteral> isTime = each -> each.isPlain() && (each.typed() || times.contains(each.span()));
        return IntStream.range(0, literals.size())
                .filter(i -> isTime.test(literals.get(i)))
                .boxed()
                .toList();
    }

    /** A source tells that of parameters in their place. Not every place takes one, and halving finds those that do not. */
    private static Set<Span> timesAmong(List<Span> places, String sql, int[] declared, Client client)
            throws SQLException {
        Set<Span> times = new HashSet<>();
        if (places.isEmpty()) {
            return times;
        }
        Edits edits = new Edits();
        for (int i = 0; i < places.size(); i++) {
            edits.replace(places.get(i), " $" + (declared.length + i + 1) + " ");
        }
        Probe found = probe(client, edits.applyTo(sql), Arrays.copyOf(declared, declared.length + places.size()));
        if (found.error() == null) {
            for (int i = 0; i < places.size(); i++) {
                if (client.types.holdsTimes(found.types()[declared.length + i])) {
                    times.add(places.get(i));
                }
            }
        } else if (places.size() == 1) {
            // After the name of a type only a literal can stand. The error for one that is no time tells the type.
            Edits spoilt = new Edits();
            spoilt.replace(places.get(0), " 'no time' ");
            if (!UNDETERMINED.equals(found.error())
                    && BAD_TIME.equals(
                            probe(client, spoilt.applyTo(sql), declared).error())) {
                times.addAll(places);
            }
        } else if (probe(client, sql, declared).error() == null) {
            int half = places.size() / 2;
            times.addAll(timesAmong(places.subList(0, half), sql, declared, client));
            times.addAll(timesAmong(places.subList(half, places.size()), sql, declared, client));
        }
        return times;
    }

    /** The types of a text's parameters; as declared if it has an error, whose SQLSTATE is then given. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Probe(int[] types, @Nullable String error) {}

    private static Probe probe(Client client, String sql, int[] declared) throws SQLException {
        List<Probe> found = new ArrayList<>();
        Step<Description> describe = () -> new Describer(client).describe(new Parsed(client, sql, declared, false));
        Step<Boolean> ask = () -> found.add(new Probe(describe.run().parameters(), null));
        Predicate<SQLException> noted = e -> isAboutText(e) && found.add(new Probe(declared, e.getSQLState()));
        try {
            if (client.executor().inTransaction()) {
                client.executor().attempt(ask, noted);
            } else {
                ask.run();
            }
        } catch (SQLException e) {
            if (!noted.test(e)) {
                throw e;
            }
        }
        return found.get(0);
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
