package io.kerf.engine.merge;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Infers the kind of an expression from the schema. What it does not know for sure is {@link Kind#UNKNOWN}. */
final class Typing {
    private static final Set<String> ARITHMETIC = Set.of("+", "-", "*", "/", "%", "DIV", "MOD");
    private static final Set<String> BITWISE = Set.of("&", "|", "<<", ">>", "^", "#", "~");
    private static final Pattern PREDICATE =
            Pattern.compile("NOT|EXISTS|XOR|IS .*|ISNULL|NOTNULL|(NOT )?(I?LIKE|REGEXP|RLIKE|SIMILAR TO)");

    private final BoundQuery query;
    private final boolean mySql;

    Typing(BoundQuery query) {
        this.query = query;
        mySql = query.dialect() == Dialect.MYSQL;
    }

    Kind kind(Term term) {
        return term.column() != null ? kind(term.column().column()) : kind(term.expr());
    }

    /** The column whose very type a term has: itself, or the argument of MIN or MAX. */
    Optional<BoundColumn> origin(Term term) {
        return term.expr() instanceof Expr.Call call && Functions.isExtreme(call)
                ? query.column(call.arguments().get(0))
                : Optional.ofNullable(term.column());
    }

    /** Whether MySQL shows every digit of a double. It does once an operand has no fixed number of them, as a text has not. */
    boolean isWholeDouble(Expr expr) {
        String name = expr instanceof Expr.Call call ? Functions.builtIn(call) : expr.operationName();
        boolean computes = name.matches("[-+*/]|SUM|AVG");
        if (computes || name.matches("MIN|MAX")) {
            return expr.children().stream().noneMatch(part -> part instanceof Expr operand && isInterval(operand))
                    && expr.children().stream()
                            .anyMatch(part -> part instanceof Expr operand
                                    && (isWholeDouble(operand)
                                            || (computes
                                                    && operand instanceof Expr.Column
                                                    && kind(operand) == Kind.TEXT)));
        }
        return query.column(expr)
                .filter(found -> found.column().type().equalsIgnoreCase("double"))
                .isPresent();
    }

    private Kind kind(ColumnSchema column) {
        String type = column.type().toLowerCase(Locale.ROOT);
        if (type.contains("large object") && column.family() != TypeFamily.ENUM) {
            return Kind.UNKNOWN;
        }
        return switch (column.family()) {
            case INTEGER, DECIMAL -> Kind.EXACT;
            case FLOAT -> Kind.FLOAT;
            case BOOLEAN -> truth();
            case TEXT -> Kind.TEXT;
            case ENUM -> Kind.ENUM;
            case BINARY -> Kind.BINARY;
            case UUID -> mySql ? Kind.UNKNOWN : Kind.UUID;
            case DATE, DATETIME -> Kind.DATE;
            case TIME -> Kind.TIME;
            case INSTANT -> mySql ? Kind.INSTANT : Kind.DATE;
            case OTHER -> mySql && (type.startsWith("year") || type.startsWith("bit")) ? Kind.ENUM : Kind.UNKNOWN;
        };
    }

    private Kind truth() {
        return mySql ? Kind.EXACT : Kind.BOOLEAN;
    }

    Kind kind(Expr expr) {
        if (expr instanceof Expr.Column) {
            return query.column(expr).map(bound -> kind(bound.column())).orElse(Kind.UNKNOWN);
        }
        if (expr instanceof Expr.Literal literal) {
            return switch (literal.kind()) {
                case INTEGER, DECIMAL -> Kind.EXACT;
                case APPROXIMATE -> Kind.NUMBER;
                case STRING -> Kind.TEXT;
                case OTHER -> Kind.UNKNOWN;
            };
        }
        if (expr instanceof Expr.Parameter) {
            return Kind.PARAMETER;
        }
        if (expr instanceof Expr.Keyword keyword) {
            return keyword.word() == Expr.Keyword.Word.NULL ? Kind.NULL : truth();
        }
        if (expr instanceof Expr.Cast cast) {
            return Functions.cast(cast.type().name(), query.dialect());
        }
        if (expr instanceof Expr.Collate collate) {
            // PostgreSQL also has arrays with a collation.
            return mySql || kind(collate.value()) == Kind.TEXT ? Kind.TEXT : Kind.UNKNOWN;
        }
        if (expr instanceof Expr.Subquery subquery) {
            return scalar(subquery.query());
        }
        if (expr instanceof Expr.Call call) {
            return call(call);
        }
        if (expr instanceof Expr.Operation operation) {
            return operation(operation);
        }
        boolean predicate = expr instanceof Expr.Compare
                || expr instanceof Expr.And
                || expr instanceof Expr.Or
                || expr instanceof Expr.Between
                || expr instanceof Expr.In
                || expr instanceof Expr.InQuery
                || expr instanceof Expr.Quantified;
        return predicate ? truth() : Kind.UNKNOWN;
    }

    private Kind scalar(Query subquery) {
        return subquery.body() instanceof Select select && select.items().size() == 1
                ? choice(List.of(select.items().get(0).expr()))
                : Kind.UNKNOWN;
    }

    private List<Kind> kinds(List<Expr> exprs) {
        return exprs.stream().map(this::kind).toList();
    }

    private Kind operation(Expr.Operation operation) {
        String operator = operation.operator();
        List<Expr> operands = operation.operands();
        if (Cases.is(operation)) {
            return choice(Cases.results(operation));
        }
        if (PREDICATE.matcher(operator).matches()) {
            return truth();
        }
        if (ARITHMETIC.contains(operator)) {
            return operands.stream().anyMatch(Typing::isInterval) ? shifted(operands) : arithmetic(kinds(operands));
        }
        if (BITWISE.contains(operator)) {
            return kinds(operands).stream().allMatch(kind -> kind == Kind.EXACT) ? Kind.NUMBER : Kind.UNKNOWN;
        }
        return switch (operator) {
            case "||" -> text(kinds(operands));
            case "->>", "#>>" -> query.dialect() == Dialect.H2 ? Kind.UNKNOWN : Kind.TEXT;
            case "BINARY" -> Kind.BINARY;
            default -> Kind.UNKNOWN;
        };
    }

    private static boolean isInterval(Expr expr) {
        return (expr instanceof Expr.Operation operation && operation.operator().equals("INTERVAL"))
                || (expr instanceof Expr.Cast cast && cast.type().name().startsWith("INTERVAL"));
    }

    /** A date plus or minus intervals. */
    private Kind shifted(List<Expr> operands) {
        List<Expr> others =
                operands.stream().filter(operand -> !isInterval(operand)).toList();
        return others.size() == 1 ? dated(kind(others.get(0))) : Kind.UNKNOWN;
    }

    private static Kind dated(Kind kind) {
        return kind == Kind.DATE || kind == Kind.INSTANT ? Kind.DATE : Kind.UNKNOWN;
    }

    /** MySQL makes a number of any operand; the others have operators on dates, JSON and much else. */
    private Kind arithmetic(List<Kind> operands) {
        boolean numbers = operands.stream().allMatch(kind -> kind.isNumber() || kind.isOpen())
                && operands.stream().anyMatch(Kind::isNumber);
        if (!numbers) {
            return mySql ? Kind.NUMBER : Kind.UNKNOWN;
        }
        if (operands.contains(Kind.FLOAT)) {
            return Kind.FLOAT;
        }
        return operands.stream().allMatch(kind -> kind == Kind.EXACT || kind == Kind.NULL) ? Kind.EXACT : Kind.NUMBER;
    }

    /** What a function of texts gives, where another of its name takes bytes, arrays or ranges. */
    private Kind text(List<Kind> arguments) {
        boolean texts =
                arguments.contains(Kind.TEXT) && !arguments.contains(Kind.BINARY) && !arguments.contains(Kind.UNKNOWN);
        return texts || mySql ? Kind.TEXT : Kind.UNKNOWN;
    }

    /** The type of a value that is one of several. */
    private Kind choice(List<Expr> options) {
        List<Kind> all = new ArrayList<>();
        for (Expr option : options) {
            Kind kind = kind(option);
            // PostgreSQL reads a quoted literal as whatever type the others have.
            boolean untyped =
                    query.dialect() == Dialect.POSTGRESQL && option instanceof Expr.Literal && kind == Kind.TEXT;
            all.add(untyped ? Kind.NULL : mySql && isEnum(option) ? Kind.TEXT : kind);
        }
        Set<Kind> typed = all.stream().filter(kind -> !kind.isOpen()).collect(Collectors.toSet());
        if (typed.isEmpty()) {
            boolean quoted = options.stream().anyMatch(Expr.Literal.class::isInstance);
            return quoted && !all.contains(Kind.PARAMETER) ? Kind.TEXT : Kind.UNKNOWN;
        }
        if (typed.stream().allMatch(Kind::isNumber)) {
            return arithmetic(all);
        }
        Kind kind = typed.size() == 1 ? typed.iterator().next() : Kind.UNKNOWN;
        // These are compared with the help of their column. Beside a parameter, MySQL's dates may become texts.
        boolean lost = kind == Kind.ENUM
                || kind == Kind.INSTANT
                || (mySql && (kind == Kind.TIME || (kind != Kind.TEXT && all.contains(Kind.PARAMETER))));
        return lost ? Kind.UNKNOWN : kind;
    }

    private boolean isEnum(Expr expr) {
        return query.column(expr)
                .filter(bound -> bound.column().family() == TypeFamily.ENUM)
                .isPresent();
    }

    private Kind call(Expr.Call call) {
        List<Expr> arguments = call.arguments();
        return switch (Functions.result(call, query.dialect())) {
            case EXACT -> Kind.EXACT;
            case NUMBER -> Kind.NUMBER;
            case TRUTH -> truth();
            case TEXT -> Kind.TEXT;
            case DATE -> Kind.DATE;
            case ARITHMETIC -> arithmetic(kinds(arguments));
            case TEXT_OF_TEXT -> text(kinds(arguments));
            case DATE_OF_DATE ->
                kinds(arguments).stream().anyMatch(kind -> dated(kind) == Kind.DATE) ? Kind.DATE : Kind.UNKNOWN;
            case ANY_ARGUMENT -> choice(arguments);
            case LATER_ARGUMENT -> choice(arguments.stream().skip(1).toList());
            case FIRST_ARGUMENT -> choice(arguments.stream().limit(1).toList());
            // MySQL finds the least ENUM by its text, but may sort that by its position.
            case EXTREME ->
                arguments.size() != 1 || (mySql && isEnum(arguments.get(0))) ? Kind.UNKNOWN : kind(arguments.get(0));
            case UNKNOWN -> Kind.UNKNOWN;
        };
    }
}
