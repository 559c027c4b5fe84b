package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.engine.unit.Reworded;
import java.lang.reflect.Constructor;
import java.sql.BatchUpdateException;
import java.sql.DataTruncation;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Gives an error of a source the names that the client knows. It stays of its class, since applications go by that. */
public final class LogicalFailures {

    private static final Pattern NOT_FOUND = Pattern.compile("42S0[234]|42P01");

    /** How MySQL quotes a table or a routine that it has not found, a column in an expression, and one that is not grouped. */
    private static final Pattern DATABASE =
            Pattern.compile("(?<=(?:[Tt]able|VIEW:) '|PROCEDURE |FUNCTION |^At line \\d{1,9} in )([\\w$-]++)(?=\\.)"
                    + "|(?<=`)(?!mysql`|sys`|\\w+_schema`)[\\w$-]++(?=`\\.`[^`]++`\\.`[^`]++`)"
                    + "|(?<=')[\\w$-]++(?=\\.[^.']++\\.[^.']++' isn't in GROUP BY)");

    /** That of a table which PostgreSQL has not found. */
    private static final Pattern SCHEMA = Pattern.compile("relation \"([^\".]++)\\.");

    /** The value that MySQL quotes, which is the user's text. */
    private static final Pattern VALUE = Pattern.compile("(?s)(?<= value: ').*(?=')");

    private static final String PARTLY_DONE = "The statement cannot be undone";

    /** A name, after the database that MySQL may put before it. */
    private static final Pattern NAME = Pattern.compile("(`[^`]++`\\.`)?([\\p{L}\\w$]++)");

    /** The fields of PostgreSQL's errors, by their code and their getter in its driver. */
    private static final List<String> FIELDS = List.of(
            "SSeverity",
            "CSQLState",
            "MMessage",
            "DDetail",
            "HHint",
            "PPosition",
            "WWhere",
            "sSchema",
            "tTable",
            "cColumn",
            "dDatatype",
            "nConstraint",
            "FFile",
            "LLine",
            "RRoutine",
            "qInternalQuery",
            "pInternalPosition");

    private final LogicalNames names;
    private final String database;
    private final String typed;

    /** {@code typed} is the statement as the client sent it. */
    public LogicalFailures(LogicalNames names, String database, String typed) {
        this.typed = typed;
        this.names = names;
        this.database = database;
    }

    public SQLException of(SQLException error) throws SQLException {
        String message = String.valueOf(error.getMessage());
        // Kerf's own errors and denials have the names that they mean.
        if ((error.getClass().getName().startsWith("io.kerf.") && !(error instanceof DataTruncation))
                || message.startsWith(PARTLY_DONE)
                || (NOT_FOUND.matcher(String.valueOf(error.getSQLState())).matches()
                        && !message.contains("Unknown VIEW")
                        && namesLostShard(message))) {
            return error;
        }
        if (message.contains('"' + ShardReferences.REFUSAL)) {
            return KerfException.refused(
                    "this use of " + ShardReferences.REFUSAL,
                    "the shards of a table would differ. Return it as it is, or cast it to text");
        }
        String logical = rename(message);
        if (logical.equals(message)) {
            return error;
        }
        try {
            SQLException renamed = rebuild(error, logical);
            renamed.setStackTrace(error.getStackTrace());
            Stream.of(error.getSuppressed()).forEach(renamed::addSuppressed);
            if (error.getNextException() != null) {
                renamed.setNextException(of(error.getNextException()));
            }
            return renamed;
        } catch (ReflectiveOperationException e) {
            return error;
        }
    }

    /** Which shard is missing beside the others is just what such an error has to tell. */
    private boolean namesLostShard(String message) throws SQLException {
        Matcher qualified = SCHEMA.matcher(message);
        String schema = qualified.find() ? qualified.group(1) : null;
        for (Matcher name = NAME.matcher(message.replace("doesn't", "")); name.find(); ) {
            if (names.hasRule(name.group(2)) && names.hasAnyNode(schema, name.group(2))) {
                return true;
            }
        }
        return false;
    }

    private SQLException rebuild(SQLException error, String message) throws ReflectiveOperationException, SQLException {
        if (error instanceof BatchUpdateException batch) {
            Throwable cause = error.getCause() instanceof SQLException inner ? of(inner) : error.getCause();
            return new BatchUpdateException(
                    message, error.getSQLState(), error.getErrorCode(), batch.getLargeUpdateCounts(), cause);
        }
        if (error.getClass().getName().equals("org.postgresql.util.PSQLException")) {
            return postgres(error);
        }
        return Reworded.as(error, message);
    }

    /** The engine does not depend on the driver, whose errors are made from the server's own message. */
    private SQLException postgres(SQLException error) throws ReflectiveOperationException, SQLException {
        Object sent = error.getClass().getMethod("getServerErrorMessage").invoke(error);
        if (sent == null) {
            throw new NoSuchFieldException("not an error of the server");
        }
        StringBuilder fields = new StringBuilder();
        for (String field : FIELDS) {
            Object value = sent.getClass().getMethod("get" + field.substring(1)).invoke(sent);
            char code = field.charAt(0);
            if (value != null && !value.equals(0)) {
                // The detail of a violated constraint shows a row, which is the user's text.
                boolean named = "MHWtn".indexOf(code) >= 0
                        || (code == 'D' && !value.toString().matches("(?s)Failing row.*|.*already exists\\."));
                fields.append(code)
                        .append(named ? rename(value.toString()) : value)
                        .append('\0');
            }
        }
        Object renamed = sent.getClass().getConstructor(String.class).newInstance(fields.toString());
        Constructor<?> constructor = error.getClass().getConstructor(sent.getClass(), boolean.class);
        return (SQLException) constructor.newInstance(
                renamed, String.valueOf(error.getMessage()).contains("\n"));
    }

    /** A message of a source, with logical names. */
    public String rename(String text) throws SQLException {
        Matcher value = VALUE.matcher(text);
        return value.find()
                ? renameAll(text.substring(0, value.start())) + value.group() + renameAll(text.substring(value.end()))
                : renameAll(text);
    }

    private String renameAll(String text) throws SQLException {
        StringBuilder renamed = new StringBuilder();
        text = DATABASE.matcher(text)
                .replaceAll(
                        found -> Matcher.quoteReplacement(typed.contains(found.group()) ? found.group() : database));
        Matcher name = NAME.matcher(text);
        while (name.find()) {
            String word = name.group(2);
            boolean table = names.hasRule(word);
            String qualifier = name.group(1) == null ? "" : table ? "`" + database + "`.`" : name.group(1);
            boolean value = text.startsWith("entry '", name.start() - "entry '".length());
            name.appendReplacement(
                    renamed,
                    Matcher.quoteReplacement(
                            value ? name.group() : qualifier + (table ? names.table(word) : names.part(word))));
        }
        return name.appendTail(renamed).toString();
    }
}
