package io.kerf.engine.plan.block;

import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** MySQL's errors and warnings: which handler takes one, and what SIGNAL makes. */
final class MySqlConditions {
    static final String NOT_FOUND = "NOT FOUND";
    static final String WARNING = "SQLWARNING";
    static final String EXCEPTION = "SQLEXCEPTION";

    /** Before a condition that is an SQLSTATE, where any other is a class or the number of an error. */
    static final String STATE = "SQLSTATE ";

    static final int NO_DATA = 1329;
    static final String NO_DATA_TEXT = "No data - zero rows fetched, selected, or processed";

    /** The handlers of one block, and those around it. */
    record Watch(Block.Guarded block, @Nullable Watch outer) {}

    record Catch(Block.Handler handler, Watch owner, SQLException condition) {}

    private MySqlConditions() {}

    /** The driver tells neither a warning's level nor its state. These are of rows, and SQLWARNING takes them all. */
    private static @Nullable String state(SQLException condition) {
        return !(condition instanceof SQLWarning)
                ? String.valueOf(condition.getSQLState())
                : switch (condition.getErrorCode()) {
                    case 1265 -> "01000";
                    case NO_DATA -> "02000";
                    case 1264 -> "22003";
                    case 1365 -> "22012";
                    case 1048, 1062, 1451, 1452, 4025 -> "23000";
                    default -> null;
                };
    }

    /** The closest handler of the innermost block that has one. */
    static @Nullable Catch handler(SQLException condition, @Nullable Watch watch) throws SQLException {
        String state = state(condition);
        boolean warning = condition instanceof SQLWarning;
        List<String> patterns = state == null
                ? List.of("" + condition.getErrorCode(), WARNING + "|" + STATE + "(?!02|45).*")
                : List.of(
                        "" + condition.getErrorCode(),
                        STATE + state,
                        state.startsWith("02") ? NOT_FOUND : warning || state.startsWith("01") ? WARNING : EXCEPTION,
                        warning ? WARNING : "");
        for (Watch each = watch; each != null; each = each.outer()) {
            for (String pattern : patterns) {
                for (Block.Handler handler : each.block().handlers()) {
                    if (handler.conditions().stream().anyMatch(given -> given.matches(pattern))) {
                        if (state == null && pattern.startsWith(WARNING)) {
                            throw mayCatch(condition);
                        }
                        return new Catch(handler, each, condition);
                    }
                }
            }
        }
        return null;
    }

    /** An item of GET DIAGNOSTICS. {@code first} is a chain of warnings, or an error with those that came before it. */
    static Value item(Block.Diagnose asked, @Nullable SQLException first, Variables variables) throws SQLException {
        List<Throwable> chains = new ArrayList<>();
        if (first != null) {
            Stream.of(first.getSuppressed())
                    .filter(SQLWarning.class::isInstance)
                    .limit(1)
                    .forEach(chains::add);
            chains.add(first);
        }
        List<SQLException> all = chains.stream()
                .flatMap(chain -> Stream.iterate(
                        (SQLException) chain,
                        Objects::nonNull,
                        each -> each instanceof SQLWarning warning ? warning.getNextWarning() : null))
                .toList();
        if (asked.condition() == null) {
            return asked.item().equals("NUMBER")
                    ? new Value("" + all.size(), "SIGNED")
                    : variables.get(Variable.ROW_COUNT);
        }
        long number = Long.parseLong(
                Objects.requireNonNullElse(variables.get(asked.condition()).text(), "0"));
        if (number < 1 || number > all.size()) {
            throw Obstacle.met(
                    "GET DIAGNOSTICS of a condition that is not there. A statement with a table clears them");
        }
        SQLException condition = all.get((int) number - 1);
        if (asked.item().equals("MYSQL_ERRNO")) {
            return new Value("" + condition.getErrorCode(), "SIGNED");
        }
        String text = asked.item().equals("MESSAGE_TEXT") ? message(condition) : state(condition);
        if (text == null) {
            throw Obstacle.met("GET DIAGNOSTICS of a warning's state, which the driver hides");
        }
        return new Value(text, "CHAR CHARACTER SET utf8mb3");
    }

    /** Without what either driver puts before it. */
    private static String message(SQLException condition) {
        return String.valueOf(condition.getMessage()).replaceFirst("^(\\(conn=\\d+\\)|Data truncation:) ", "");
    }

    static SQLException mayCatch(SQLException warning) {
        return Obstacle.met("a warning that a handler may catch: " + warning.getMessage());
    }

    /** {@code caught} is what the innermost handler is handling. A warning stays one, unless it gets another state. */
    static SQLException signal(Block.Signal signal, @Nullable SQLException caught, Variables variables)
            throws SQLException {
        SQLException old = signal.again() ? caught : null;
        if (signal.again() && old == null) {
            return new SQLException("RESIGNAL when handler not active", "0K000", 1645);
        }
        SQLException same = signal.state() == null ? old : null;
        String state = String.valueOf(same != null ? state(same) : signal.state());
        boolean missing = state.startsWith("02");
        String number = signal.number() != null
                ? variables.get(signal.number()).text()
                : Integer.toString(same != null ? same.getErrorCode() : missing ? 1643 : 1644);
        String message = signal.message() != null
                ? variables.get(signal.message()).text()
                : old != null
                        ? old.getMessage()
                        : "Unhandled user-defined " + (missing ? "not found" : "exception") + " condition";
        if (message == null || number == null || !number.matches("[1-9]\\d{0,4}") || Integer.parseInt(number) > 65534) {
            return new SQLSyntaxErrorException("An item of SIGNAL can't be set to this value", "42000", 1231);
        }
        int code = Integer.parseInt(number);
        return same instanceof SQLWarning
                ? new SQLWarning(message, null, code)
                : state.startsWith("23")
                        ? new SQLIntegrityConstraintViolationException(message, state, code, old)
                        : new SQLException(message, state, code, old);
    }
}
