package io.kerf.engine.lex;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the statements of administration, which are the same in every dialect. */
public final class Commands {
    private static final long LOCK_SECONDS = 10;
    private static final long MAX_LOCK_SECONDS = 86_400;
    private static final long NO_ID = Long.MIN_VALUE;
    private static final int MAX_BRACKETS = 4;
    private static final Pattern ID = Pattern.compile("'?([0-9]{1,18})'?");

    private final Lexed text;
    private final Lexer lexer;
    private Lexeme kind;
    private int previousEnd;

    private Commands(Lexed text) {
        this.text = text;
        this.lexer = new Lexer(text.sql(), text.syntax(), text.prepared());
        this.kind = lexer.next();
    }

    /** Null for any other statement, for several, and for one that a hint sends to a data source. */
    public static @Nullable Command read(Lexed text) throws KerfException {
        return text.planHints().dataSource() == null ? new Commands(text).command() : null;
    }

    /** Whether a statement is one that no data source must get, even if it is malformed. */
    public static boolean isOne(Lexed text) {
        try {
            return read(text) != null;
        } catch (KerfException malformed) {
            return true;
        }
    }

    private @Nullable Command command() throws KerfException {
        if (take("SELECT")) {
            return function();
        }
        if (take("SHOW")) {
            return show();
        }
        if (take("KILL")) {
            boolean ignored = take("HARD") || take("SOFT");
            boolean queryOnly = !take("CONNECTION") && take("QUERY");
            long id = id(0);
            return whole(id == NO_ID ? null : new Command.Kill(id, queryOnly, null), "KILL [CONNECTION | QUERY] id");
        }
        if (take("RELOAD")) {
            String database = take("DATABASE") && !lexer.is("FORCE") ? name() : null;
            return whole(new Command.Reload(database, take("FORCE")), "RELOAD [DATABASE name] [FORCE]");
        }
        if (take("LOCK")) {
            return take("DATABASE") ? lock() : null;
        }
        if (take("UNLOCK")) {
            return take("DATABASE") ? whole(new Command.Unlock(name()), "UNLOCK DATABASE [name]") : null;
        }
        return take("RESET") && take("QUERY") && take("STATS")
                ? whole(new Command.ResetStats(), "RESET QUERY STATS")
                : null;
    }

    private @Nullable Command show() throws KerfException {
        Command.Topic topic = topic();
        if (topic == null) {
            return null;
        }
        if (topic == Command.Topic.PROCESSLIST || topic == Command.Topic.FULL_PROCESSLIST) {
            return whole(new Command.Show(topic, null), "SHOW [FULL] PROCESSLIST");
        }
        boolean from = take("FROM");
        String database = from ? name() : null;
        return whole(
                from && database == null ? null : new Command.Show(topic, database),
                "SHOW " + topic.name().replace('_', ' ') + " [FROM database]");
    }

    private Command.@Nullable Topic topic() {
        if (take("FULL")) {
            return take("PROCESSLIST") ? Command.Topic.FULL_PROCESSLIST : null;
        }
        if (take("STORAGE")) {
            return take("UNITS") ? Command.Topic.STORAGE_UNITS : null;
        }
        if (take("QUERY")) {
            return take("STATS") ? Command.Topic.QUERY_STATS : null;
        }
        if (take("PROCESSLIST")) {
            return Command.Topic.PROCESSLIST;
        }
        return take("PLUGINS") ? Command.Topic.PLUGINS : take("RULES") ? Command.Topic.RULES : null;
    }

    private @Nullable Command lock() throws KerfException {
        String database = lexer.is("WAIT") ? null : name();
        long seconds = take("WAIT") ? number() : LOCK_SECONDS;
        return whole(
                seconds < 0 || seconds > MAX_LOCK_SECONDS ? null : new Command.Lock(database, seconds),
                "LOCK DATABASE [name] [WAIT seconds], with at most " + MAX_LOCK_SECONDS + " seconds");
    }

    /** A query that is one call, and nothing else. */
    private @Nullable Command function() {
        int start = lexer.start;
        if (takeOwnId()) {
            String label = label(text.sql().substring(start, previousEnd), "pg_backend_pid");
            return label == null ? null : new Command.OwnId(label);
        }
        boolean queryOnly = lexer.is("pg_cancel_backend");
        if (!(queryOnly || lexer.is("pg_terminate_backend"))) {
            return null;
        }
        next();
        long id = take("(") ? id(0) : NO_ID;
        if (id == NO_ID || (!queryOnly && take(",") && number() == NO_ID) || !take(")")) {
            return null;
        }
        String label = label(
                text.sql().substring(start, previousEnd), queryOnly ? "pg_cancel_backend" : "pg_terminate_backend");
        return label == null ? null : new Command.Kill(id, queryOnly, label);
    }

    /** Also passes PostgreSQL's schema before any other function. */
    private boolean takeOwnId() {
        if (take("pg_catalog") && !take(".")) {
            return false;
        }
        return (take("CONNECTION_ID") || take("pg_backend_pid") || (dialect() == Dialect.H2 && take("SESSION_ID")))
                && take("(")
                && take(")");
    }

    /** Null if more than an alias follows. */
    private @Nullable String label(String typed, String function) {
        String label =
                switch (dialect()) {
                    case MYSQL -> typed;
                    case POSTGRESQL -> function;
                    case H2 -> text.syntax().fold(typed);
                };
        if (take("AS") || kind == Lexeme.WORD || kind == Lexeme.QUOTED_NAME) {
            boolean folds = kind == Lexeme.WORD && dialect() != Dialect.MYSQL;
            String alias = name();
            label = folds && alias != null ? text.syntax().fold(alias) : alias;
        }
        return atEnd() ? label : null;
    }

    /** With the quotes, brackets and casts that drivers put around a value. */
    private long id(int depth) {
        long id;
        boolean cast = take("CAST");
        if (depth < MAX_BRACKETS && take("(")) {
            id = id(depth + 1);
            id = (!cast || (take("AS") && takeIntegerType())) && take(")") ? id : NO_ID;
        } else if (kind == Lexeme.PARAMETER) {
            next();
            id = Command.Kill.PARAMETER;
        } else {
            id = kind != Lexeme.WORD ? number() : takeOwnId() ? Command.Kill.OWN : NO_ID;
        }
        return !take("::") || takeIntegerType() ? id : NO_ID;
    }

    private boolean takeIntegerType() {
        return Stream.of("int", "integer", "int2", "int4", "int8", "bigint").anyMatch(this::take);
    }

    private long number() {
        Matcher digits = ID.matcher(lexer.text());
        if (!digits.matches()) {
            return NO_ID;
        }
        next();
        return Long.parseLong(digits.group(1));
    }

    private @Nullable String name() {
        if (kind != Lexeme.WORD && kind != Lexeme.QUOTED_NAME && kind != Lexeme.STRING) {
            return null;
        }
        String name = lexer.text();
        if (kind != Lexeme.WORD) {
            String quote = name.substring(name.length() - 1);
            name = name.substring(1, name.length() - 1).replace(quote + quote, quote);
        }
        next();
        return name;
    }

    /** Null if other statements follow, which makes the text a script. */
    private @Nullable Command whole(@Nullable Command command, String form) throws KerfException {
        boolean ended = kind == Lexeme.END || lexer.is(";");
        if (command == null || !ended) {
            throw new KerfException(ErrorCode.CANNOT_PARSE, "Kerf cannot parse this statement. Write " + form);
        }
        return atEnd() ? command : null;
    }

    private boolean atEnd() {
        while (lexer.is(";")) {
            next();
        }
        return kind == Lexeme.END;
    }

    private Dialect dialect() {
        return text.syntax().dialect();
    }

    private boolean take(String word) {
        boolean found = lexer.is(word);
        if (found) {
            next();
        }
        return found;
    }

    private void next() {
        previousEnd = lexer.position;
        kind = lexer.next();
    }
}
