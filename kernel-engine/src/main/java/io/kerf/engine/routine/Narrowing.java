package io.kerf.engine.routine;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a table that stored code can use, so that only those are copied. A select that equates a column with
 * a parameter needs the rows with the arguments' values, and one that joins to those needs their partners.
 */
public final class Narrowing {
    /** A condition on a table in one run. */
    @FunctionalInterface
    public interface Filter {
        /** Null for all rows. */
        @Nullable
        String sql(Execution execution, Gathered gathered) throws SQLException;
    }

    /** The values that a column of the calling query has in this run; null if they are not known. */
    @FunctionalInterface
    public interface Gathered {
        @Nullable
        List<String> of(BoundColumn column);
    }

    /** The values of a parameter in one run, as SQL; false if they are not known. */
    @FunctionalInterface
    private interface Values {
        boolean addTo(Set<String> values, Execution execution, Gathered gathered) throws SQLException;
    }

    private static final int MOST_KEYS = 50_000;
    static final Filter ALL = (execution, gathered) -> null;
    private static final Pattern INTEGER = Pattern.compile("[0-9]{1,18}");
    private static final Pattern UUID = Pattern.compile("[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}");

    private final Reach reach;
    private final Bound bound;
    private final Map<CallSites.Site, List<Body>> sites;

    Narrowing(Reach reach, Bound bound, Map<CallSites.Site, List<Body>> sites) {
        this.reach = reach;
        this.bound = bound;
        this.sites = sites;
    }

    static String sql(Scan table, Dialect dialect) {
        return dialect.quote(table.schemaName(), table.table());
    }

    /** {@code same} are the ways in which the code names one table. */
    Filter of(List<Reach.Table> same) throws SQLException {
        List<Filter> uses = new ArrayList<>();
        for (Body body : reach.bodies) {
            for (Map.Entry<Body.Mention, Reach.Table> use :
                    reach.mentions.getOrDefault(body, Map.of()).entrySet()) {
                Body.Mention mention = use.getKey();
                if (same.contains(use.getValue()) && mention.use() != Body.Use.TYPE) {
                    uses.add(
                            mention.from() < 0
                                    ? ALL
                                    : of(body, new Equalities(reach, body, mention.from()), mention, new HashSet<>()));
                }
            }
        }
        return (execution, gathered) -> {
            Set<String> conditions = new LinkedHashSet<>();
            for (Filter use : uses) {
                String condition = use.sql(execution, gathered);
                if (condition == null) {
                    return null;
                }
                conditions.add(condition);
            }
            return conditions.isEmpty() ? "1 = 0" : String.join(" OR ", conditions);
        };
    }

    private Filter of(Body body, Equalities select, Body.Mention table, Set<Body.Mention> seen) {
        seen.add(table);
        Dialect dialect = bound.dialect();
        for (Equalities.Given given : select.given) {
            Values values = given.column().mention().equals(table)
                    ? values(body, given.parameter(), given.column().schema(), new HashSet<>())
                    : null;
            if (values != null) {
                String column = dialect.quote(given.column().schema().name());
                return (execution, gathered) -> {
                    Set<String> keys = new LinkedHashSet<>();
                    return !values.addTo(keys, execution, gathered) || keys.size() > MOST_KEYS
                            ? null
                            : keys.isEmpty() ? "1 = 0" : column + " IN (" + String.join(", ", keys) + ")";
                };
            }
        }
        for (Equalities.Joined joined : select.joined) {
            Equalities.Column other = joined.other();
            Filter partners = joined.column().mention().equals(table)
                            && !seen.contains(other.mention())
                            && isSteady(other.table())
                    ? of(body, select, other.mention(), seen)
                    : ALL;
            if (partners != ALL) {
                String start = "%s IN (SELECT %s FROM %s WHERE "
                        .formatted(
                                dialect.quote(joined.column().schema().name()),
                                dialect.quote(other.schema().name()),
                                sql(other.table(), dialect));
                return (execution, gathered) -> {
                    String condition = partners.sql(execution, gathered);
                    return condition == null ? null : start + condition + ")";
                };
            }
        }
        return ALL;
    }

    /** Null unless every call gives the parameter a value that Kerf can tell, and that arrives unchanged. */
    private @Nullable Values values(Body body, int parameter, ColumnSchema compared, Set<Body> callers) {
        String type = body.definition.parameters().get(parameter).type();
        if (!fits(type, compared) || !callers.add(body)) {
            return null;
        }
        List<@Nullable Values> all = new ArrayList<>();
        sites.forEach((site, bodies) -> {
            if (bodies.contains(body)) {
                all.add(isPositional(site, parameter) ? values(site.arguments().get(parameter), type, compared) : null);
            }
        });
        reach.calls.forEach((caller, calls) -> calls.forEach((call, callees) -> {
            if (callees.contains(body)) {
                int passed = Equalities.passed(caller, call, parameter);
                boolean same = passed >= 0
                        && caller.definition.parameters().get(passed).type().equals(type);
                all.add(same ? values(caller, passed, compared, new HashSet<>(callers)) : null);
            }
        }));
        List<Values> known = all.stream().filter(Objects::nonNull).toList();
        if (known.size() < all.size()) {
            return null;
        }
        return (values, execution, gathered) -> {
            for (Values some : known) {
                if (!some.addTo(values, execution, gathered)) {
                    return false;
                }
            }
            return true;
        };
    }

    /** Whether the call has an argument there, and it is not given by name. */
    private boolean isPositional(CallSites.Site site, int position) {
        List<Expr> arguments = site.arguments();
        if (position >= arguments.size()) {
            return false;
        }
        int from = (position == 0
                        ? site.name().span()
                        : arguments.get(position - 1).span())
                .end();
        String before = bound.lexed()
                .sql()
                .substring(from, arguments.get(position).span().start());
        return !before.contains("=>") && !before.contains(":=");
    }

    /** Whether the code will find the rows that it has now. A write may reach any table of its source, by a trigger. */
    private boolean isSteady(Scan table) {
        return !table.mayBeView() && (reach.written().isEmpty() || table.keyed() != null);
    }

    private boolean fits(String type, ColumnSchema column) {
        return column.family() == TypeFamily.INTEGER
                ? type.matches("int|integer|bigint")
                : bound.dialect() == Dialect.POSTGRESQL
                        && (type.equals("uuid")
                                ? column.type().equals(type)
                                : type.matches("text|character varying") && isPlainText(column));
    }

    private static boolean isPlainText(ColumnSchema column) {
        Collation collation = column.collation();
        return column.type().matches("text|character varying.*") && collation != null && collation.exact();
    }

    private @Nullable Values values(Expr argument, String type, ColumnSchema compared) {
        Syntax syntax = bound.lexed().syntax();
        boolean number = compared.family() == TypeFamily.INTEGER;
        // Under a lax SQL mode, MySQL clips a number that is out of range.
        Function<String, @Nullable String> literal = value -> number
                ? INTEGER.matcher(value).matches()
                                && (type.equals("bigint") || Long.parseLong(value) <= Integer.MAX_VALUE)
                        ? value
                        : null
                // A padded text loses its blanks on the way.
                : (type.equals("uuid") ? !UUID.matcher(value).matches() : value.endsWith(" "))
                        ? null
                        : syntax.literal(value);
        if (argument instanceof Expr.Keyword keyword && keyword.word() == Expr.Keyword.Word.NULL) {
            return (values, execution, gathered) -> true;
        }
        if (argument instanceof Expr.Literal || argument instanceof Expr.Parameter) {
            Operand operand = argument instanceof Expr.Literal constant
                    ? slot(constant.slot())
                    : parameter(((Expr.Parameter) argument).index());
            return (values, execution, gathered) -> {
                Object value = operand.value(execution);
                boolean plain =
                        value instanceof String || (number ? value instanceof Number : value instanceof java.util.UUID);
                return plain && add(values, List.of(String.valueOf(value)), literal);
            };
        }
        BoundColumn column = argument instanceof Expr.Column name
                        && bound instanceof Bound.OfQuery query
                        && query.reference(name)
                                .filter(found -> found.item() instanceof From.Table)
                                .isPresent()
                        && bound.all(With.Cte.class).isEmpty()
                        && !mayBeAlias(name)
                ? bound.column(argument).orElse(null)
                : null;
        if (column == null || !fits(type, column.column())) {
            return null;
        }
        return (values, execution, gathered) -> {
            List<String> found = gathered.of(column);
            return found != null && add(values, found, literal);
        };
    }

    /** MySQL's HAVING and ORDER BY may prefer an item of that name. */
    private boolean mayBeAlias(Expr.Column column) {
        return column.table() == null
                && bound.all(Select.Item.class).stream()
                        .anyMatch(item -> item.alias() != null
                                && item.alias()
                                        .name()
                                        .equalsIgnoreCase(column.name().name())
                                && !item.span().contains(column.span()));
    }

    private static Operand slot(int slot) {
        return execution -> execution.literal(slot);
    }

    private static Operand parameter(int index) {
        return execution -> execution.parameter(index);
    }

    private static boolean add(Set<String> values, List<String> found, Function<String, @Nullable String> literal) {
        for (String value : found) {
            String sql = literal.apply(value);
            if (sql == null) {
                return false;
            }
            values.add(sql);
        }
        return true;
    }
}
