package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** PostgreSQL resolves the types in a routine's signature, and a body that is no string, when it is made: to one shard. */
final class RoutineNames {
    private final Change change;
    private final Map<Span, String> tables = new LinkedHashMap<>();
    /** The source of each single table whose row type the signature names. */
    private final Map<String, String> homes = new LinkedHashMap<>();

    /** {@code code} is a statement that makes or names routines. */
    RoutineNames(Change change, Code code) throws SQLException {
        this.change = change;
        int body = bodyStart(code);
        for (int at = 0; at < code.size() && change.dialect() == Dialect.POSTGRESQL; at++) {
            Token token = code.at(at);
            Token before = code.at(code.at(at - 1).is(".") ? at - 3 : at - 1);
            Token next = code.at(at + 1);
            boolean named = at >= body
                    ? (next.is(".") && !isAlias(code, token, body))
                            || before.is("FROM", "JOIN", "INTO", "UPDATE", "ONLY", "USING", "TABLE", "::")
                            || (before.is(",", "(") && isInFrom(code, at))
                    : before.is("SETOF", "RETURNS")
                            || (next.is(".") && code.at(at + 3).is("%"))
                            || (next.is(",", ")", "[", "DEFAULT", "=") && code.opening(at) >= 0);
            if (named && token.isName() && change.placer().isSpread(token.value())) {
                tables.put(token.span(), token.value());
            } else if (named && token.isName() && at < body && !change.placer().passThrough()) {
                Token schema = code.at(at - 1).is(".") ? code.at(at - 2) : null;
                List<DataNode> single =
                        change.catalog().findTable(schema == null ? null : schema.value(), token.value());
                if (single.size() == 1) {
                    homes.put(token.value(), single.get(0).source());
                }
            }
        }
    }

    /** The index of BEGIN ATOMIC or RETURN, or else the end. */
    static int bodyStart(Code code) {
        int atomic = code.find(0, "BEGIN", "ATOMIC");
        int start = atomic >= 0 ? atomic : code.find(0, "RETURN");
        return start < 0 ? code.size() : start;
    }

    /** Whether the body gives this name to an item of a FROM clause. */
    private static boolean isAlias(Code code, Token name, int body) {
        return IntStream.range(body, code.size())
                .filter(at -> code.at(at).isName()
                        && code.at(at).value().equals(name.value())
                        && !code.at(at + 1).is(".")
                        && isInFrom(code, at))
                .mapToObj(at -> code.at(at - 1))
                .anyMatch(before -> before.is(")") || (before.isName() && !before.is("FROM", "JOIN", "ONLY")));
    }

    private static boolean isInFrom(Code code, int index) {
        int depth = 0;
        for (int at = index - 1; at >= 0; at--) {
            depth = Math.max(0, depth - code.at(at).nesting());
            if (depth == 0 && code.at(at).is("FROM", "SELECT", "WHERE", "BY", "SET", "VALUES", "INTO", "RETURN", ";")) {
                return code.at(at).is("FROM");
            }
        }
        return false;
    }

    boolean isEmpty() {
        return tables.isEmpty();
    }

    /** Those of the sources that have a shard of each table. */
    List<String> among(Collection<String> sources) throws KerfException {
        List<String> able = sources.stream()
                .filter(source -> homes.values().stream().allMatch(source::equals))
                .filter(source -> tables.values().stream()
                        .allMatch(table -> shard(table, source).isPresent()))
                .toList();
        if (able.isEmpty()) {
            Set<String> named = new TreeSet<>(tables.values());
            named.addAll(homes.keySet());
            throw KerfException.refused(
                    "this routine", "PostgreSQL binds it to " + named + ", which share no data source");
        }
        return able;
    }

    /** The first by name, which speaks for the table in the catalog. */
    private Optional<String> shard(String table, String source) {
        return change.placer().ruleTables().getOrDefault(table, List.of()).stream()
                .filter(node -> node.source().equals(source))
                .map(DataNode::table)
                .min(Comparator.naturalOrder());
    }

    void send(String source) throws SQLException {
        Map<Span, String> names = new LinkedHashMap<>();
        tables.forEach((span, table) -> shard(table, source)
                .filter(shard -> !shard.equalsIgnoreCase(table))
                .ifPresent(shard -> names.put(span, change.syntax().identifier(shard))));
        change.send(source, change.template(names), change.firstNodes());
    }
}
