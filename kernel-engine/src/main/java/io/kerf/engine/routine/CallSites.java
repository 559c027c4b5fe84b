package io.kerf.engine.routine;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the places where a statement may call a stored routine, also in text that Kerf has not parsed. */
public final class CallSites {
    private static final String NAME = "(?:(?<![\\w$])([\\w$]++)|\"([^\"]{1,128}+)\"|`([^`]{1,128}+)`)";
    private static final String GAP = "\\s*+(?>/\\*.{0,9999}?\\*/\\s*+|(?:--|#)[^\\n]{0,9999}+\\s*+){0,99}+";

    /** It only looks ahead, since a quote may as well end a name. */
    private static final Pattern CALLED =
            Pattern.compile("(?isU)(?=\\bCALL\\b" + GAP + "(?:[\\w$`\"]++\\.)?" + NAME + "|" + NAME + GAP + "\\()");

    private static final Set<String> SHOWING = Set.of("SHOW", "DESCRIBE", "DESC", "HELP");

    /** A call, with its arguments as far as Kerf has parsed them. */
    record Site(Name name, List<Expr> arguments) {}

    private CallSites() {}

    static List<Site> candidates(Bound bound) throws SQLException {
        List<Site> sites = new ArrayList<>();
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (bound.function(call).stored()) {
                sites.add(new Site(call.name(), call.arguments()));
            }
        }
        // PostgreSQL reads t.f as f(t).
        if (bound.dialect() == Dialect.POSTGRESQL
                && bound.scans().stream()
                        .anyMatch(scan ->
                                scan.schema().isPresent() && !scan.table().startsWith("pg_"))) {
            bound.all(Expr.Column.class).stream()
                    .filter(column -> column.table() != null
                            && !bound.isResolved(column)
                            && !bound.fieldEnds().get(column.span().end()))
                    .forEach(column -> sites.add(unparsed(column.name().name())));
        }
        if (bound.syntax() instanceof Statement.Unparsed unparsed && !SHOWING.contains(verb(bound))) {
            Name procedure = procedure(bound);
            String sql = bound.lexed().sql();
            int start = procedure == null
                    ? unparsed.span().start()
                    : procedure.span().end();
            Stream.ofNullable(procedure).forEach(name -> sites.add(new Site(name, arguments(bound, name))));
            Set<String> words = unparsed.words().stream()
                    .map(word -> Overloads.lower(word.name()))
                    .collect(Collectors.toSet());
            names(sql.substring(start)).stream()
                    .filter(name -> words.contains(Overloads.lower(name)) || !name.matches("\\w+"))
                    .forEach(name -> sites.add(unparsed(name)));
        }
        return sites;
    }

    /** The words of any text that look like calls. */
    public static Set<String> names(String sql) {
        return CALLED.matcher(sql)
                .results()
                .flatMap(call -> IntStream.rangeClosed(1, call.groupCount()).mapToObj(call::group))
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
    }

    /** Its empty span says that it cannot be edited. */
    static Site unparsed(String name) {
        return new Site(new Name(Span.at(0), List.of(new Identifier(Span.at(0), name, true))), List.of());
    }

    static String verb(Bound bound) {
        return bound.syntax() instanceof Statement.Unparsed unparsed
                        && !unparsed.words().isEmpty()
                ? unparsed.words().get(0).name().toUpperCase(Locale.ROOT)
                : "";
    }

    static @Nullable Name procedure(Bound bound) {
        if (!verb(bound).equals("CALL")) {
            return null;
        }
        List<Identifier> words = ((Statement.Unparsed) bound.syntax()).words();
        boolean qualified = words.size() > 2
                && bound.lexed().sql().startsWith(".", words.get(1).span().end());
        List<Identifier> parts = words.subList(1, Math.min(words.size(), qualified ? 3 : 2));
        return parts.isEmpty()
                ? null
                : new Name(
                        new Span(
                                parts.get(0).span().start(),
                                parts.get(parts.size() - 1).span().end()),
                        parts);
    }

    /** The leading arguments of a CALL that are plain numbers or parameters. */
    private static List<Expr> arguments(Bound bound, Name procedure) {
        List<Token> tokens = Token.all(bound.lexed()).stream()
                .filter(token -> token.span().start() >= procedure.span().end())
                .toList();
        List<Expr> arguments = new ArrayList<>();
        for (int at = 1; at + 1 < tokens.size() && tokens.get(at + 1).is(",", ")"); at += 2) {
            Token token = tokens.get(at);
            if (token.kind() == Token.Kind.PARAMETER) {
                arguments.add(new Expr.Parameter(token.span(), token.index()));
            } else if (token.kind() == Token.Kind.NUMBER) {
                arguments.add(new Expr.Literal(token.span(), Expr.Literal.Kind.INTEGER, token.index()));
            } else {
                break;
            }
        }
        return arguments;
    }
}
