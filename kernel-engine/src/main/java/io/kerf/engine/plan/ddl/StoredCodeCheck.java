package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.routine.Reach;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Any routine may be made, since its calls are judged. But what a database runs by itself must not need a sharded table. */
final class StoredCodeCheck {

    private static final String TRIGGERS = """
            SELECT DISTINCT n.nspname, c.relname, t.tgname FROM pg_catalog.pg_trigger t
            JOIN pg_catalog.pg_class c ON c.oid = t.tgrelid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
            WHERE t.tgfoid = pg_catalog.to_regprocedure(?)""";

    private final Change change;
    private final Ddl.Other statement;
    private final Code whole;

    StoredCodeCheck(Change change, Ddl.Other statement) {
        this.change = change;
        this.statement = statement;
        this.whole = change.code(statement.span());
    }

    /** For CREATE of a routine, or of a trigger on a table without a rule. Returns what its code uses. */
    Reach check(String construct) throws SQLException {
        Code body = body();
        Name name = whole.name(whole.after(statement.kind()));
        String own = name == null ? "" : name.last().name();
        // Not the version that it replaces.
        Reach reach = Callers.reach(
                change,
                change.dialect() == Dialect.H2
                        ? List.of()
                        : change.catalog().routines().stream()
                                .filter(other -> !other.name().equalsIgnoreCase(own))
                                .toList());
        if (change.dialect() == Dialect.H2 || statement.kind().equals("AGGREGATE")) {
            change.refuseSpread(statement.words(), construct);
            return reach;
        }
        for (Identifier word : statement.words()) {
            if (!change.placer().logicalTable(word.name()).equals(word.name())) {
                change.refuseSpread(List.of(word), construct);
            }
        }
        reach.follow(own, body == null ? change.text(statement.span()) : body.text(), body != null);
        if (change.dialect() == Dialect.POSTGRESQL && whole.has("RETURNS", "TRIGGER") && name != null) {
            checkTriggers(name, body);
        }
        if (!reach.spread().isEmpty()) {
            if (statement.kind().equals("TRIGGER")) {
                throw KerfException.refused(construct, reach.spread());
            }
            Callers.refuseAny(change, own, construct, reach.spread());
        }
        return reach;
    }

    /** Whether PostgreSQL binds the body to its tables for good. */
    boolean isBound() {
        return change.dialect() == Dialect.POSTGRESQL && RoutineNames.bodyStart(whole) < whole.size();
    }

    /** Whether PostgreSQL would look for the tables of a body that is a string. Of PL/pgSQL it checks only syntax and types. */
    boolean isValidated(Reach reach) {
        String language = whole.text(whole.find(0, "LANGUAGE") + 1).toLowerCase(Locale.ROOT);
        return change.dialect() == Dialect.POSTGRESQL
                && !isBound()
                && (reach.namesTypes() || !language.contains("plpgsql"));
    }

    /** Null if it is not SQL that Kerf can read. */
    private @Nullable Code body() {
        if (change.dialect() == Dialect.H2) {
            return null;
        }
        if (change.dialect() == Dialect.MYSQL) {
            return whole.from(
                    statement.kind().equals("TRIGGER")
                            ? whole.after("ROW")
                            : whole.closing(whole.find(whole.after(statement.kind()), "(")));
        }
        if (RoutineNames.bodyStart(whole) < whole.size()) {
            return whole.from(RoutineNames.bodyStart(whole));
        }
        int language = whole.find(0, "LANGUAGE");
        String name = language < 0 ? "" : change.text(whole.at(language + 1).span());
        if (!name.matches("(?i)['\"]?(plpg)?sql['\"]?")) {
            return null;
        }
        Lexed text = change.lexed();
        for (int as = whole.find(0, "AS"); as >= 0; as = whole.find(as + 1, "AS")) {
            for (int slot = 0; slot < text.literalCount(); slot++) {
                if (text.literalStart(slot) == whole.at(as + 1).span().start()
                        && text.literalValue(slot) instanceof String body) {
                    return Code.of(body, change.syntax());
                }
            }
        }
        return null;
    }

    /** A function that is replaced has to suit the triggers that call it. */
    private void checkTriggers(Name function, @Nullable Code body) throws SQLException {
        Set<String> checked = new HashSet<>();
        for (String source : change.catalog().sources()) {
            for (List<String> row : change.rows(source, TRIGGERS, change.text(function.span()) + "()")) {
                String logical = change.placer().logicalTable(row.get(1));
                if (!change.placer().isSpread(logical) || !checked.add(row.get(0) + "." + logical)) {
                    continue;
                }
                Span span = function.span();
                Scan table = change.lookUp(new Name(
                        span,
                        List.of(
                                new Identifier(span, row.get(0), true),
                                new Identifier(span, change.syntax().fold(logical), false))));
                RowCode code = new RowCode(
                        change, table, body == null ? whole : body, "this function for the trigger " + row.get(2));
                code.check();
                code.checkReturns();
            }
        }
    }
}
