package io.kerf.proxy.postgres.wire;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.proxy.postgres.dates.StyleScreen;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLWarning;
import org.postgresql.util.ServerErrorMessage;

/** An error or a notice, as the fields of its message. */
public final class ServerError extends SQLException {
    public static final char SEVERITY = 'S';
    public static final char MESSAGE = 'M';
    public static final char HINT = 'H';
    public static final char POSITION = 'P';
    public static final char CONTEXT = 'W';
    public static final char ROUTINE = 'R';

    private static final long serialVersionUID = 1L;

    /** The states of JDBC that PostgreSQL's clients know by another code. */
    private static final Map<String, String> STATES = Map.of(
            "42S01", "42P07", "42S02", "42P01", "42S22", "42703", "HY008", "57014", "HYT00", "57014", "HY000", "XX000");

    /** Kerf words a duplicate across shards as the driver words a source's. */
    private static final Pattern DUPLICATE =
            Pattern.compile("(?s)ERROR: (duplicate key [^\"]++\"(.*?)\")\n  Detail: (.*)");

    /** The driver's name for a portal of its own. */
    private static final Pattern PORTAL = Pattern.compile("(?m)^portal \"C_\\d+\"");

    private final LinkedHashMap<Character, String> fields = new LinkedHashMap<>();

    public ServerError(String sqlState, String message) {
        super(message, sqlState);
        fields.put('C', sqlState);
        fields.put(MESSAGE, message);
    }

    public static ServerError of(SQLException failure) {
        SQLException e = StyleScreen.explained(failure);
        if (e instanceof ServerError same) {
            return same;
        }
        if (e instanceof KerfException own && own.code() == ErrorCode.CANNOT_PARSE) {
            return new ServerError("42601", String.valueOf(e.getMessage()));
        }
        ServerErrorMessage sent = sent(e);
        String state = Objects.requireNonNullElse(e.getSQLState(), "XX000");
        if (sent == null) {
            String message = String.valueOf(e.getMessage());
            Matcher duplicate = DUPLICATE.matcher(message);
            return duplicate.matches()
                    ? new ServerError(state, duplicate.group(1))
                            .with('D', duplicate.group(3))
                            .with('n', duplicate.group(2))
                    : new ServerError(STATES.getOrDefault(state, state), message);
        }
        String where = sent.getWhere();
        return new ServerError(state, String.valueOf(sent.getMessage()))
                .with(SEVERITY, sent.getSeverity())
                .with('D', sent.getDetail())
                .with(HINT, sent.getHint())
                .with(POSITION, positive(sent.getPosition()))
                .with('p', positive(sent.getInternalPosition()))
                .with('q', sent.getInternalQuery())
                .with(CONTEXT, where == null ? null : PORTAL.matcher(where).replaceFirst("unnamed portal"))
                .with('s', sent.getSchema())
                .with('t', sent.getTable())
                .with('c', sent.getColumn())
                .with('d', sent.getDatatype())
                .with('n', sent.getConstraint())
                .with('F', sent.getFile())
                .with('L', positive(sent.getLine()))
                .with(ROUTINE, sent.getRoutine());
    }

    /** What a source sent, unless Kerf has made another error of it. */
    private static @Nullable ServerErrorMessage sent(SQLException e) {
        if (e instanceof PSQLWarning warning) {
            return warning.getServerErrorMessage();
        }
        if (e instanceof PSQLException error) {
            return error.getServerErrorMessage();
        }
        return !(e instanceof KerfException)
                        && e.getCause() instanceof SQLException cause
                        && Objects.equals(cause.getSQLState(), e.getSQLState())
                ? sent(cause)
                : null;
    }

    private static @Nullable String positive(int number) {
        return number > 0 ? String.valueOf(number) : null;
    }

    public static ServerError cancelled() {
        return new ServerError("57014", "canceling statement due to user request");
    }

    /** Sets a field, or with null removes it. */
    public ServerError with(char field, @Nullable String value) {
        fields.compute(field, (key, old) -> value);
        return this;
    }

    public @Nullable String field(char field) {
        return fields.get(field);
    }

    Map<Character, String> fields() {
        return fields;
    }
}
