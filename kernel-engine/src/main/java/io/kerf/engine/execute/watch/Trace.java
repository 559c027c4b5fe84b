package io.kerf.engine.execute.watch;

import io.kerf.api.error.KerfException;
import io.kerf.api.run.ExecutionListener;
import io.kerf.engine.config.KernelOptions;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the listeners, and the log if {@code sql-show} is on, what goes to the databases. */
public final class Trace {
    private static final Logger LOG = LoggerFactory.getLogger(Trace.class);
    private static final Logger SQL = LoggerFactory.getLogger("io.kerf.sql");
    private static final Pattern SECRET = Pattern.compile(
            "(?i)\\bidentified\\s+(?=by|with|via)|\\bset\\s+password\\b|\\bpassword\\s*[=(]?\\s*(?=\\w?['\"$])");
    private static final int MAX_VALUE_LENGTH = 200;

    /** Whether anyone listens to single units. */
    public final boolean listening;

    public final boolean showing;

    private final boolean simple;
    private final List<ExecutionListener> listeners;
    private final Function<Throwable, KerfException> blame;

    public Trace(KernelOptions options, List<ExecutionListener> listeners, Function<Throwable, KerfException> blame) {
        this.blame = blame;
        this.listeners = List.copyOf(listeners);
        this.listening = !listeners.isEmpty();
        this.showing = options.sqlShow();
        this.simple = options.sqlSimple();
    }

    public void show(String logical, List<Unit> units, Parameters parameters) {
        SQL.info("Logic SQL: {}", printable(logical));
        if (simple) {
            SQL.info(
                    "Actual SQL(simple): {} ::: {}",
                    units.stream()
                            .map(unit -> oneLine(unit.source().name()))
                            .distinct()
                            .toList(),
                    units.size());
            return;
        }
        for (Unit unit : units) {
            SQL.info(
                    "Actual SQL: {} ::: {}{}",
                    oneLine(unit.source().name()),
                    printable(unit.shown()),
                    values(unit, parameters));
        }
    }

    private static String values(Unit unit, Parameters parameters) {
        int[] slots = unit.slots();
        if (slots == null || slots.length == 0) {
            return "";
        }
        if (unit.sql().toLowerCase(Locale.ROOT).contains("password")
                || SECRET.matcher(unit.sql()).find()) {
            return " ::: [hidden]";
        }
        StringJoiner values = new StringJoiner(", ", " ::: [", "]");
        for (int slot : slots) {
            String text;
            try {
                Object value = parameters.value(slot);
                text = value instanceof byte[] bytes ? bytes.length + " bytes" : String.valueOf(value);
            } catch (KerfException missing) {
                text = "?";
            }
            values.add(oneLine(text.length() > MAX_VALUE_LENGTH ? text.substring(0, MAX_VALUE_LENGTH) + "..." : text));
        }
        return values.toString();
    }

    /** On one line, and cut where a password may follow. */
    public static String printable(String sql) {
        Matcher secret = SECRET.matcher(sql);
        return oneLine(secret.find() ? sql.substring(0, secret.end()).stripTrailing() + " [hidden]" : sql);
    }

    /** So that a user's text can neither forge a line nor steer a terminal. */
    private static String oneLine(String text) {
        StringBuilder line = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            int type = Character.getType(c);
            if (c == '\n' || c == '\r' || c == '\t') {
                line.append(c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
            } else if (type == Character.CONTROL
                    || type == Character.FORMAT
                    || type == Character.LINE_SEPARATOR
                    || type == Character.PARAGRAPH_SEPARATOR) {
                line.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                line.append(c);
            }
        }
        return line.toString();
    }

    /** Returns the time of the start. If a listener throws, the unit must not be sent. */
    public long started(Unit unit) throws KerfException {
        for (ExecutionListener listener : listeners) {
            try {
                listener.started(unit.source().name(), unit.sql());
            } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
                throw blame.apply(e);
            }
        }
        return System.nanoTime();
    }

    public void finished(Unit unit, long start, @Nullable SQLException failure) {
        long nanos = System.nanoTime() - start;
        for (ExecutionListener listener : listeners) {
            try {
                listener.finished(unit.source().name(), unit.sql(), nanos, failure);
            } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
                // The database has done it, and a write that is reported as failed would be tried again.
                LOG.warn("{}. The statement stands", blame.apply(e).getMessage(), e);
            }
        }
    }
}
