package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.place.Distribution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits.Dependence;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.routine.Reach;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides whether a trigger or a policy does the same on each node as in one database: it looks at its own row and at
 * broadcast tables alone, writes nowhere else, and leaves the row where it belongs. Where all shards lie on one source,
 * it may also read and write the tables that are whole there.
 */
final class RowCode {

    /** Without a parenthesis after them, which makes a function of some. */
    private static final Pattern WRITES =
            Pattern.compile("INSERT|UPDATE|DELETE|REPLACE|MERGE|TRUNCATE|CREATE|ALTER|DROP"
                    + "|RENAME|GRANT|REVOKE|COPY|LOAD|LOCK|CALL|DO|NOTIFY|REFRESH|COMMIT|ROLLBACK");

    private static final Pattern OF_ONE_NODE = Pattern.compile(
            "ALIAS|TABLE|HANDLER|TG_TABLE_NAME|TG_RELNAME|TG_RELID|CTID|TABLEOID|XMIN|NEXTVAL|CURRENT_CATALOG");

    private static final Pattern CLOCK = Pattern.compile("CURRENT_(TIMESTAMP|DATE|TIME)|LOCALTIME(STAMP)?|UTC_\\w+");

    private static final Pattern RELATIVE_TIME = Pattern.compile("(?i)E?[\\W]*(now|today|tomorrow|yesterday)[\\W\\d]*");

    /** Words that a parenthesis follows in plain syntax. */
    private static final Pattern NO_FUNCTION =
            Pattern.compile("IF|ELSE?IF|THEN|ELSE|WHEN|CASE|WHILE|UNTIL|AND|OR|XOR|NOT|IN"
                    + "|IS|LIKE|BETWEEN|EXISTS|ANY|ALL|SOME|FROM|JOIN|ON|WHERE|SELECT|RETURN|USING|CHECK|DEFAULT|AS|ROW|ARRAY|CAST"
                    + "|COALESCE|NULLIF|GREATEST|LEAST|TRIM|INTERVAL|ZONE|DIV|MOD|ASSERT|DISTINCT|VARCHAR|CHAR|CHARACTER|VARYING"
                    + "|DECIMAL|NUMERIC|(TINY|SMALL|MEDIUM|BIG)?INT|DATETIME|TIMESTAMP(TZ)?|TIME|(VAR)?BINARY|BIT");

    /** These give the same on every connection of a client. */
    private static final Pattern OF_CLIENT =
            Pattern.compile("(CURRENT_|SESSION_)?USER|CURRENT_SETTING|PG_TRIGGER_DEPTH");

    private final Change change;
    private final Scan table;
    private final Code code;
    private final String construct;

    private final Set<String> inspected;

    RowCode(Change change, Scan table, Code code, String construct) {
        this(change, table, code, construct, new HashSet<>());
    }

    private RowCode(Change change, Scan table, Code code, String construct, Set<String> inspected) {
        this.inspected = inspected;
        this.change = change;
        this.table = table;
        this.code = code;
        this.construct = construct;
    }

    /** Whether code may change a table, or run SQL that is not seen here. */
    private static boolean writes(Code code) {
        return code.tokens().stream().anyMatch(Reach::runsText)
                || IntStream.range(0, code.size()).anyMatch(at -> writesAt(code, at));
    }

    private static boolean writesAt(Code code, int at) {
        Token token = code.at(at);
        boolean function =
                token.is("INSERT", "REPLACE", "TRUNCATE") && code.at(at + 1).is("(");
        return WRITES.matcher(token.word()).matches()
                && !function
                && !code.at(at - 1).is(".");
    }

    /** Whether all shards lie on one source, which has all that the code uses. */
    private boolean isAtHome() throws SQLException {
        String source = Change.sourceOf(table);
        // A procedure may set the row's key through a parameter.
        if (code.size() == 0
                || code.has("CALL")
                || table.placement().nodes().stream()
                        .anyMatch(node -> !node.source().equals(source))) {
            return false;
        }
        Reach reach = Callers.reach(change, change.catalog().routines());
        reach.follow("", code.text(), true);
        return !reach.tables().isEmpty()
                && reach.homes().contains(source)
                && reach.obstacle(false).isEmpty();
    }

    void check() throws SQLException {
        boolean home = isAtHome();
        if (!home && writes(code)) {
            throw refused("it may write to a table, or run other SQL");
        }
        for (int at = 0; at < code.size(); at++) {
            Token token = code.at(at);
            boolean field = isField(code, at);
            boolean variable = token.kind() == Token.Kind.VARIABLE || token.is("@");
            if (!field
                    && (variable
                            || OF_ONE_NODE.matcher(token.word()).matches()
                            || (code.at(at + 1).is("VALUE") && token.is("NEXT")))) {
                throw refused((variable ? "a variable of the session" : token.word()) + " is another on each node");
            }
            if (!home && token.is("FROM", "JOIN")) {
                checkRead(at);
            } else if (token.names("NEW") || token.names("OLD")) {
                checkKeys(at);
            } else if (!home && !field) {
                checkName(at);
            }
        }
    }

    /** Whether a word is a column of the trigger's row. */
    private static boolean isField(Code code, int at) {
        return code.at(at - 1).is(".")
                && (code.at(at - 2).names("NEW") || code.at(at - 2).names("OLD"));
    }

    private void checkRead(int at) throws SQLException {
        int open = code.opening(at);
        boolean operand = (code.at(at - 1).is("DISTINCT") && code.at(at - 2).is("IS", "NOT"))
                || code.at(open - 1).is("EXTRACT", "SUBSTRING", "SUBSTR", "TRIM", "OVERLAY");
        Name name = code.name(at + 1);
        boolean rows = name != null && code.at(at + 1 + Code.length(name)).is("(");
        if (!operand && !rows && !code.at(at + 2).is("SELECT") && (name == null || !change.isBroadcast(name.last()))) {
            throw refused(
                    "it reads " + (name == null ? "a table" : name.last().name()) + ", which is not a broadcast table");
        }
    }

    private void checkName(int at) throws SQLException {
        Token token = code.at(at);
        Identifier name = token.name();
        if (name == null) {
            boolean now = token.word().isEmpty() && table.replicated() && change.dialect() == Dialect.POSTGRESQL;
            if (now && code.at(at + 1).is("::") && code.at(at + 2).word().matches("DATE|TIME.*")) {
                throw refused("a text that is cast to a time may mean now, which is another for each copy");
            }
            if (now && RELATIVE_TIME.matcher(code.text(at)).matches()) {
                throw refused(code.text(at) + " may be read as a time, which is another for each copy");
            }
            return;
        }
        if (!code.at(at + 1).is(".") && !change.isBroadcast(name)) {
            change.refuseSpread(List.of(name), construct);
        }
        Dependence dependence = Dependence.NONE;
        if (CLOCK.matcher(token.word()).matches()) {
            dependence = Dependence.CLOCK;
        } else if (code.at(at + 1).is("(")
                && !NO_FUNCTION.matcher(token.word()).matches()
                && !OF_CLIENT.matcher(token.word()).matches()) {
            Identifier schema = code.at(at - 1).is(".") ? code.at(at - 2).name() : null;
            dependence = change.catalog()
                    .function(schema == null ? null : schema.name(), name.name())
                    .dependence();
        }
        if (dependence.compareTo(Dependence.READS) >= 0 && passesInspection(name)) {
            return;
        }
        if (dependence.compareTo(Dependence.RANDOM) > 0) {
            throw refused("it calls " + name.name() + "(), which may read, write or ask its connection");
        }
        if (dependence != Dependence.NONE && table.replicated()) {
            throw refused(name.name() + " would give each copy another value");
        }
    }

    /** Checks the body of a stored function. A dump of MySQL has the functions after the triggers that call them. */
    private boolean passesInspection(Identifier function) throws SQLException {
        boolean mysql = change.dialect() == Dialect.MYSQL;
        if (!inspected.add(function.name())) {
            return true;
        }
        List<Routine> bodies = change.catalog().routines().stream()
                .filter(routine -> routine.name().equalsIgnoreCase(function.name()))
                .toList();
        for (Routine body : bodies) {
            if (!Callers.reach(change, List.of(body)).isReadable(body)) {
                return false;
            }
            new RowCode(change, table, Code.of(body.text(), change.syntax()), construct, inspected).check();
        }
        return !bodies.isEmpty()
                || (mysql && !table.replicated() && !function.name().matches("(?i)SETVAL|MATCH|.*_LOCKS?"));
    }

    /** A mention of the row or of one of its keys has to be in a place where nothing is assigned. */
    private void checkKeys(int at) throws KerfException {
        boolean whole = !code.at(at + 1).is(".");
        Token column = code.at(at + 2);
        if (!whole && keys().noneMatch(column::names)) {
            return;
        }
        Token before = code.at(at - 1);
        Token next = code.at(at + (whole ? 1 : 3));
        boolean compared = before.is("IF", "ELSIF", "ELSEIF", "WHEN", "WHILE", "WHERE", "ON", "AND", "OR", "NOT", "(");
        if (next.is(":=", ":", "[") || (next.is("=") && !compared) || before.is("FOR", "FOREACH") || followsInto(at)) {
            throw refused("it may set "
                    + (whole
                            ? "the whole row"
                            : Objects.requireNonNull(column.name()).name())
                    + ", which Kerf goes by before the trigger runs");
        }
    }

    private Stream<String> keys() {
        Distribution.Keyed keyed = table.keyed();
        Stream<String> counted = table.schema().stream()
                .flatMap(schema -> schema.columns().stream())
                .filter(column -> column.defaultValue() == ColumnSchema.Default.COUNTER)
                .map(ColumnSchema::name);
        return Stream.concat(keyed == null ? Stream.empty() : keyed.columns().stream(), counted);
    }

    /** Whether a name is in the list after INTO, or in that of a FOR loop. */
    private boolean followsInto(int at) {
        int before = at - 1;
        while (code.at(before).is(",")) {
            before -= 2;
            while (code.at(before).is(".")) {
                before -= 2;
            }
        }
        return code.at(before).is("INTO", "STRICT", "FOR", "FOREACH");
    }

    /** PostgreSQL stores the row that a trigger returns. */
    void checkReturns() throws KerfException {
        for (int at = code.find(0, "RETURN"); at >= 0; at = code.find(at + 1, "RETURN")) {
            for (int i = at + 1; i < code.size() && !code.at(i).is(";"); i++) {
                if (!code.at(i).is("NEW", "OLD", "NULL", "COALESCE", "(", ",", ")")) {
                    throw refused("it returns another row than NEW or OLD");
                }
            }
        }
    }

    /** For a built-in trigger, whose first argument is the column that it sets. */
    boolean isKey(String column) {
        return keys().anyMatch(column::equalsIgnoreCase);
    }

    KerfException refused(String reason) {
        return KerfException.refused(
                construct,
                "each " + (table.replicated() ? "copy" : "shard") + " of " + table.table() + " runs it by itself, and "
                        + reason);
    }
}
