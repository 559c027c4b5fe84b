package io.kerf.engine.plan.control;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.Step;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.execute.state.SessionUse.Trait;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.query.FoundRows;
import io.kerf.engine.source.AdvisoryLocks;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A statement that uses the session of its connection, which clients share.
 *
 * @param readsInsertId whether it needs LAST_INSERT_ID() to be known
 * @param question what it asks its connection about the past, if anything
 */
public record SessionPlan(
        Plan plan,
        Set<Trait> traits,
        List<SetConfig> settings,
        List<Operand> locks,
        boolean readsInsertId,
        @Nullable Question question)
        implements PlanWrapper {
    private static final String DIAGNOSTICS = "SHOW WARNINGS and its like";
    private static final Operand COMPUTED = execution -> null;
    private static final String SEQUENCES = "Use the generated keys, RETURNING, or the result of nextval";

    /** PostgreSQL's set_config(name, value, local). */
    record SetConfig(Operand name, Operand local) {}

    /** A name that only a connection of the client's own can answer, and the way out where there is none. */
    record Question(String name, String remedy) {}

    /** The plan as it is, if the statement needs nothing of the kind. */
    public static Plan around(Plan plan, Bound bound, Set<Trait> known) throws SQLException {
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        traits.addAll(known);
        Set<String> names = names(bound);
        if (bound.syntax() instanceof Control.SetVariables set && !isPlain(set)) {
            // The executor finds their parts by position, which holds only for the same literals.
            bound.text(set.span());
        }
        if (FoundRows.isAnswered(bound) || bound.syntax() instanceof Control.SetVariables) {
            names.removeAll(Set.of("FOUND_ROWS", "ROW_COUNT"));
        }
        if (!bound.placer().passThrough() && (bound.syntax() instanceof Query || bound.syntax() instanceof Dml)) {
            // What is left of these follows a draw in the same statement, which checks its connection.
            if (bound.dialect() != Dialect.MYSQL) {
                names.remove("CURRVAL");
            }
            if (bound.dialect() != Dialect.H2) {
                names.remove("LASTVAL");
            }
        }
        Question question = null;
        if (FoundRows.isCounted(bound)) {
            traits.add(Trait.COUNTS_FOUND_ROWS);
        }
        for (String name : names) {
            String remedy = unanswerable(name, bound.dialect());
            if (remedy != null) {
                question = new Question(name, remedy);
                boolean draws = names.contains("NEXTVAL") || names.contains("NEXT VALUE FOR");
                traits.add(remedy.equals(SEQUENCES) && !draws ? Trait.RECALLS_SEQUENCES : Trait.RECALLS_STATEMENT);
            }
            if (AdvisoryLocks.areUsedBy(name)) {
                traits.add(Trait.NAMES_LOCKS);
            }
            if (AdvisoryLocks.areKeptBy(name)) {
                traits.add(Trait.TAKES_LOCKS);
            }
        }
        if (bound.dialect() != Dialect.POSTGRESQL
                && (Hazards.assignsVariables(bound)
                        || (!(bound.syntax() instanceof Statement.Unparsed) && names.contains("SET"))
                        || bound.all(Select.class).stream().anyMatch(select -> select.into() != null))) {
            traits.add(Trait.ASSIGNS_USER_VARIABLES);
        }
        boolean insertId = bound.dialect() == Dialect.MYSQL
                && !Collections.disjoint(names, Set.of("LAST_INSERT_ID", "@@LAST_INSERT_ID", "@@IDENTITY"));
        boolean counts = bound.lexed().isCounted() && callsWriter(bound);
        if (counts) {
            traits.add(Trait.COUNTS_WRITES);
        }
        // The compound statement that counts them tells no keys.
        if (insertId || (counts && bound.syntax() instanceof Dml.Insert)) {
            traits.add(Trait.LAST_INSERT_ID);
        }
        List<SetConfig> settings = settings(bound);
        if ((!settings.isEmpty() || traits.contains(Trait.NAMES_LOCKS)) && writesNoData(bound)) {
            traits.add(Trait.WRITES_NO_DATA);
        }
        return traits.isEmpty() && settings.isEmpty()
                ? plan
                : new SessionPlan(
                        plan, traits, settings, locks(bound), insertId && !onlySetsInsertId(bound, names), question);
    }

    private static boolean writesNoData(Bound bound) throws SQLException {
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            FunctionTraits function = bound.function(call);
            if (function.stored()
                    || (function.dependence() == FunctionTraits.Dependence.WRITES
                            && !call.function().equals("SET_CONFIG")
                            && !AdvisoryLocks.areUsedBy(call.function()))) {
                return false;
            }
        }
        return bound.syntax() instanceof Query
                && bound.tables().isEmpty()
                && bound.all(Select.class).stream().allMatch(select -> select.into() == null);
    }

    private static boolean callsWriter(Bound bound) throws SQLException {
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            FunctionTraits function = bound.function(call);
            if (function.stored() && function.dependence() == FunctionTraits.Dependence.WRITES) {
                return true;
            }
        }
        return false;
    }

    /** What a query or a SET needs for its stored functions. One that only reads rows is left alone, so that it can stream. */
    public static Set<Trait> ofCalls(Bound bound) throws SQLException {
        if (!(bound.syntax() instanceof Query || bound.syntax() instanceof Control.SetVariables)) {
            return Set.of();
        }
        boolean writes = bound.effect() == Effect.WRITE;
        if (writes || bound.tables().isEmpty()) {
            for (Expr.Call call : bound.all(Expr.Call.class)) {
                FunctionTraits function = bound.function(call);
                // H2's are not told from its own, but are taken to write.
                boolean stored = function.stored()
                        || (bound.dialect() == Dialect.H2
                                && function.dependence() == FunctionTraits.Dependence.WRITES
                                && !call.function().matches("NEXTVAL|CURRVAL|SET|.* VALUE FOR"));
                if (stored
                        && (writes
                                || (!function.returnsRows()
                                        && bound.all(Select.class).stream().allMatch(select -> select.from()
                                                .isEmpty())))) {
                    return Set.of(Trait.CALLS_FUNCTIONS);
                }
            }
        }
        return Set.of();
    }

    SessionPlan with(Plan other) {
        return new SessionPlan(other, traits, settings, locks, readsInsertId, question);
    }

    private static boolean onlySetsInsertId(Bound bound, Set<String> names) {
        return bound.syntax() instanceof Dml
                && Collections.disjoint(names, Set.of("@@LAST_INSERT_ID", "@@IDENTITY"))
                && bound.all(Expr.Call.class).stream()
                        .noneMatch(call -> call.function().equals("LAST_INSERT_ID")
                                && call.arguments().isEmpty());
    }

    private static boolean isPlain(Control.SetVariables set) {
        return set.variables().stream().allMatch(variable -> variable.scope() == Control.Scope.USER)
                && set.descendants().stream().noneMatch(Expr.Call.class::isInstance);
    }

    /** The functions and system variables that it uses; for a query or write that Kerf cannot parse, all its words. */
    private static Set<String> names(Bound bound) {
        Set<String> names = new TreeSet<>();
        bound.all(Expr.Call.class).forEach(call -> names.add(call.function()));
        for (Expr.Variable variable : bound.all(Expr.Variable.class)) {
            if (variable.system()) {
                names.add("@@" + variable.name().toUpperCase(Locale.ROOT).replaceFirst("^(SESSION|LOCAL)\\.", ""));
            }
        }
        if (bound.syntax() instanceof Statement.Unparsed unparsed) {
            if (bound.dialect() == Dialect.MYSQL && UnparsedStatements.showsDiagnostics(unparsed)) {
                names.add(DIAGNOSTICS);
            }
            List<String> words = UnparsedStatements.evaluatedWords(unparsed);
            names.addAll(words);
            List<String> all = UnparsedStatements.words(unparsed);
            if (all.indexOf("PREPARE") == 0 && !bound.placer().passThrough()) {
                // Its EXECUTE would ask the one connection that has it.
                all.stream().filter(word -> word.matches("(CURR|LAST)VAL")).forEach(names::add);
            }
            for (int i = 2; i < words.size(); i++) {
                if (words.get(i).equals("FOR") && words.get(i - 1).equals("VALUE")) {
                    names.add(words.get(i - 2) + " VALUE FOR");
                }
            }
        }
        return names;
    }

    /** The way out, if the name asks a connection about its past. */
    private static @Nullable String unanswerable(String name, Dialect dialect) {
        boolean mysql = dialect == Dialect.MYSQL;
        return switch (name) {
            case "CURRVAL", "LASTVAL", "CURRENT VALUE FOR", "PREVIOUS VALUE FOR" -> SEQUENCES;
            case "LAST_INSERT_ID", "IDENTITY", "SCOPE_IDENTITY" -> dialect == Dialect.H2 ? SEQUENCES : null;
            case "ROW_COUNT" -> mysql ? "Use the update count" : null;
            case "FOUND_ROWS" -> mysql ? "Use SELECT COUNT(*), or COUNT(*) OVER ()" : null;
            case "@@WARNING_COUNT", "@@ERROR_COUNT", DIAGNOSTICS -> "Use Statement.getWarnings()";
            default -> null;
        };
    }

    private static List<SetConfig> settings(Bound bound) {
        List<SetConfig> settings = new ArrayList<>();
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (bound.dialect() == Dialect.POSTGRESQL
                    && call.function().equals("SET_CONFIG")
                    && call.arguments().size() == 3) {
                settings.add(new SetConfig(
                        bound.operand(call.arguments().get(0)).orElse(COMPUTED),
                        bound.operand(call.arguments().get(2)).orElse(COMPUTED)));
            }
        }
        return settings;
    }

    private static List<Operand> locks(Bound bound) {
        return bound.all(Expr.Call.class).stream()
                .filter(call ->
                        call.function().equals("GET_LOCK") && !call.arguments().isEmpty())
                .map(call -> bound.operand(call.arguments().get(0)).orElse(COMPUTED))
                .toList();
    }

    private List<String> lockNames(Run run) throws SQLException {
        List<String> names = new ArrayList<>();
        for (Operand lock : locks) {
            if (!(lock.value(run) instanceof String name)) {
                return List.of();
            }
            names.add(name);
        }
        return names;
    }

    private static KerfException computedSetting() {
        return KerfException.refused(
                "this set_config()",
                "to carry the setting to every shard, Kerf needs its name as text, and is_local as a boolean");
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (readsInsertId) {
            run.executor().checkLastInsertId();
        }
        boolean direct = run.executor().isDirect();
        if (question != null && !direct) {
            throw KerfException.refused(
                    question.name(),
                    "it speaks of earlier statements on a connection, which clients share. " + question.remedy());
        }
        Set<Trait> needs = traits;
        Map<String, Boolean> set = new LinkedHashMap<>();
        for (SetConfig setting : settings) {
            if (setting.name().value(run) instanceof String name
                    && setting.local().value(run) instanceof Boolean local) {
                set.put(name.toLowerCase(Locale.ROOT), local);
            } else if (direct) {
                needs = new HashSet<>(needs);
                needs.add(Trait.LEAVES_STATE);
            } else {
                throw computedSetting();
            }
        }
        Step<Outcome> statement = () -> plan.run(run);
        // The packets of a compound statement are not those that a client of the proxy expects.
        return run.executor()
                .using(
                        new SessionUse(needs, set, lockNames(run)),
                        run.call(),
                        traits.contains(Trait.COUNTS_WRITES) ? () -> run.untapped(statement) : statement);
    }

    /** A variable or a lock outlasts the failure of its statement. */
    @Override
    public boolean repeatable() {
        return false;
    }
}
