package io.kerf.engine.plan.control;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.execute.state.SessionUse.Trait;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.OneShardPlan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.routine.Calls;
import java.sql.SQLException;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A statement that the grammar does not cover goes to the default source, unless it could mean a table that is spread. */
public final class UnparsedStatements {
    /** Behind Kerf's back these would start or end the transaction of one source. */
    private static final Set<String> TRANSACTIONAL =
            Set.of("BEGIN", "START", "COMMIT", "ROLLBACK", "XA", "SAVEPOINT", "RELEASE", "END", "ABORT");

    private static final Set<String> INSPECTING = Set.of("SHOW", "DESCRIBE", "DESC", "EXPLAIN", "HELP");
    /** One of these, by itself, leaves nothing on its connection. */
    private static final Set<String> PLAIN = Set.of(
            "SELECT",
            "INSERT",
            "UPDATE",
            "DELETE",
            "REPLACE",
            "MERGE",
            "WITH",
            "VALUES",
            "TABLE",
            "LOAD",
            "COPY",
            "NOTIFY",
            "CHECKSUM");
    /** In MySQL and H2 these commit first. */
    private static final Set<String> COMMITTING = Set.of(
            "CREATE",
            "ALTER",
            "DROP",
            "RENAME",
            "TRUNCATE",
            "GRANT",
            "REVOKE",
            "COMMENT",
            "ANALYZE",
            "OPTIMIZE",
            "REPAIR",
            "CHECK",
            "FLUSH",
            "INSTALL",
            "UNINSTALL",
            "LOCK");

    private static final Set<String> DEFINING = Set.of("CREATE", "ALTER", "DROP", "RENAME", "CALL", "DO", "RUNSCRIPT");

    private UnparsedStatements() {}

    /** {@code call} runs a CALL that no source can answer by itself. */
    public static Plan plan(Draft draft, Statement.Unparsed statement, Placer placer, @Nullable Plan call)
            throws SQLException {
        boolean analyses = Calls.isAnalysis(draft.bound());
        for (Identifier word : namesOnlyCursor(statement, draft) ? List.<Identifier>of() : statement.words()) {
            String table = placer.logicalTable(word.name());
            if (placer.isSpread(table) && !(analyses && table.equalsIgnoreCase(word.name()))) {
                throw new KerfException(
                        ErrorCode.CANNOT_PARSE,
                        "Kerf cannot parse this statement, and it names " + table + ", which no one data source holds: "
                                + statement.problem());
            }
        }
        if (analyses && call != null) {
            return call;
        }
        List<String> words = words(statement);
        String verb = words.isEmpty() ? "" : words.get(0);
        if (verb.equals("PREVIEW") || (!placer.passThrough() && (TRANSACTIONAL.contains(verb) || verb.equals("SET")))) {
            throw new KerfException(
                    ErrorCode.CANNOT_PARSE,
                    "Kerf cannot parse this " + verb + ", which concerns every data source: " + statement.problem());
        }
        if (draft.sources().areSeveral() && preparesTransaction(words)) {
            throw KerfException.refused(
                    "PREPARE TRANSACTION", "it would reach one data source, and leave the others behind");
        }
        boolean inspects = INSPECTING.contains(verb) && !words.contains("ANALYZE");
        boolean several = draft.bound().text(statement.span()).contains(";");
        Dialect dialect = draft.bound().dialect();
        if (dialect == Dialect.POSTGRESQL && words.equals(List.of("DISCARD", "ALL"))) {
            return new DiscardPlan();
        }
        boolean commits = COMMITTING.contains(verb) && dialect != Dialect.POSTGRESQL;
        boolean defines = !inspects && words.stream().anyMatch(DEFINING::contains);
        Effect effect = inspects && !several
                ? Effect.READ
                : commits || (defines && COMMITTING.contains(verb)) ? Effect.DDL : Effect.WRITE;
        if (call != null) {
            // Kerf has read all of its code.
            return SessionPlan.around(
                    call, draft.bound(), dialect == Dialect.MYSQL ? Set.of(Trait.ASSIGNS_USER_VARIABLES) : Set.of());
        }
        Calls calls = draft.calls();
        if (dialect == Dialect.MYSQL
                && verb.equals("DO")
                && calls != null
                && draft.bound().scans().isEmpty()
                && !calls.homes().contains(draft.defaultSource().name())) {
            throw calls.refused(calls.reason() + ", and DO runs on the default data source. Use SELECT");
        }
        Plan plan = new OneShardPlan(draft.routing(List.of()), draft.whole(), effect, "this statement", false, defines);
        plan = SessionPlan.around(plan, draft.bound(), traits(words, inspects, several, effect, dialect));
        return dialect == Dialect.MYSQL && verb.equals("DO") && !several && !mayUseTables(statement, draft)
                ? new TablelessPlan(plan)
                : plan;
    }

    /** That may be called after a table. */
    private static boolean namesOnlyCursor(Statement.Unparsed statement, Draft draft) {
        return words(statement).stream().limit(1).anyMatch(verb -> verb.matches("FETCH|MOVE|CLOSE"))
                && !draft.bound().text(statement.span()).contains(";");
    }

    private static boolean mayUseTables(Statement.Unparsed statement, Draft draft) throws SQLException {
        Set<String> using = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        using.addAll(List.of("SELECT", "VALUE", "NEXTVAL", "LASTVAL", "SETVAL"));
        draft.bound().catalog().routines().forEach(routine -> using.add(routine.name()));
        return draft.bound().text(statement.span()).contains(".")
                || statement.words().stream().anyMatch(word -> using.contains(word.name()));
    }

    /** Whether it is about the transaction or the session, and so about every source. */
    public static boolean isControl(Statement.Unparsed statement) {
        return words(statement).stream().limit(1).anyMatch(verb -> TRANSACTIONAL.contains(verb) || verb.equals("SET"));
    }

    /** What Kerf cannot see through is taken to do all that a statement with its verb can. */
    private static Set<Trait> traits(
            List<String> words, boolean inspects, boolean several, Effect effect, Dialect dialect) {
        String verb = words.isEmpty() ? "" : words.get(0);
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        if (inspects && !several) {
            return traits;
        }
        // H2's CALL only evaluates an expression.
        boolean plain = (PLAIN.contains(verb) || (dialect == Dialect.H2 && verb.equals("CALL"))) && !several;
        // The semicolons of a CREATE are those of a body of code, unless SET follows.
        boolean ddl = COMMITTING.contains(verb) && !(several && words.contains("SET") && !words.contains("BEGIN"));
        boolean locksTables = dialect == Dialect.MYSQL && (words.contains("LOCK") || words.contains("EXPORT"));
        if (!(plain || ddl)
                || locksTables
                || words.contains("TEMPORARY")
                || words.contains("TEMP")
                || words.contains("SET_CONFIG")) {
            traits.add(Trait.LEAVES_STATE);
        }
        if (dialect == Dialect.POSTGRESQL) {
            if (preparesTransaction(words) && !several) {
                traits.add(Trait.PREPARES);
            }
            if (several && !Collections.disjoint(words, Set.of("COMMIT", "ROLLBACK", "ABORT"))) {
                traits.add(Trait.MAY_COMMIT);
            }
        } else if (effect != Effect.DDL) {
            traits.add(Trait.ASSIGNS_USER_VARIABLES);
            if (verb.equals("CALL") && !words.contains("NEXT") && !words.contains("NEXTVAL")) {
                traits.add(Trait.CALLS_FUNCTIONS);
            }
            if (dialect == Dialect.MYSQL) {
                traits.add(Trait.LAST_INSERT_ID);
            }
            if (!plain) {
                traits.add(Trait.MAY_COMMIT);
            }
        }
        return traits;
    }

    /** The words of a statement that evaluates its expressions now; a body of code has its own past. */
    static List<String> evaluatedWords(Statement.Unparsed statement) {
        List<String> words = words(statement);
        return !words.isEmpty() && (PLAIN.contains(words.get(0)) || words.get(0).equals("CALL")) ? words : List.of();
    }

    static List<String> words(Statement.Unparsed statement) {
        return statement.words().stream()
                .filter(word -> !word.quoted())
                .map(word -> word.name().toUpperCase(Locale.ROOT))
                .toList();
    }

    /** PostgreSQL's, or H2's PREPARE COMMIT. */
    private static boolean preparesTransaction(List<String> words) {
        int transaction = Collections.indexOfSubList(words, List.of("PREPARE", "TRANSACTION"));
        return transaction == 0 || Collections.indexOfSubList(words, List.of("PREPARE", "COMMIT")) == 0;
    }

    /** SHOW WARNINGS, SHOW ERRORS and GET DIAGNOSTICS. */
    static boolean showsDiagnostics(Statement.Unparsed statement) {
        List<String> words = words(statement);
        return words.indexOf("GET") == 0
                || (words.indexOf("SHOW") == 0
                        && (words.indexOf("WARNINGS") == 1
                                || words.indexOf("ERRORS") == 1
                                || words.indexOf("COUNT") == 1));
    }
}
