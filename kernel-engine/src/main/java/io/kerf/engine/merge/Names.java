package io.kerf.engine.merge;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.bind.ImpliedNames;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells what the ordinals and names in ORDER BY, GROUP BY and HAVING stand for, by the rules of each dialect. */
final class Names {
    /** A column of the result. Its term has the position that it has if the stars are as the catalog says. */
    private record Output(@Nullable String name, Select.Item item, Term term, boolean afterStar) {}

    private final BoundQuery query;
    private final Select select;
    private final Dialect dialect;
    private final List<Output> outputs = new ArrayList<>();
    private final IdentityHashMap<Expr, Output> byExpr = new IdentityHashMap<>();
    private final boolean complete;
    private boolean widthAssumed;
    private @Nullable Boolean hasCtes;

    Names(BoundQuery query, Select select) {
        this.query = query;
        this.select = select;
        dialect = query.dialect();
        Optional<List<BoundQuery.Output>> bound = query.outputs(select);
        complete = bound.isPresent();
        boolean afterStar = false;
        for (Select.Item item : select.items()) {
            if (item.expr() instanceof Expr.Star star) {
                afterStar = true;
                addStar(item, star, bound.orElse(List.of()));
            } else {
                afterStar |= item.expr().expands();
                String name = item.alias() != null && !item.expr().expands()
                        ? item.alias().name()
                        : ImpliedNames.of(item.expr(), dialect);
                outputs.add(new Output(name, item, term(item.expr(), outputs.size() + 1), afterStar));
                byExpr.put(item.expr(), outputs.get(outputs.size() - 1));
            }
        }
    }

    private void addStar(Select.Item item, Expr.Star star, List<BoundQuery.Output> bound) {
        List<BoundQuery.Output> columns = bound.stream()
                .filter(output -> output.item().span().equals(item.span()))
                .toList();
        for (BoundQuery.Output column : columns) {
            String name = column.name();
            SqlText sql = null;
            if (name != null
                    && columns.stream()
                                    .filter(other -> matches(other.name(), name))
                                    .count()
                            == 1
                    && (star.table() != null || !isInvisible(name))) {
                SqlText table = star.table() == null
                        ? SqlText.EMPTY
                        : SqlText.EMPTY.copy(star.table().span()).text(".");
                sql = table.text(dialect.quote(name));
            }
            outputs.add(new Output(name, item, new Term(star, sql, column.column(), outputs.size() + 1), true));
        }
    }

    /** Whether a table has a column of this name that no star shows, but that the bare name may mean. */
    private boolean isInvisible(String name) {
        return query.tables().stream()
                .flatMap(table -> table.schema().flatMap(schema -> schema.column(name)).stream())
                .anyMatch(column -> !column.visible());
    }

    /** An expression as a select list would read it. */
    Term term(Expr expr) {
        return term(expr, 0);
    }

    private Term term(Expr expr, int position) {
        return new Term(
                expr, SqlText.EMPTY.copy(expr.span()), query.column(expr).orElse(null), position);
    }

    /** Every column of the result, in its place. */
    List<Term> all(String construct) throws Declined {
        if (!complete) {
            throw new Declined(construct + " with a star", "the columns of the star are not known");
        }
        widthAssumed |= outputs.stream().anyMatch(Output::afterStar);
        return outputs.stream().map(Output::term).toList();
    }

    /** Every column of the result as the catalog has it; empty if that does not know a star. */
    Optional<List<Term>> known() {
        return complete ? Optional.of(outputs.stream().map(Output::term).toList()) : Optional.empty();
    }

    /** How many columns the result must have for the positions given out to be right; 0 if they always are. */
    int assumedWidth() {
        return widthAssumed ? outputs.size() : 0;
    }

    /** A table may gain a column at any time, so a value after a star is selected again, not found by counting. */
    private Term use(Output output) {
        return output.afterStar() && !widthAssumed ? output.term().unplaced() : output.term();
    }

    Term sortKey(Expr key) throws SQLException {
        if (key instanceof Expr.Column column) {
            Optional<Output> output = column.table() == null ? named(column, "ORDER BY") : Optional.empty();
            checkH2SortName(column, output);
            if (output.isPresent()) {
                return use(output.get());
            }
        }
        return key instanceof Expr.Literal literal ? ordinal(literal, "ORDER BY") : expression(key, "ORDER BY");
    }

    /** H2 takes the first item that has the name as its alias or its column, and overlooks a qualifier. */
    private void checkH2SortName(Expr.Column key, Optional<Output> chosen) throws Declined {
        if (dialect != Dialect.H2) {
            return;
        }
        String name = key.name().name();
        Term meant = chosen.map(Output::term).orElseGet(() -> term(key));
        for (Output output : outputs) {
            boolean rival = key.table() != null
                    ? output.item().alias() != null && matches(output.name(), name)
                    : output.item().expr() instanceof Expr.Column column
                            && matches(column.name().name(), name);
            if (rival && !same(output.term(), meant)) {
                throw ambiguous("ORDER BY", name);
            }
        }
    }

    Term groupKey(Expr key) throws SQLException {
        if (key instanceof Expr.Literal literal && dialect != Dialect.H2) {
            return ordinal(literal, "GROUP BY");
        }
        if (key instanceof Expr.Column column && column.table() == null) {
            boolean input = query.column(column).isPresent();
            Optional<Output> output = input && dialect != Dialect.H2 ? Optional.empty() : named(column, "GROUP BY");
            if (output.isPresent() && !same(output.get().term(), term(column))) {
                // A column of FROM comes before an alias, except in H2, and a derived table may have one of this name.
                if (input || !knowsAllInputs()) {
                    throw ambiguous("GROUP BY", column.name().name());
                }
                return use(output.get());
            }
        }
        return expression(key, "GROUP BY");
    }

    /** The item that a name outside the aggregates of HAVING stands for; empty if it is a column of FROM. */
    Optional<Term> havingAlias(Expr.Column column, List<Term> groupKeys) throws Declined {
        if (dialect == Dialect.POSTGRESQL) {
            return Optional.empty();
        }
        String name = column.name().name();
        Optional<Output> output = column.table() == null ? named(column, "HAVING") : Optional.empty();
        if (output.isEmpty() || same(output.get().term(), term(column))) {
            if (dialect == Dialect.MYSQL && groupKeys.stream().noneMatch(key -> same(key, term(column)))) {
                throw new Declined("HAVING on " + name, "it is neither a key of GROUP BY nor an alias");
            }
            return Optional.empty();
        }
        boolean rival = dialect == Dialect.H2
                ? query.column(column).isPresent() || !knowsAllInputs()
                : groupKeys.stream()
                        .anyMatch(key -> key.expr() instanceof Expr.Column grouped
                                && matches(grouped.name().name(), name)
                                && !same(key, output.get().term()));
        if (rival) {
            throw ambiguous("HAVING", name);
        }
        return Optional.of(use(output.get()));
    }

    private Term ordinal(Expr.Literal literal, String clause) throws Declined {
        if (literal.kind() == Expr.Literal.Kind.INTEGER
                && query.constant(literal) instanceof Integer position
                && position >= 1
                && position <= outputs.size()) {
            Output output = outputs.get(position - 1);
            if (complete || !output.afterStar()) {
                widthAssumed |= output.afterStar();
                return output.term();
            }
        }
        throw new Declined(clause + " a constant", "it is not the position of a known column");
    }

    /** A key that is neither an ordinal nor an alias. */
    private Term expression(Expr key, String clause) throws Declined {
        Term term = selected(key, clause);
        // A driver may turn a parameter into an ordinal, and H2 reads -1 as one.
        if (key.mayBePosition()
                || (term.isConstant() && !(key instanceof Expr.Keyword && dialect != Dialect.POSTGRESQL))) {
            throw new Declined(clause + " a constant or a parameter", "the database may read it as a position");
        }
        return term;
    }

    /** An expression of a later clause, in its place in the select list if it has one. */
    Term selected(Expr expr, String clause) throws Declined {
        checkNoAlias(expr, clause);
        Term term = term(expr);
        return Optional.ofNullable(byExpr.get(expr))
                .or(() -> outputs.stream()
                        .filter(output -> same(output.term(), term))
                        .findFirst())
                .map(output -> term(expr, use(output).position()))
                .orElse(term);
    }

    /** Within an expression a column of FROM comes first. An alias would mean nothing in the select list. */
    private void checkNoAlias(Expr expr, String clause) throws Declined {
        for (Node node : dialect == Dialect.POSTGRESQL ? List.<Node>of() : expr.descendants()) {
            if (node instanceof Expr.Column column
                    && column.table() == null
                    && query.column(column).isEmpty()
                    && outputs.stream()
                            .anyMatch(output -> output.item().alias() != null
                                    && matches(output.name(), column.name().name()))) {
                throw new Declined(
                        clause + " with the alias " + column.name().name() + " inside an expression",
                        "the shards cannot select that; repeat the aliased expression instead");
            }
        }
    }

    private Optional<Output> named(Expr.Column key, String clause) throws Declined {
        String name = key.name().name();
        Output found = null;
        for (Output output : outputs) {
            if (matches(output.name(), name)) {
                if (found != null && !same(found.term(), output.term())) {
                    throw ambiguous(clause, name);
                }
                found = found == null ? output : found;
            } else if (output.name() == null && ImpliedNames.mayBe(output.item().expr(), name, query)) {
                throw ambiguous(clause, name);
            }
        }
        return Optional.ofNullable(found);
    }

    private static Declined ambiguous(String clause, String name) {
        return new Declined(clause + " " + name, "the name may stand for more than one value; use a distinct alias");
    }

    private boolean matches(@Nullable String name, String wanted) {
        return dialect == Dialect.POSTGRESQL ? wanted.equals(name) : wanted.equalsIgnoreCase(name);
    }

    /** Whether the binder resolves every column of FROM: each is a table's. */
    private boolean knowsAllInputs() {
        return select.from().stream()
                .flatMap(from -> from.descendants().stream())
                .filter(node -> node instanceof From && !(node instanceof From.Join))
                .allMatch(node -> node instanceof From.Table table
                        && query.tables().stream()
                                .anyMatch(scan -> scan.name().equals(table.name())
                                        && scan.schema().isPresent()));
    }

    private boolean hasCtes() {
        if (hasCtes == null) {
            hasCtes = query.syntax().descendants().stream().anyMatch(With.class::isInstance);
        }
        return hasCtes;
    }

    /** Finds a term that is no column of a star among many, without comparing it with each. */
    Node key(Term term) {
        return ((Bound) query).representative(term.expr());
    }

    /** Whether two terms surely have the same value. */
    boolean same(Term one, Term other) {
        if (one.position() != 0 && one.position() == other.position()) {
            return true;
        }
        if (!one.fromStar() && !other.fromStar()) {
            return query.same(one.expr(), other.expr());
        }
        // Two mentions of one CTE share their columns.
        return one.column() != null && one.column().equals(other.column()) && !hasCtes();
    }
}
