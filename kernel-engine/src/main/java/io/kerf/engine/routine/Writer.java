package io.kerf.engine.routine;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.parse.Token;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL function that writes or locks a sharded or broadcast table, and whose statements would mean the same if
 * its caller sent them.
 *
 * @param signature its qualified name with the types of its parameters, as SQL
 * @param source one that has it
 * @param procedural whether its code is PL/pgSQL, and not SQL
 * @param names those of its parameters, which may be empty
 * @param result its type
 * @param taken the names of the tables that its code uses, and of their columns
 */
public record Writer(
        String name,
        String signature,
        String source,
        String code,
        boolean procedural,
        boolean strict,
        List<String> names,
        List<String> types,
        String result,
        Set<String> taken) {

    private static final Pattern RESULT = Pattern.compile("\\n RETURNS ([^\\n]+)\\n");

    /** Null for any other routine. */
    static @Nullable Writer of(Reach reach, Body body) {
        Definition definition = body.definition;
        Matcher result = RESULT.matcher(definition.head());
        Map<Body.Mention, Reach.Table> tables = reach.mentions.getOrDefault(body, Map.of());
        List<Token> head = Token.all(definition.head(), definition.syntax());
        if (definition.syntax().dialect() != Dialect.POSTGRESQL
                || !reach.writesSpread()
                || !result.find()
                || !definition.readable()
                || definition.bound()
                || !definition.mayWrite()
                || !definition.uncopyable().isEmpty()
                || head.stream().anyMatch(token -> token.is("DEFINER", "SET", "OUT", "INOUT", "VARIADIC"))
                || head.stream().anyMatch(token -> !reach.shardOf(token).isEmpty())
                // In SQL a column hides a parameter, where PL/pgSQL fails.
                || (definition.isPlainSql() && body.readsUnknown(tables))
                || leadsTo(reach, body, body, new HashSet<>())) {
            return null;
        }
        Set<String> taken = new HashSet<>();
        for (Reach.Table table : tables.values()) {
            taken.add(table.scan().table());
            table.scan().schema().stream()
                    .flatMap(schema -> schema.columns().stream())
                    .map(ColumnSchema::name)
                    .forEach(taken::add);
        }
        return new Writer(
                body.name(),
                Dialect.POSTGRESQL.quote(definition.routine().schema(), body.name()) + "(" + definition.types() + ")",
                definition.routine().source(),
                definition.body(),
                !definition.isPlainSql(),
                head.stream().anyMatch(token -> token.is("STRICT")),
                definition.parameters().stream().map(Definition.Parameter::name).toList(),
                definition.parameters().stream().map(Definition.Parameter::type).toList(),
                result.group(1),
                taken);
    }

    private static boolean leadsTo(Reach reach, Body from, Body target, Set<Body> seen) {
        return reach.calls.getOrDefault(from, Map.of()).values().stream()
                .flatMap(List::stream)
                .anyMatch(callee -> callee == target || (seen.add(callee) && leadsTo(reach, callee, target, seen)));
    }
}
