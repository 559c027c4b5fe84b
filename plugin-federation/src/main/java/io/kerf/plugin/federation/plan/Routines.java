package io.kerf.plugin.federation.plan;

import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether one source may run the functions that a query calls. There a sharded table's name gives only a part of
 * its rows, and a write would reach only one copy. Declarations say too little of that, so the bodies are read.
 */
final class Routines {
    static final String UNKNOWN = "it is unknown";

    private static final Pattern WORD = Pattern.compile("[\\p{L}_][\\p{L}\\p{N}_$]*");
    private static final Pattern CALLED = Pattern.compile("([\\p{L}_][\\p{L}\\p{N}_$]*)[`\"]?\\s*\\(");
    private static final Pattern EFFECT = Pattern.compile(
            "(?i)\\b(?:(?:insert|replace|truncate)\\b(?!\\s*\\()|(?:update|delete|merge|create|alter|drop|call|execute|prepare|copy|lock|notify|share"
                    + "|nextval|next\\s+value|setval|get_lock|release_lock|last_insert_id)\\b|(?:set|into)\\s+@)|@[\\w$.]+\\s*:=");

    private final Outline outline;
    private final String source;
    private final Set<String> seen = new HashSet<>();

    Routines(Outline outline, String source) {
        this.outline = outline;
        this.source = source;
    }

    void check() throws SQLException {
        for (Expr.Call call : outline.all(Expr.Call.class)) {
            if (isOpaque(outline.traits(call)) && !isSequence(call)) {
                Identifier schema = call.name().qualifier();
                String name = call.name().last().name();
                List<String> bodies = bodies(schema == null ? null : schema.name(), name);
                if (call.function().equals("MATCH")) {
                    throw new Declined(
                            "MATCH … AGAINST across shards",
                            "its relevance depends on all of a table's rows. Use it IN BOOLEAN MODE, as a condition of WHERE");
                }
                if (bodies.isEmpty()) {
                    throw unreadable(name);
                }
                check(name, bodies);
            }
        }
    }

    /** Sequences count on the default source. */
    static boolean isSequence(Expr.Call call) {
        return call.function().equals("NEXTVAL") && call.name().parts().size() == 1;
    }

    private static boolean isOpaque(FunctionTraits traits) {
        return traits.dependence() == FunctionTraits.Dependence.READS
                || traits.dependence() == FunctionTraits.Dependence.WRITES;
    }

    private void check(String name, List<String> bodies) throws SQLException {
        for (String body : bodies) {
            if (body.isBlank()) {
                throw unreadable(name);
            }
            if (seen.add(body)) {
                checkBody(name, body);
            }
        }
    }

    private void checkBody(String name, String body) throws SQLException {
        Matcher effect = EFFECT.matcher(body);
        if (effect.find()) {
            throw new Declined(
                    name + "()", "its body has '" + effect.group() + "', which would reach only one data source");
        }
        for (String word :
                WORD.matcher(body).results().map(MatchResult::group).distinct().toList()) {
            if (outline.route.isPartial(word, source)) {
                throw new Declined(
                        name + "()", "it names table " + word + ", of which a data source holds only a part");
            }
        }
        for (String called : CALLED.matcher(body)
                .results()
                .map(match -> match.group(1))
                .distinct()
                .toList()) {
            if (Planner.OF_THE_PAST.contains(called.toUpperCase(Locale.ROOT))) {
                throw new Declined(name + "()", "it calls " + called + "(), which depends on the connection");
            }
            // A word that names no routine is a keyword, a type or one of MySQL's own functions.
            List<String> bodies = bodies(null, called);
            if (!bodies.isEmpty()
                    && (outline.dialect == Dialect.MYSQL
                            || isOpaque(outline.query.catalog().function(null, called)))) {
                check(called, bodies);
            }
        }
    }

    private Declined unreadable(String name) {
        return new Declined(
                name + "()",
                UNKNOWN + ", or may read or write tables in a way that Kerf cannot see."
                        + " If it does neither, declare it "
                        + switch (outline.dialect) {
                            case POSTGRESQL -> "IMMUTABLE";
                            case MYSQL -> "DETERMINISTIC NO SQL";
                            case H2 -> "DETERMINISTIC";
                        });
    }

    /** One for each overload, and in every schema if none is given. A body that cannot be read is blank. */
    private List<String> bodies(@Nullable String schema, String name) throws SQLException {
        if (outline.dialect == Dialect.H2) {
            return List.of();
        }
        String sql = outline.dialect == Dialect.MYSQL
                ? "SELECT routine_definition FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_name = ? AND routine_schema = COALESCE(?, DATABASE())"
                : """
                  SELECT CASE WHEN l.lanname NOT IN ('sql', 'plpgsql') THEN ''
                              WHEN p.prosrc <> '' THEN p.prosrc
                              ELSE substring(pg_get_functiondef(p.oid) FROM position(chr(10) IN pg_get_functiondef(p.oid))) END
                  FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang JOIN pg_namespace n ON n.oid = p.pronamespace
                  WHERE lower(p.proname) = lower(?) AND n.nspname = COALESCE(?, n.nspname)""";
        return outline.query.catalog().withAnyCopy(source, connection -> {
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                statement.setString(1, name);
                statement.setString(2, schema);
                try (ResultSet rows = statement.executeQuery()) {
                    List<String> bodies = new ArrayList<>();
                    while (rows.next()) {
                        bodies.add(Objects.requireNonNullElse(rows.getString(1), ""));
                    }
                    return bodies;
                }
            }
        });
    }
}
