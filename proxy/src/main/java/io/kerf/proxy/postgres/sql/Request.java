package io.kerf.proxy.postgres.sql;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One statement of a client.
 *
 * @param tag what CommandComplete says; if it ends in a space, the count of rows follows
 * @param offset how many characters of its message come before it
 */
public record Request(String sql, Kind kind, String tag, int offset) {
    public static final Request EMPTY = new Request("", Kind.EMPTY, "", 0);

    private static final String SELECT = "SELECT ";
    private static final Set<String> QUALIFIERS = Set.of(
            "OR",
            "REPLACE",
            "UNIQUE",
            "TEMP",
            "TEMPORARY",
            "UNLOGGED",
            "GLOBAL",
            "LOCAL",
            "RECURSIVE",
            "CONSTRAINT",
            "TRUSTED",
            "PROCEDURAL");
    private static final List<String> LONG_OBJECTS = List.of(
            "ACCESS METHOD",
            "DEFAULT PRIVILEGES",
            "EVENT TRIGGER",
            "FOREIGN DATA WRAPPER",
            "FOREIGN TABLE",
            "LARGE OBJECT",
            "MATERIALIZED VIEW",
            "OPERATOR CLASS",
            "OPERATOR FAMILY",
            "TEXT SEARCH CONFIGURATION",
            "TEXT SEARCH DICTIONARY",
            "TEXT SEARCH PARSER",
            "TEXT SEARCH TEMPLATE",
            "USER MAPPING");

    /** What the protocol has to tell apart. */
    public enum Kind {
        EMPTY,
        /** A query or a write, or an EXPLAIN or CALL. Only these, a PREVIEW and a DECLARE have parameters. */
        PLANNED,
        PREVIEW,
        SHOW,
        SET,
        BEGIN,
        COMMIT,
        ROLLBACK,
        SAVEPOINT,
        ROLLBACK_TO,
        COPY,
        DECLARE,
        /** FETCH or MOVE. */
        FETCH,
        CLOSE,
        PREPARE,
        EXECUTE,
        DEALLOCATE,
        DISCARD_ALL,
        /** LISTEN or UNLISTEN. */
        LISTEN,
        /** It may be unable to run within a transaction. */
        ALONE,
        OTHER;

        public boolean runsAfterFailure() {
            return this == COMMIT || this == ROLLBACK || this == ROLLBACK_TO || this == EMPTY;
        }
    }

    static Request of(String sql, Syntax syntax, int offset) {
        Scanner tokens = new Scanner(sql, syntax);
        String verb = tokens.is("(") ? "SELECT" : tokens.word();
        tokens.next();
        if (verb.equals("WITH")) {
            verb = afterWith(tokens);
        }
        Kind kind = kind(verb, tokens.word(), sql, syntax);
        return new Request(sql, kind, tag(verb, tokens), offset);
    }

    /** The query within another statement, which starts at this offset of it. */
    public Request within(String query, Syntax syntax, int start) {
        return of(query, syntax, offset + start);
    }

    /** Whether it is a CREATE TABLE … AS, which is the only DDL that may have parameters. */
    public boolean fillsTable(Syntax syntax) {
        return reachesFilling(new Scanner(sql, syntax));
    }

    private static boolean reachesFilling(Scanner tokens) {
        if (!tokens.accept("CREATE")) {
            return false;
        }
        while (QUALIFIERS.contains(tokens.word())) {
            tokens.next();
        }
        return tokens.is("TABLE") && has(tokens, "AS");
    }

    /** The query of a statement that {@link #fillsTable}; null for any other. */
    public @Nullable String filling(Syntax syntax) {
        Scanner tokens = new Scanner(sql, syntax);
        if (!reachesFilling(tokens)) {
            return null;
        }
        int start = tokens.end();
        int with = sql.length();
        while (has(tokens, "WITH")) {
            int at = tokens.start();
            tokens.next();
            tokens.accept("NO");
            with = tokens.accept("DATA") && tokens.atEnd() ? at : with;
        }
        return sql.substring(start, with);
    }

    public boolean isCounted() {
        return tag.endsWith(" ");
    }

    public boolean isWriteWithRows(Syntax syntax) {
        return kind == Kind.PLANNED && isCounted() && has(sql, syntax, "RETURNING");
    }

    private static String afterWith(Scanner tokens) {
        boolean afterPart = false;
        for (int depth = 0; !tokens.atEnd(); tokens.next()) {
            String word = depth == 0 && afterPart ? tokens.word() : "";
            if (List.of("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE").contains(word)) {
                return word;
            }
            depth += tokens.nesting();
            afterPart = !tokens.is(",") && (afterPart || tokens.is(")"));
        }
        return "SELECT";
    }

    private static Kind kind(String verb, String second, String sql, Syntax syntax) {
        return switch (verb) {
            case "SELECT", "VALUES", "TABLE", "INSERT", "UPDATE", "DELETE", "MERGE", "EXPLAIN", "CALL" -> Kind.PLANNED;
            case "PREVIEW" -> Kind.PREVIEW;
            case "SHOW" -> Kind.SHOW;
            case "SET", "RESET" -> Kind.SET;
            case "BEGIN", "START" -> Kind.BEGIN;
            case "COMMIT", "END" -> second.equals("PREPARED") ? Kind.ALONE : Kind.COMMIT;
            case "ROLLBACK", "ABORT" ->
                second.equals("PREPARED") ? Kind.ALONE : has(sql, syntax, "TO") ? Kind.ROLLBACK_TO : Kind.ROLLBACK;
            case "SAVEPOINT", "RELEASE" -> Kind.SAVEPOINT;
            case "COPY" -> Kind.COPY;
            case "DECLARE" -> Kind.DECLARE;
            case "FETCH", "MOVE" -> Kind.FETCH;
            case "CLOSE" -> Kind.CLOSE;
            case "PREPARE" -> second.equals("TRANSACTION") ? Kind.OTHER : Kind.PREPARE;
            case "EXECUTE" -> Kind.EXECUTE;
            case "DEALLOCATE" -> Kind.DEALLOCATE;
            case "DISCARD" -> second.equals("ALL") ? Kind.DISCARD_ALL : Kind.OTHER;
            case "LISTEN", "UNLISTEN" -> Kind.LISTEN;
            case "VACUUM", "REINDEX", "CLUSTER", "RELOAD", "KILL", "UNLOCK" -> Kind.ALONE;
            case "CREATE", "ALTER", "DROP", "LOCK" ->
                List.of("DATABASE", "TABLESPACE", "SYSTEM").contains(second) || has(sql, syntax, "CONCURRENTLY")
                        ? Kind.ALONE
                        : Kind.OTHER;
            default -> Kind.OTHER;
        };
    }

    private static boolean has(String sql, Syntax syntax, String word) {
        return has(new Scanner(sql, syntax), word);
    }

    /** Outside parentheses. */
    private static boolean has(Scanner tokens, String word) {
        for (int depth = 0; !tokens.atEnd(); tokens.next()) {
            if (depth == 0 && tokens.is(word)) {
                return true;
            }
            depth += tokens.nesting();
        }
        return false;
    }

    private static String tag(String verb, Scanner rest) {
        return switch (verb) {
            case "SELECT", "VALUES", "TABLE", "PREVIEW" -> SELECT;
            case "INSERT" -> "INSERT 0 ";
            case "UPDATE" -> "UPDATE ";
            case "DELETE", "MERGE", "COPY", "FETCH", "MOVE" -> verb + " ";
            case "START" -> "START TRANSACTION";
            case "END" -> "COMMIT";
            case "ABORT" -> "ROLLBACK";
            case "ANALYSE" -> "ANALYZE";
            case "TRUNCATE" -> "TRUNCATE TABLE";
            case "LOCK", "UNLOCK" -> verb + (rest.is("DATABASE") ? " DATABASE" : " TABLE");
            case "DECLARE" -> "DECLARE CURSOR";
            case "CLOSE" -> rest.is("ALL") ? "CLOSE CURSOR ALL" : "CLOSE CURSOR";
            case "REFRESH" -> "REFRESH MATERIALIZED VIEW";
            case "DISCARD", "REASSIGN", "SECURITY" -> verb + " " + rest.word().replace("TEMPORARY", "TEMP");
            case "SET" -> rest.is("CONSTRAINTS") ? "SET CONSTRAINTS" : verb;
            case "COMMIT", "ROLLBACK" -> rest.is("PREPARED") ? verb + " PREPARED" : verb;
            case "PREPARE" -> rest.is("TRANSACTION") ? "PREPARE TRANSACTION" : verb;
            case "DEALLOCATE" -> has(rest, "ALL") ? "DEALLOCATE ALL" : verb;
            case "GRANT", "REVOKE" -> has(rest, "ON") ? verb : verb + " ROLE";
            case "CREATE", "ALTER", "DROP" -> definitionTag(verb, rest);
            default -> verb;
        };
    }

    private static String definitionTag(String verb, Scanner rest) {
        while (QUALIFIERS.contains(rest.word())) {
            rest.next();
        }
        String object = rest.word();
        for (rest.next(); startsObject(object + " " + rest.word()); rest.next()) {
            object += " " + rest.word();
        }
        if (verb.equals("CREATE")
                && (object.equals("TABLE") || object.equals("MATERIALIZED VIEW"))
                && has(rest, "AS")) {
            boolean empty = has(rest, "NO") && has(rest, "DATA");
            return !empty ? SELECT : object.equals("TABLE") ? "CREATE TABLE AS" : "CREATE " + object;
        }
        return verb + " " + (object.equals("USER") || object.equals("GROUP") ? "ROLE" : object);
    }

    private static boolean startsObject(String words) {
        return LONG_OBJECTS.stream().anyMatch(object -> (object + " ").startsWith(words + " "));
    }
}
