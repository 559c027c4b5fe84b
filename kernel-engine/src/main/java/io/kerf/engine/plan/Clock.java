package io.kerf.engine.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.source.Source;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes the time of a run, which {@link Now} reads, in the place of NOW() and its kin. */
public final class Clock {
    /** Spells out the column defaults that read the clock. */
    @FunctionalInterface
    public interface Defaults {
        void spell(EditSet edits, Clock clock) throws SQLException;
    }

    private static final String OF_STATEMENT = "STATEMENT_TIMESTAMP";

    private final Bound bound;
    private final Source source;
    private final boolean binds;
    /** Each row of a long INSERT may have a call, and they share a slot. */
    private final Map<String, Operand> operands = new HashMap<>();

    /** With {@code binds} the time is a parameter of a prepared statement, whose text then stays the same. */
    Clock(Bound bound, Source source, boolean binds) {
        this.bound = bound;
        this.source = source;
        // A database does not see that two parameters are equal, as it must to group or to sort distinct rows.
        this.binds = binds
                && bound.lexed().prepared()
                && bound.all(Select.class).stream()
                        .noneMatch(select -> select.groupBy() != null
                                || select.distinct()
                                || !select.distinctOn().isEmpty());
    }

    /** The calls to replace. On one shard, PostgreSQL's time of the statement needs no help. */
    static List<Expr.Call> calls(Bound bound, boolean several) throws SQLException {
        List<Expr.Call> calls = new ArrayList<>();
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (isRead(call, bound) && (several || !call.function().equals(OF_STATEMENT))) {
                calls.add(call);
            }
        }
        return calls;
    }

    /** Whether a call gives the time, and does nothing else. */
    public static boolean isRead(Expr.Call call, Bound bound) throws SQLException {
        return canPin(call, bound)
                && !(call.function().equals("UNIX_TIMESTAMP")
                        && !call.arguments().isEmpty())
                && bound.function(call).dependence() == FunctionTraits.Dependence.CLOCK;
    }

    private static boolean isPlain(Expr.Call call) {
        return call.arguments().size() <= 1 && call.arguments().stream().allMatch(Expr.Literal.class::isInstance);
    }

    void pin(List<Expr.Call> calls, EditSet edits) {
        List<Select.Item> unnamed = bound.all(Select.Item.class).stream()
                .filter(item -> item.alias() == null
                        && calls.stream().anyMatch(call -> item.span().contains(call.span())))
                .toList();
        List<From.Function> tables = bound.all(From.Function.class);
        for (Expr.Call call : calls) {
            String digits = call.arguments().isEmpty()
                    ? ""
                    : bound.text(call.arguments().get(0).span());
            SqlText value = value(call.function(), digits);
            // PostgreSQL labels a column after its function, or after the column of a subquery.
            String label =
                    " AS " + Dialect.POSTGRESQL.quote(call.name().last().name().toLowerCase(Locale.ROOT));
            From.Function table = tables.stream()
                    .filter(from ->
                            from.calls().stream().anyMatch(own -> own.span().equals(call.span())))
                    .findFirst()
                    .orElse(null);
            if (table != null) {
                value = table.alias() == null && table.span().equals(call.span()) ? value.text(label) : value;
            } else if (bound.dialect() == Dialect.POSTGRESQL && !unnamed.isEmpty()) {
                value = SqlText.of("(SELECT ").append(value).text(label + ")");
            }
            edits.replace(call.span(), value);
            for (Select.Item item : bound.dialect() == Dialect.H2 ? unnamed : List.<Select.Item>of()) {
                if (item.span().equals(call.span())) {
                    edits.append(item.span(), SqlText.of(" AS " + Dialect.H2.quote(h2Label(call, digits))));
                }
            }
        }
    }

    private static String h2Label(Expr.Call call, String digits) {
        return switch (call.function()) {
                    case "NOW" -> "LOCALTIMESTAMP";
                    case "CURDATE" -> "CURRENT_DATE";
                    case "CURTIME" -> "LOCALTIME";
                    default -> call.function();
                }
                + (digits.isEmpty() ? "" : "(" + digits + ")");
    }

    /** What stands for a call that {@link #isRead}. {@code digits} is its argument, or empty. */
    public SqlText value(String function, String digits) {
        SqlText cast = SqlText.of("CAST(");
        String as = " AS " + type(function, digits, bound.dialect()) + ")";
        Source asked = source;
        if (bound.dialect() == Dialect.MYSQL) {
            int places = digits.matches("\\d") ? Math.min(Integer.parseInt(digits), 6) : 0;
            return cast.value(operand(
                            function + places,
                            () -> run -> Now.ofMySql((Run) run, asked).text(function, places)))
                    .text(as);
        }
        boolean ofStatement = function.equals(OF_STATEMENT);
        boolean typed = binds;
        Operand instant = operand(ofStatement ? function : "", () -> run -> {
            OffsetDateTime time = ofStatement ? Now.ofStatement((Run) run, asked) : Now.ofTransaction((Run) run, asked);
            // PostgreSQL would parse a parameter that is a text anew for each row.
            return typed ? time : text(time);
        });
        // The database takes the instant to the session's time zone, which may have changed since it was read.
        return cast.text("CAST(")
                .value(instant)
                .text(bound.dialect() == Dialect.H2 ? " AS TIMESTAMP(9) WITH TIME ZONE)" : " AS TIMESTAMPTZ)")
                .text(as);
    }

    private Operand operand(String key, Supplier<Operand> made) {
        return operands.computeIfAbsent(key, absent -> binds ? made.get() : new Template.Inline(made.get()));
    }

    private static String text(OffsetDateTime time) {
        return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
    }

    /** PostgreSQL's now() for stored code. */
    public static String now(Run run, Source source) throws SQLException {
        return text(Now.ofTransaction(run, source));
    }

    /** Whether a call that depends on the clock can be given one value on all shards. */
    public static boolean canPin(Expr.Call call, Bound bound) {
        return isPlain(call) && type(call.function(), "", bound.dialect()) != null;
    }

    private static @Nullable String type(String function, String argument, Dialect dialect) {
        String digits = argument.isEmpty() ? "" : "(" + argument + ")";
        if (dialect == Dialect.MYSQL) {
            return switch (function) {
                case "NOW", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP", "UTC_TIMESTAMP" -> "DATETIME" + digits;
                case "CURDATE", "CURRENT_DATE", "UTC_DATE" -> "DATE";
                case "CURTIME", "CURRENT_TIME", "UTC_TIME" -> "TIME" + digits;
                case "UNIX_TIMESTAMP" -> "SIGNED";
                default -> null;
            };
        }
        return switch (function) {
            case "NOW" -> dialect == Dialect.H2 ? "TIMESTAMP" + digits : "TIMESTAMP WITH TIME ZONE";
            case "CURRENT_TIMESTAMP", "TRANSACTION_TIMESTAMP", OF_STATEMENT -> "TIMESTAMP" + digits + " WITH TIME ZONE";
            case "LOCALTIMESTAMP" -> "TIMESTAMP" + digits;
            case "CURRENT_DATE", "CURDATE" -> "DATE";
            case "CURRENT_TIME" -> "TIME" + digits + " WITH TIME ZONE";
            case "LOCALTIME", "CURTIME" -> "TIME" + digits;
            default -> null;
        };
    }
}
