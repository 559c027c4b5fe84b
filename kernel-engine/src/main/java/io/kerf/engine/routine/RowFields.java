package io.kerf.engine.routine;

import io.kerf.api.schema.TableSchema;
import io.kerf.engine.parse.Token;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells PostgreSQL's {@code t.f} that is the call {@code f(t)} from the one that is a column, in a routine's code. */
final class RowFields {
    private RowFields() {}

    /** Adds the calls of a function that are written so. False if one use may be either. */
    static boolean addCalls(Body body, Map<Body.Mention, Reach.Table> tables, String function) {
        boolean sure = true;
        for (int at = 2; at < body.tokens.size(); at++) {
            if (!body.at(at - 1).is(".")
                    || !body.at(at).value().equalsIgnoreCase(function)
                    || body.at(at + 1).is("(", ".")) {
                continue;
            }
            String field = body.at(at).value();
            Set<Boolean> isColumn = new HashSet<>();
            for (TableSchema table : meant(body, tables, at - 2)) {
                isColumn.add(table.columns().stream()
                        .anyMatch(column -> column.name().equals(field)));
            }
            sure &= isColumn.size() == 1;
            if (isColumn.equals(Set.of(false))) {
                Body.Call call = new Body.Call(at, null, field);
                body.calls.add(call);
                body.asFields.add(call);
            }
        }
        return sure;
    }

    /** The tables that a qualifier may stand for; none if it may also be a variable, a label, or another FROM item. */
    private static List<TableSchema> meant(Body body, Map<Body.Mention, Reach.Table> tables, int qualifier) {
        String name = body.at(qualifier).value();
        if (!body.at(qualifier).isName()
                || body.at(qualifier - 1).is(".")
                || Token.all(body.definition.head(), body.definition.syntax()).stream()
                        .anyMatch(token -> token.names(name))) {
            return List.of();
        }
        List<TableSchema> found = new ArrayList<>();
        for (int at = 0; at < body.tokens.size(); at++) {
            boolean use = body.at(at + 1).is(".")
                    || (body.at(at - 1).is("(") && body.at(at + 1).is(")"));
            if (!body.at(at).names(name)) {
                continue;
            }
            Reach.Table table = introduced(body, tables, at);
            if (table != null && table.scan().schema().isPresent()) {
                found.add(table.scan().schema().get());
            } else if (table != null || !use) {
                return List.of();
            }
        }
        return found;
    }

    /** The table of which a token is the name or the alias, unless that is a CTE's too or its columns are renamed. */
    private static Reach.@Nullable Table introduced(Body body, Map<Body.Mention, Reach.Table> tables, int at) {
        int name = at - (body.at(at - 1).is("AS") ? 2 : 1);
        return tables.keySet().stream()
                .filter(mention -> mention.use() == Body.Use.READ || mention.use() == Body.Use.WRITE)
                .filter(mention -> mention.at() == at
                        || (mention.at() == name && !body.at(at + 1).is("(")))
                .filter(mention -> !isDefined(body, mention.name()))
                .map(tables::get)
                .findFirst()
                .orElse(null);
    }

    private static boolean isDefined(Body body, String name) {
        for (int at = 0; at < body.tokens.size(); at++) {
            if (body.at(at).names(name)
                    && (body.at(at - 1).is("WITH", "RECURSIVE")
                            || (body.at(at - 1).is(",") && body.at(at + 1).is("("))
                            || (body.at(at + 1).is("AS") && body.at(at + 2).is("(", "NOT", "MATERIALIZED")))) {
                return true;
            }
        }
        return false;
    }
}
