package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * A view of PostgreSQL keeps the functions, types, operators and collations that its maker's search_path found. The server
 * prints the stored view with a schema before just those that the reader would not find.
 */
public final class ViewPath {
    private ViewPath() {}

    /** The view's query for this reader. */
    static String spelled(Reading reading, Bound query, Scan view) throws SQLException {
        String name = query.dialect()
                .quote(view.schemaName(), view.schema().orElseThrow().name());
        String printed = reading.on(
                view.placement().nodes().get(0).source(),
                connection -> Sql.text(connection, "SELECT pg_catalog.pg_get_viewdef(?::regclass)", name));
        return spelled(query.lexed().sql(), printed, reading.syntax, view.table());
    }

    /** {@code printed} is the stored view as the reader's own connection prints it. */
    public static String spelled(String sql, String printed, Syntax syntax, String view) throws KerfException {
        Code server = Code.of(printed, syntax);
        Code own = Code.of(sql, syntax);
        Map<String, Set<String>> schemas = schemas(server);
        schemas(own).forEach((key, typed) -> {
            // Where the query has the name both ways, the schemas that it spells tell nothing of the bare one.
            Set<String> found = schemas.getOrDefault(key, Set.of());
            if (found.contains("")) {
                found.removeIf(schema -> !schema.isEmpty() && typed.contains(schema));
            }
        });
        if (operators(server) > operators(own)) {
            throw refusal(view, "one of its operators");
        }
        Set<Integer> types = new HashSet<>();
        for (Node node : Parser.parse(Lexed.of(sql, syntax, false)).descendants()) {
            if (node instanceof Expr.Cast cast) {
                types.add(cast.type().span().start());
            }
        }
        Splice splice = new Splice(sql);
        for (int at = 0; at < own.size(); at++) {
            int start = own.at(at).span().start();
            Set<String> found =
                    schemas.get(types.contains(start) ? "type " + own.at(at).value() : key(own, at));
            if (found == null
                    || found.equals(Set.of(""))
                    || own.at(at - 1).is(".")
                    || own.at(at + 1).is(".")) {
                continue;
            }
            if (found.size() > 1) {
                throw refusal(view, own.text(at));
            }
            splice.replace(Span.at(start), " " + found.iterator().next());
        }
        return splice.apply(new Span(0, sql.length()));
    }

    /** By {@link #key}, the schemas that stand before a name, each with its dot; empty where none does. */
    private static Map<String, Set<String>> schemas(Code code) {
        Map<String, Set<String>> schemas = new HashMap<>();
        for (int at = 0; at < code.size(); at++) {
            String key = key(code, at);
            if (!key.isEmpty() && !code.at(at + 1).is(".")) {
                schemas.computeIfAbsent(key, first -> new HashSet<>())
                        .add(
                                code.at(at - 1).is(".")
                                        ? Dialect.POSTGRESQL.quote(
                                                        code.at(at - 2).value()) + "."
                                        : "");
            }
        }
        return schemas;
    }

    /** What a name stands for at this place. Empty for other tokens. */
    private static String key(Code code, int at) {
        int before = code.at(at - 1).is(".") ? at - 3 : at - 1;
        String kind = code.at(before).is("::")
                ? "type "
                : code.at(before).is("COLLATE") ? "collation " : code.at(at + 1).is("(") ? "call " : "";
        return kind.isEmpty() || !code.at(at).isName() ? "" : kind + code.at(at).value();
    }

    private static long operators(Code code) {
        return code.tokens().stream().filter(token -> token.is("OPERATOR")).count();
    }

    private static KerfException refusal(String view, String what) {
        return KerfException.refused(
                "the view " + view + " under this search_path",
                "over shards, " + what
                        + " would mean another than it did to the view's maker. Use the maker's search_path");
    }
}
