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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Writes out the time that a literal such as 'now' means. A server reads it once, when it parses the statement; each
 * source would read it by its own clock, at each run.
 */
public final class RelativeTimes {
    private static final String UNDETERMINED = "42P18";
    private static final String BAD_TIME = "22007";
    private static final String BAD_TEXT = "22P02";

    /** Stands for any type of date or time. */
    private static final int TIME = Builtin.TIMESTAMPTZ.oid();

    /** Stands for the type whose name is before a literal. */
    private static final int NAMED = -1;

    private RelativeTimes() {}

    /** Call this when a statement has been given a name. */
    public static void note(Client client, Parsed parsed) throws SQLException {
        if (parsed.relative
                && isQueryOrWrite(parsed.request)
                && RelativeLiteral.in(parsed.request.sql(), client.syntax()).stream()
                        .anyMatch(RelativeLiteral::mayBeTime)) {
            parsed.parsedAt = now(client);
        }
    }

    /** @param sql the portal's text, in which parameters may have become question marks */
    static String writeInto(String sql, boolean prepared, Portal portal, Client client) throws SQLException {
        Parsed parsed = portal.parsed;
        if ((parsed == null ? !mayHaveNow(sql) : !parsed.relative) || !isQueryOrWrite(portal.request)) {
            return sql;
        }
        String now = parsed == null ? null : parsed.parsedAt;
        List<RelativeLiteral> literals = RelativeLiteral.in(sql, client.syntax());
        // Within one run, the sources agree on the day.
        if (now == null && literals.stream().noneMatch(literal -> literal.mayBeTime() && literal.isNow())) {
            return sql;
        }
        Edits edits = new Edits();
        for (Map.Entry<Integer, Integer> time : times(client, portal).entrySet()) {
            now = now != null ? now : now(client);
            RelativeLiteral literal = literals.get(time.getKey());
            edits.replace(literal.span(), client.syntax().literal(at(now, literal, time.getValue(), client)));
        }
        return TextTimes.writeInto(edits.applyTo(sql), prepared, client);
    }

    private static String at(String now, RelativeLiteral literal, int type, Client client) throws SQLException {
        return client.types.withTimes(type, literal.value(), text -> {
            RelativeLiteral part = RelativeLiteral.ofValue(text);
            return part == null ? text : part.at(now);
        });
    }

    /** Zero if there is none. */
    static int typeNamed(String name, Client client) throws SQLException {
        return probe(client, "SELECT $1::" + name, new int[1]).types()[0];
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
        int read = type != 0
                ? type
                : probe(client, parsed.request.sql(), parsed.declared).types()[index];
        if (literal.isNow() && (read == Builtin.TEXT.oid() || read == Builtin.VARCHAR.oid())) {
            read = type == 0 ? 0 : castTo(index, parsed, client);
            if (read == 0 && parsed.placeholders != null && TextTimes.isCast(index, parsed.placeholders, client)) {
                read = TIME;
            }
        }
        return client.types.holdsTimes(read) ? at(now(client), literal, read, client) : value;
    }

    /** The type with times that a parameter of text is cast to; else zero. */
    private static int castTo(int index, Parsed parsed, Client client) throws SQLException {
        String sql = parsed.request.sql();
        List<Span> uses = new ArrayList<>();
        for (Scanner token = new Scanner(sql, client.syntax()); !token.atEnd(); token.next()) {
            if (token.isSymbol() && token.text().equals("$" + (index + 1))) {
                uses.add(new Span(token.start(), token.end()));
            }
        }
        Map<Span, Integer> times = timesAmong(uses, sql, parsed.types, client);
        if (!times.isEmpty() && times.size() < uses.size()) {
            throw KerfException.refused(
                    "'now' in a parameter that is both a text and a time",
                    "each source would read its own clock. Use two parameters");
        }
        return times.values().stream().findAny().orElse(0);
    }

    /** The types of those literals that hold times, by their numbers. */
    private static Map<Integer, Integer> times(Client client, Portal portal) throws SQLException {
        String sql = portal.request.sql();
        List<RelativeLiteral> literals = RelativeLiteral.in(sql, client.syntax());
        List<Span> open = literals.stream()
                .filter(literal -> literal.mayBeTime() && !literal.typed())
                .map(RelativeLiteral::span)
                .toList();
        Map<Span, Integer> found =
                timesAmong(open, sql, portal.parsed == null ? new int[0] : portal.parsed.declared, client);
        Map<Integer, Integer> times = new HashMap<>();
        for (int i = 0; i < literals.size(); i++) {
            RelativeLiteral literal = literals.get(i);
            int type = literal.mayBeTime() && literal.typed() ? TIME : found.getOrDefault(literal.span(), 0);
            type = type == NAMED ? typeNamed(literal.before(), client) : type;
            if (client.types.holdsTimes(type)) {
                times.put(i, type);
            }
        }
        return times;
    }

    /** A source tells that of parameters in their place. Not every place takes one, and halving finds those that do not. */
    private static Map<Span, Integer> timesAmong(List<Span> places, String sql, int[] declared, Client client)
            throws SQLException {
        Map<Span, Integer> times = new HashMap<>();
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
                    times.put(places.get(i), found.types()[declared.length + i]);
                }
            }
        } else if (places.size() == 1) {
            // After the name of a type only a literal can stand. The error for one that is no time tells the type.
            Edits spoilt = new Edits();
            spoilt.replace(places.get(0), " 'no time' ");
            String error = UNDETERMINED.equals(found.error())
                    ? null
                    : probe(client, spoilt.applyTo(sql), declared).error();
            if (BAD_TIME.equals(error) || BAD_TEXT.equals(error)) {
                times.put(places.get(0), BAD_TIME.equals(error) ? TIME : NAMED);
            }
        } else if (probe(client, sql, declared).error() == null) {
            int half = places.size() / 2;
            times.putAll(timesAmong(places.subList(0, half), sql, declared, client));
            times.putAll(timesAmong(places.subList(half, places.size()), sql, declared, client));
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
    static String now(Client client) throws SQLException {
        client.blocks.open();
        try (Outcome outcome = client.session.execute("SELECT to_json(now()) #>> '{}'", client.session.newCall())) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            rows.next();
            return Objects.requireNonNull(rows.text(1)).replace('T', ' ');
        }
    }
}
