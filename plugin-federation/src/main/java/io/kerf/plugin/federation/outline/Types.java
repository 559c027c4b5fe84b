package io.kerf.plugin.federation.outline;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.value.Carrier;
import io.kerf.plugin.federation.run.Wire;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** Tells how an expression compares with a literal, for the few forms where that is plain. */
public final class Types {

    private static final Set<String> ARITHMETIC = Set.of("+", "-", "*", "/", "%", "DIV", "MOD");
    private static final Set<String> OF_NUMBERS =
            Set.of("ABS", "MOD", "ROUND", "FLOOR", "CEIL", "CEILING", "COALESCE", "IFNULL", "GREATEST", "LEAST");
    private static final Set<String> OF_TEXTS =
            Set.of("LOWER", "UPPER", "TRIM", "LEFT", "RIGHT", "SUBSTRING", "SUBSTR", "CONCAT", "REPLACE");

    private Types() {}

    public static Optional<ColumnSchema> of(Outline outline, Expr expr) {
        if (isNumber(outline, expr)) {
            return Optional.of(Wire.column("", TypeFamily.DECIMAL, "numeric", null));
        }
        if ((expr instanceof Expr.Cast cast && cast.type().name().equals("DATE"))
                || (expr instanceof Expr.Call call && isBuiltIn(outline, call, Set.of("DATE")))) {
            return Optional.of(Wire.column("", TypeFamily.DATE, "date", null));
        }
        if (isSpelledKey(outline, expr)) {
            return Optional.of(Wire.column("", TypeFamily.TEXT, "text", null));
        }
        return text(outline, expr);
    }

    /** PostgreSQL's {@code id::text}, which has no collation of its own. */
    private static boolean isSpelledKey(Outline outline, Expr expr) {
        return outline.dialect == Dialect.POSTGRESQL
                && expr instanceof Expr.Cast cast
                && cast.type().name().matches("TEXT|VARCHAR|CHARACTER VARYING")
                && outline.query
                        .column(cast.value())
                        .map(found -> found.column().family())
                        .filter(family -> family == TypeFamily.INTEGER || family == TypeFamily.UUID)
                        .isPresent();
    }

    private static boolean isNumber(Outline outline, Expr expr) {
        if (expr instanceof Expr.Operation operation) {
            return ARITHMETIC.contains(operation.operator())
                    && operation.operands().stream()
                            .allMatch(operand -> operand instanceof Expr.Parameter || isNumber(outline, operand));
        }
        if (expr instanceof Expr.Call call) {
            return isBuiltIn(outline, call, OF_NUMBERS)
                    && call.arguments().stream().allMatch(each -> isNumber(outline, each));
        }
        if (expr instanceof Expr.Literal literal) {
            return literal.kind() == Expr.Literal.Kind.INTEGER || literal.kind() == Expr.Literal.Kind.DECIMAL;
        }
        return outline.query
                .column(expr)
                .filter(found -> found.column().family().isNumber())
                .isPresent();
    }

    /** The column whose collation a function of one text and of constants has. */
    private static Optional<ColumnSchema> text(Outline outline, Expr expr) {
        if (expr instanceof Expr.Call call && isBuiltIn(outline, call, OF_TEXTS)) {
            List<Expr> varying = call.arguments().stream()
                    .filter(argument ->
                            !(argument instanceof Expr.Literal literal) || literal.kind() == Expr.Literal.Kind.OTHER)
                    .toList();
            return varying.size() == 1 ? text(outline, varying.get(0)) : Optional.empty();
        }
        // Elsewhere than in MySQL, a function drops the padding of a CHAR, and the rules of a caseless type.
        return outline.query
                .column(expr)
                .map(BoundColumn::column)
                .filter(column -> column.family() == TypeFamily.TEXT
                        && column.collation() != null
                        && (outline.dialect == Dialect.MYSQL
                                || column.collation().exact()));
    }

    /** Whether one compares with a literal of the other's value as it does with the other. */
    public static boolean alike(ColumnSchema one, ColumnSchema other, Dialect dialect) {
        if (one.family().isExactNumber()) {
            return other.family().isExactNumber();
        }
        return one.family() == other.family()
                && switch (one.family()) {
                    case TEXT -> Objects.equals(one.collation(), other.collation());
                    case DATE, DATETIME, UUID, BINARY -> true;
                    case INSTANT -> dialect != Dialect.MYSQL;
                    default -> false;
                };
    }

    /** Whether the target equals a literal of the source's value wherever it equals the source, though their types differ. */
    public static boolean findsEquals(ColumnSchema target, ColumnSchema source, Dialect dialect) {
        Collation own = target.collation();
        Collation other = source.collation();
        if (source.family() != TypeFamily.TEXT || other == null || dialect == Dialect.H2) {
            return false;
        }
        if (dialect == Dialect.POSTGRESQL) {
            return target.family() == TypeFamily.TEXT && (own == null || own.exact()) && other.exact();
        }
        if (target.family() != TypeFamily.TEXT || own == null) {
            return target.family() == TypeFamily.INTEGER;
        }
        // The wider character set decides, and within one a binary collation.
        boolean binary = other.name().endsWith("_bin");
        return Collation.charsetOf(own.name()).equals("utf8mb4")
                && switch (Collation.charsetOf(other.name())) {
                    case "utf8mb4" ->
                        own.name().endsWith("_bin") ? !binary : binary && (own.padded() || !other.padded());
                    case "utf8mb3", "utf8", "latin1" -> !binary;
                    default -> false;
                };
    }

    public static boolean isBuiltIn(Outline outline, Expr.Call call, Set<String> names) {
        return call.name().parts().size() == 1
                && call.over() == null
                && names.contains(call.function())
                && !outline.traits(call).stored();
    }

    /** Whether it is NULL wherever all its columns are, as on the side of an outer join that found no row. */
    public static boolean isStrict(Outline outline, Expr expr) {
        if (expr instanceof Expr.Operation operation) {
            return ARITHMETIC.contains(operation.operator())
                    && operation.operands().stream().anyMatch(each -> isStrict(outline, each));
        }
        if (expr instanceof Expr.Call call) {
            return isBuiltIn(outline, call, Set.of("ABS", "MOD", "LOWER", "UPPER", "DATE"))
                    && call.arguments().stream().anyMatch(each -> isStrict(outline, each));
        }
        return expr instanceof Expr.Cast cast ? isStrict(outline, cast.value()) : expr instanceof Expr.Column;
    }

    public static boolean divides(Node node) {
        return Nodes.within(node, Expr.Operation.class).stream()
                .anyMatch(operation -> operation.operator().equals("/"));
    }

    /** Whether MySQL may hold more digits of it than it shows. */
    public static boolean isRounded(Node node) {
        return divides(node)
                || Nodes.within(node, Expr.Call.class).stream()
                        .anyMatch(call -> call.function().equals("AVG"));
    }

    /** PostgreSQL does not tell the collation of a computed column. */
    public static boolean hasPlainCollation(Outline outline, Node node) {
        return outline.dialect != Dialect.POSTGRESQL
                || (Nodes.within(node, Expr.Collate.class).isEmpty()
                        && Nodes.within(node, Expr.Cast.class).stream()
                                .noneMatch(cast -> cast.type().name().equals("NAME"))
                        && Nodes.within(node, Expr.Column.class).stream()
                                .flatMap(column -> outline.query.column(column).stream())
                                .allMatch(found -> Carrier.of(outline.dialect, found.column())
                                        .collate()
                                        .isEmpty()));
    }
}
