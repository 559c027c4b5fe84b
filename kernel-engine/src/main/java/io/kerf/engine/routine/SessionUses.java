package io.kerf.engine.routine;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.parse.Token;
import io.kerf.engine.source.AdvisoryLocks;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds where a routine's code uses more of its connection than tables. */
final class SessionUses {
    enum Kind {
        /** It counts on the default source. */
        SEQUENCE,
        /** A lock or a notification, which other clients look for on the default source. */
        SIGNAL,
        /** A client keeps those on the default source. */
        TEMPORARY_TABLE,
        /** A user variable, a custom setting or the last insert id, which follow the client from any source. */
        STATE,
        /** Anything that Kerf cannot carry to the client, or from it. */
        OTHER
    }

    /** {@code name} is that of a temporary table, or as SQL that of PostgreSQL's sequence; else empty. */
    record Use(Kind kind, String word, String name) {}

    private static final Pattern OTHERS = Pattern.compile("(CURR|LAST)VAL|\\w*_(UN)?LOCKS?(_\\w+)?|ROW_COUNT|LO_\\w+");
    private static final Pattern CUSTOM_SETTING = Pattern.compile("'\\w+\\.[\\w.]+'");

    private final Body body;
    private final boolean mysql;
    private final List<Use> uses = new ArrayList<>();

    SessionUses(Body body) {
        this.body = body;
        this.mysql = body.definition.syntax().dialect() == Dialect.MYSQL;
    }

    List<Use> all() {
        return uses;
    }

    void assigned(int variable) {
        boolean system =
                body.text(variable).startsWith("@@") || body.at(variable).is("@");
        add(system ? Kind.OTHER : Kind.STATE, body.text(variable));
    }

    /** Whether a CREATE or DROP is that of a temporary table, unless a lasting one has its name. It then notes it. */
    boolean temporaryTable(int at) {
        boolean temporary = body.at(at + 1).is("TEMP", "TEMPORARY");
        int table = at + (temporary ? 2 : 1);
        if (!body.at(table).is("TABLE")) {
            return !mysql && body.at(at - 1).is("COMMIT") && body.at(at - 2).is("ON");
        }
        int name =
                table + (!body.at(table + 1).is("IF") ? 1 : body.at(table + 2).is("NOT") ? 4 : 3);
        Use use = new Use(Kind.TEMPORARY_TABLE, "TEMPORARY", body.at(name).value());
        boolean plain = body.at(at).is("DROP")
                ? (temporary || !mysql) && body.at(name + 1).is(";")
                : temporary && !body.at(name + 1).is(".") && !showsDefinitions(name);
        if (plain) {
            uses.add(use);
        }
        return plain;
    }

    /** Whether a new table may be seen to take its defaults and constraints from others, which their copies lack. */
    private boolean showsDefinitions(int name) {
        int end = name;
        while (end < body.tokens.size() && !body.at(end).is(";", "SELECT")) {
            end++;
        }
        int all = body.tokens.size();
        boolean takesRows = has(end, all, "INSERT") || has(end, all, "REPLACE") || !has(end, all, "DROP");
        return has(name, end, "LIKE")
                || has(name, end, "INHERITS")
                || (mysql && body.at(end).is("SELECT") && takesRows);
    }

    /** A word that is no keyword and no table. */
    void word(int at) {
        String word = body.at(at).word();
        Token before = body.at(at - 1);
        if (word.equals("VALUE") && before.is("NEXT", "PREVIOUS")) {
            add(before.is("NEXT") ? Kind.SEQUENCE : Kind.OTHER, before.word() + " VALUE");
        } else if (body.at(at + 1).is("(")) {
            call(at, word);
        }
    }

    private void call(int at, String name) {
        String word = name + "()";
        String first =
                body.at(at + 2).kind() == Token.Kind.STRING && body.at(at + 3).is(",", ")", "::")
                        ? body.text(at + 2)
                        : "";
        switch (name) {
            case "NEXTVAL", "SETVAL" -> {
                // A computed name may be that of a sequence for which Kerf counts.
                boolean named = first.matches("'[^'\\\\]+'")
                        && body.at(at + (body.at(at + 3).is("::") ? 5 : 3)).is(",", ")");
                uses.add(new Use(
                        mysql || named ? Kind.SEQUENCE : Kind.OTHER,
                        word,
                        named ? first.substring(1, first.length() - 1) : ""));
            }
            case "SET_CONFIG" -> add(CUSTOM_SETTING.matcher(first).matches() ? Kind.STATE : Kind.OTHER, word);
            case "LAST_INSERT_ID" -> add(Kind.STATE, word);
            case "FOUND_ROWS" -> {
                if (!followsCountingQuery(at)) {
                    add(Kind.OTHER, word);
                }
            }
            default -> {
                if (AdvisoryLocks.areUsedBy(name) || name.equals("PG_NOTIFY")) {
                    add(Kind.SIGNAL, word);
                } else if (OTHERS.matcher(name).matches()) {
                    add(Kind.OTHER, word);
                }
            }
        }
    }

    /** Whether the statement before it, on every path, is the code's own query with SQL_CALC_FOUND_ROWS. */
    private boolean followsCountingQuery(int at) {
        int start = startOfStatement(at);
        int previous = startOfStatement(start - 1);
        return body.at(start).is("SELECT", "SET", "RETURN")
                && has(previous, start, "SQL_CALC_FOUND_ROWS")
                && !has(previous, start, "DECLARE");
    }

    private int startOfStatement(int at) {
        int start = at;
        while (start > 0 && !body.at(start - 1).is(";")) {
            start--;
        }
        return start;
    }

    private boolean has(int from, int to, String word) {
        return IntStream.range(from, to).anyMatch(at -> body.at(at).is(word));
    }

    private void add(Kind kind, String word) {
        uses.add(new Use(kind, word, ""));
    }
}
