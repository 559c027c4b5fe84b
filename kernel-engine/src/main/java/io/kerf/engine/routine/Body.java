package io.kerf.engine.routine;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import io.kerf.engine.parse.Token;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a routine's code names, by its tokens: no grammar covers the servers' procedural languages. */
final class Body {
    /**
     * A name that may be a table's.
     *
     * @param at the index of its last token
     * @param from the index of the FROM of its clause, or -1
     */
    record Mention(int at, @Nullable String schema, String name, Use use, int from) {}

    enum Use {
        /** Where Kerf expects no table. */
        DOUBTFUL,
        /** As in %ROWTYPE. */
        TYPE,
        READ,
        /** Also locked, or changed by DDL. */
        WRITE
    }

    /** A name that may be a routine's. {@code at} is the index of its last token, or -1 if it cannot be edited. */
    record Call(int at, @Nullable String schema, String name) {}

    /** The state of one pair of parentheses. */
    private static final class Level {
        boolean operands;
        boolean inList;
        boolean expectsTable;
        boolean writes;
        int from = -1;
    }

    private static final Pattern WORD = Pattern.compile("[\\p{L}_][\\p{L}\\p{N}_$]*");
    static final Pattern RUNS_TEXT = Pattern.compile("EXECUTE|PREPARE|\\w+_TO_XML\\w*|DBLINK\\w*|TS_STAT|CROSSTAB\\d?");

    final Definition definition;
    final List<Token> tokens;
    final List<String> path;
    final List<Mention> mentions = new ArrayList<>();
    final List<Call> calls = new ArrayList<>();

    /** The words of its strings, if it may run those as SQL. */
    final Set<String> hidden = new LinkedHashSet<>();

    /** Those of the calls that are written {@code t.f}. */
    final Set<Call> asFields = new HashSet<>();
    /** Those of the calls that stand in the defaults of its parameters, by their names in the head, the last first. */
    final Map<Span, Call> inDefaults =
            new TreeMap<>(Comparator.comparingInt(Span::start).reversed());

    final SessionUses session;

    /** Any other word by which it does more than use rows; empty if there is none. */
    String effect = "";

    /** A construct that would mean something else over copies of tables; empty if there is none. */
    String needsOriginals = "";

    /** Those of MySQL's MATCH and DEFAULT that it calls. They go by a table's definition. */
    final Set<String> definitionUses = new HashSet<>();
    /** Whether it calls a routine that may assign to an argument. */
    boolean hasOutputArguments;

    private final boolean mysql;
    private final Deque<Level> outer = new ArrayDeque<>();
    private Level level = new Level();
    private int firstOfStatement;
    private boolean changesAll;
    private boolean readsFunction;

    /** {@code inherited} is the search_path that its caller has set. */
    Body(Definition definition, List<String> inherited) {
        this.path = definition.path().isEmpty() ? inherited : definition.path();
        this.definition = definition;
        this.session = new SessionUses(this);
        this.mysql = definition.syntax().dialect() == Dialect.MYSQL;
        this.tokens = definition.readable() ? Token.all(definition.body(), definition.syntax()) : List.of();
        for (int at = 0; at < tokens.size(); at++) {
            read(at);
        }
        endStatement();
        readDefaults();
        if (sharesCursors()) {
            needsOriginals = "a refcursor";
        }
        if (!definition.readable()
                || tokens.stream()
                        .anyMatch(token -> RUNS_TEXT.matcher(token.word()).matches())) {
            effect = "EXECUTE";
            String strings = definition.readable()
                    ? IntStream.range(0, tokens.size())
                            .filter(at ->
                                    at(at).kind() == Token.Kind.STRING || at(at).kind() == Token.Kind.OTHER_LITERAL)
                            .mapToObj(this::text)
                            .collect(Collectors.joining(" "))
                    : definition.body();
            WORD.matcher(strings).results().forEach(word -> hidden.add(word.group()));
            hidden.addAll(CallSites.names(strings));
            hidden.forEach(word -> calls.add(new Call(-1, null, word)));
        }
    }

    private void readDefaults() {
        List<Token> head = Token.all(definition.head(), definition.syntax());
        boolean begun = false;
        for (int at = 2; at + 1 < head.size(); at++) {
            Token name = head.get(at);
            begun |= name.is("DEFAULT");
            if (begun && name.isName() && head.get(at + 1).is("(")) {
                Token schema = head.get(at - 1).is(".") ? head.get(at - 2) : null;
                Call call = new Call(-1, schema == null ? null : schema.value(), name.value());
                calls.add(call);
                inDefaults.put(
                        new Span(
                                (schema == null ? name : schema).span().start(),
                                name.span().end()),
                        call);
            }
        }
    }

    String name() {
        return definition.routine().name();
    }

    boolean sharesCursors() {
        return definition.head().contains("refcursor");
    }

    /** Whether it has PL/pgSQL's EXECUTE, or MySQL's. */
    boolean executes() {
        return tokens.stream().anyMatch(token -> token.is("EXECUTE"));
    }

    /** Whether it selects from a function, or from anything else whose columns are not known. */
    boolean readsUnknown(Map<Mention, Reach.Table> tables) {
        return readsFunction
                || mentions.stream()
                        .anyMatch(mention -> mention.use() == Use.READ
                                && (!tables.containsKey(mention)
                                        || tables.get(mention).scan().schema().isEmpty()));
    }

    Token at(int index) {
        return index < 0 || index >= tokens.size() ? Token.NONE : tokens.get(index);
    }

    String text(int index) {
        return definition
                .body()
                .substring(at(index).span().start(), at(index).span().end());
    }

    private void read(int at) {
        Token token = at(at);
        if (token.is(";")) {
            endStatement();
        } else if (token.is("(", "[")) {
            open(at);
        } else if (token.is(")", "]")) {
            level = outer.isEmpty() ? new Level() : outer.pop();
        } else if (token.is(",")) {
            level.expectsTable = level.inList;
        } else if (token.kind() == Token.Kind.VARIABLE || token.is("@")) {
            if (mysql
                    && (at(at - 1).is("SET", "INTO", "DIAGNOSTICS")
                            || at(at - 2).is("CONDITION")
                            || at(at + 1).is(":=")
                            || (outer.isEmpty() && at(at - 1).is(",")))) {
                session.assigned(at);
            }
        } else if (token.isName() && (at(at - 1).is(".") || at(at + 1).is(".") || isTable(token) || !keyword(at))) {
            name(at);
        }
        if (mysql && asksTable(at)) {
            if (token.is("MATCH", "DEFAULT")) {
                definitionUses.add(token.word());
            } else {
                needsOriginals = token.word();
            }
        }
    }

    /** The words that {@link #keyword} knows, but that are not reserved. */
    private boolean isTable(Token word) {
        return level.expectsTable
                && (word.is("SHARE", "MERGE", "PERFORM", "COPY", "REFRESH", "NOTIFY", "LISTEN", "HANDLER", "TRUNCATE")
                        || (mysql ? word.is("ONLY") : word.is("IGNORE", "DELAYED", "QUICK", "OJ", "LOOP")));
    }

    /** A plain copy has the rows, but no defaults, full-text index, history or partitions. */
    private boolean asksTable(int at) {
        boolean declares = at(at).is("DEFAULT") && isFirstAfterDeclare(at);
        return at(at).is("SYSTEM_TIME")
                || (at(at + 1).is("(") && at(at).is("MATCH", "PARTITION", "DEFAULT") && !declares);
    }

    private boolean isFirstAfterDeclare(int at) {
        int before = at - 1;
        while (before > 0 && !at(before).is("DECLARE", "DEFAULT", "FOR", ";")) {
            before--;
        }
        return at(before).is("DECLARE");
    }

    private void open(int at) {
        Level inner = new Level();
        inner.operands = at(at - 1).is("EXTRACT", "SUBSTRING", "SUBSTR", "TRIM", "OVERLAY");
        if (level.expectsTable && !at(at - 1).is("USING")) {
            inner.inList = true;
            inner.expectsTable = true;
            inner.writes = level.writes;
            inner.from = level.from;
        }
        level.expectsTable = false;
        outer.push(level);
        level = inner;
    }

    private void endStatement() {
        for (int i = firstOfStatement; changesAll && i < mentions.size(); i++) {
            Mention mention = mentions.get(i);
            mentions.set(i, new Mention(mention.at(), mention.schema(), mention.name(), Use.WRITE, -1));
        }
        firstOfStatement = mentions.size();
        changesAll = false;
        outer.clear();
        level = new Level();
    }

    private boolean keyword(int at) {
        Token before = at(at - 1);
        boolean function = at(at + 1).is("(");
        boolean starts = at == 0 || before.is(";", "BEGIN", "THEN", "ELSE", "LOOP", "DO", "REPEAT", ")", "DATA");
        String word = at(at).word();
        if (mysql
                ? word.equals("START") && at(at + 1).is("TRANSACTION")
                : at(at).is("SET", "RESET") && starts && !before.is(")")) {
            effect = word;
        }
        switch (word) {
            case "FROM" -> {
                if (!level.operands && !(before.is("DISTINCT") && at(at - 2).is("IS", "NOT"))) {
                    level.from = level.writes ? -1 : at;
                    expect(true, level.writes);
                }
            }
            case "JOIN", "STRAIGHT_JOIN", "USING", "TABLE" -> level.expectsTable = true;
            case "UPDATE", "SHARE" -> {
                if (before.is("FOR")
                        || at(at - 2).is("FOR", "LOCK")
                        || at(at - 3).is("FOR")) {
                    changesAll = true;
                } else if (word.equals("UPDATE") && !before.is("KEY", "DO")) {
                    expect(mysql, true);
                } else {
                    // MySQL's WHILE … DO UPDATE t, or PostgreSQL's DO UPDATE SET.
                    expect(mysql && before.is("DO"), word.equals("UPDATE"));
                    level.expectsTable &= word.equals("UPDATE") && before.is("DO");
                }
            }
            case "DELETE" -> expect(mysql, true);
            case "INSERT", "REPLACE", "MERGE" -> {
                if (!function) {
                    expect(false, true);
                }
            }
            case "CREATE",
                    "ALTER",
                    "DROP",
                    "GRANT",
                    "REVOKE",
                    "TRUNCATE",
                    "LOCK",
                    "COPY",
                    "REFRESH",
                    "RENAME",
                    "NOTIFY",
                    "LISTEN",
                    "HANDLER",
                    "COMMIT",
                    "ROLLBACK" -> {
                if (function || !(starts || word.matches("CREATE|ALTER|DROP|TRUNCATE"))) {
                    return false;
                }
                if (word.matches("CREATE|DROP") && session.temporaryTable(at)) {
                    return true;
                }
                effect = word;
                changesAll = true;
                level.expectsTable = true;
            }
            case "INTO" -> level.inList &= level.expectsTable;
            case "SELECT", "PERFORM", "WHERE", "SET", "VALUES", "RETURNING", "LOOP", "HAVING", "LIMIT", "BY" -> {
                // Not the BY of an index hint.
                level.inList &= word.equals("BY") && at(at - 2).is("FOR");
                level.expectsTable = false;
                level.writes = false;
            }
            case "ONLY", "LATERAL", "IGNORE", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "OJ" -> {}
            default -> {
                if (!function || !level.expectsTable) {
                    session.word(at);
                }
                return false;
            }
        }
        return true;
    }

    private void expect(boolean list, boolean writes) {
        level.expectsTable = true;
        level.inList = list;
        level.writes = writes;
    }

    private void name(int at) {
        String name = at(at).value();
        if (!mysql && at(at).is("CTID", "TABLEOID", "XMIN", "XMAX", "CMIN", "CMAX")) {
            effect = name;
        }
        boolean qualifies = at(at + 1).is(".");
        String schema = at(at - 1).is(".") && at(at - 2).isName() ? at(at - 2).value() : null;
        Token before = at(at - (schema == null ? 1 : 3));
        if (at(at + (qualifies ? 3 : 1)).is("%") && at(at + (qualifies ? 4 : 2)).is("TYPE", "ROWTYPE")) {
            mentions.add(new Mention(at, schema, name, Use.TYPE, -1));
        } else if (before.is("OF") && at(at - (schema == null ? 2 : 4)).is("TYPE")) {
            mentions.add(new Mention(at, schema, name, Use.TYPE, -1));
        } else if (!qualifies) {
            boolean call = at(at + 1).is("(") || before.is("CALL");
            if (level.expectsTable && (level.writes || !call)) {
                mentions.add(new Mention(at, schema, name, level.writes ? Use.WRITE : Use.READ, level.from));
                level.writes &= mysql && level.inList;
            } else if (call) {
                if (level.expectsTable || "pg_catalog".equals(schema)) {
                    session.word(at);
                }
                readsFunction |= level.expectsTable;
                calls.add(new Call(at, schema, name));
            } else if (!before.is("AS") && before.kind() != Token.Kind.NUMBER && before.kind() != Token.Kind.STRING) {
                mentions.add(new Mention(at, schema, name, isDeclaration(at, schema) ? Use.TYPE : Use.DOUBTFUL, -1));
            }
            level.expectsTable = false;
        }
    }

    /** PostgreSQL's {@code ::t}, and {@code DECLARE r t;}. */
    private boolean isDeclaration(int at, @Nullable String schema) {
        int first = at - (schema == null ? 0 : 2);
        return at(first - 1).is("::")
                || (!mysql
                        && at(first - 1).isName()
                        && at(first - 2).is("DECLARE", ";")
                        && at(at + 1).is(";", ":=", "["));
    }
}
