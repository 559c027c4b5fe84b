package io.kerf.engine.write;

import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Makes a MySQL query lock what it reads, as the reads within a write do. A plain query would see the transaction's
 * snapshot, and miss what others have committed since.
 *
 * @param locked the actual tables that get the clause, in lower case
 * @param shares whether other tables are locked too, as by a write above READ COMMITTED
 */
public record LockingReads(Syntax syntax, Set<String> locked, String clause, boolean shares) implements Call.Locking {
    @Override
    public Unit apply(Unit unit) throws SQLException {
        TreeMap<Integer, String> insertions = new TreeMap<>(Comparator.reverseOrder());
        for (Node node :
                Parser.parse(Lexed.of(unit.sql(), syntax, unit.slots() != null)).descendants()) {
            if (node instanceof Query query && query.locks().isEmpty() && query.body() instanceof Select select) {
                insertions.merge(query.span().end(), clause(select), String::concat);
            } else if (node instanceof QueryBody.SetOperation operation) {
                for (QueryBody operand : operation.operands()) {
                    if (operand instanceof Select select && !clause(select).isEmpty()) {
                        insertions.merge(select.span().start(), "(", String::concat);
                        insertions.merge(select.span().end(), clause(select) + ")", (outer, inner) -> inner + outer);
                    }
                }
            }
        }
        StringBuilder sql = new StringBuilder(unit.sql());
        insertions.forEach((offset, text) -> sql.insert(offset.intValue(), text));
        return new Unit(unit.source(), sql.toString(), unit.slots(), unit.shown());
    }

    private String clause(Select select) {
        List<String> tables =
                select.from().stream().flatMap(LockingReads::tables).toList();
        if (!Collections.disjoint(tables, locked)) {
            return " " + clause;
        }
        // Even a plain read of gathered rows in a temporary table would begin the snapshot.
        boolean gathered = tables.stream().allMatch(table -> table.startsWith("kerf_"));
        return !tables.isEmpty() && (shares || gathered) ? " LOCK IN SHARE MODE" : "";
    }

    private static Stream<String> tables(From from) {
        if (from instanceof From.Join join) {
            return Stream.concat(tables(join.left()), tables(join.right()));
        }
        return from instanceof From.Table table
                ? Stream.of(table.name().last().name().toLowerCase(Locale.ROOT))
                : Stream.empty();
    }
}
