package io.kerf.engine.plan.write;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.restate.Strictness;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parts of a write, whichever kind of statement it is. */
final class Clauses {

    private Clauses() {}

    /** Those of an UPDATE or a DELETE, written or not. */
    static List<From> tables(Dml dml) {
        return dml instanceof Dml.Update update
                ? Stream.concat(update.tables().stream(), update.from().stream())
                        .toList()
                : ((Dml.Delete) dml).tables();
    }

    static List<SortKey> orderBy(Dml dml) {
        return dml instanceof Dml.Update update ? update.orderBy() : ((Dml.Delete) dml).orderBy();
    }

    static @Nullable Limit limit(Dml dml) {
        return dml instanceof Dml.Update update
                ? update.limit()
                : dml instanceof Dml.Delete delete ? delete.limit() : null;
    }

    static @Nullable Expr where(Dml dml) {
        return dml instanceof Dml.Update update ? update.where() : ((Dml.Delete) dml).where();
    }

    /** The WITH clause and a blank, or nothing. */
    static SqlText with(Dml dml) {
        With with = dml.with();
        return with == null ? SqlText.EMPTY : SqlText.EMPTY.copy(with.span()).text(" ");
    }

    /** Where its verb is looked for. */
    static int afterWith(Dml dml) {
        With with = dml.with();
        return with == null ? dml.span().start() : with.span().end();
    }

    /** The text of these, with commas between. */
    static SqlText list(List<? extends Node> nodes) {
        return SqlText.join(
                ", ",
                nodes.stream().map(node -> SqlText.EMPTY.copy(node.span())).toList());
    }

    /** What an UPDATE or an upsert assigns. */
    static List<Dml.Assignment> assignments(Dml dml) {
        Dml.Upsert upsert = dml instanceof Dml.Insert insert ? insert.upsert() : null;
        return dml instanceof Dml.Update update ? update.set() : upsert == null ? List.of() : upsert.assignments();
    }

    /** The assignments that may be to this column. */
    static List<Dml.Assignment> assignments(Bound bound, Dml dml, Scan table, String column) {
        return assignments(dml).stream()
                .filter(assignment -> assignment.columns().stream()
                        .anyMatch(target -> target.name().name().equalsIgnoreCase(column)
                                && bound.column(target)
                                        .map(found -> found.table() == table)
                                        .orElse(true)))
                .toList();
    }

    static boolean ignores(Bound bound, Dml dml) {
        return dml instanceof Dml.Insert insert
                ? insert.ignore()
                : bound.dialect() == Dialect.MYSQL
                        && Pattern.compile("(?i)\\bIGNORE\\b")
                                .matcher(bound.text(new Span(
                                        afterWith(dml),
                                        tables(dml).get(0).span().start())))
                                .find();
    }

    static Strictness strictness(Bound bound, Dml dml) throws SQLException {
        if (bound.dialect() != Dialect.MYSQL || dml instanceof Dml.Delete || ignores(bound, dml)) {
            return Strictness.NONE;
        }
        boolean doubtful = !bound.all(Limit.class).isEmpty();
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            doubtful |= bound.function(call).stored();
        }
        return doubtful ? Strictness.DOUBTFUL : Strictness.EXACT;
    }
}
