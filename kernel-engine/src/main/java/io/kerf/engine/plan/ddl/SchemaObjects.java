package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.routine.Reach;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** DDL for anything but tables, views and indexes. The grammar gives only its words, so any that could be a table counts. */
final class SchemaObjects {
    /** What the definition of a table may need on any source. */
    private static final Set<String> EVERYWHERE = Set.of(
            "SCHEMA",
            "TYPE",
            "DOMAIN",
            "EXTENSION",
            "COLLATION",
            "CAST",
            "OPERATOR",
            "TEXT",
            "LANGUAGE",
            "CONVERSION",
            "CONSTANT",
            "DEFAULT");

    private static final Set<String> ROUTINES = Set.of("FUNCTION", "PROCEDURE", "ROUTINE", "AGGREGATE", "ALIAS");
    /** What lies with the tables that it names. */
    private static final Set<String> ATTACHED = Set.of("TRIGGER", "RULE", "POLICY", "EVENT", "VIEW", "SEQUENCE");

    private static final String BEFORE_TABLE =
            "FROM|JOIN|INTO|UPDATE|ON|TABLE|TRUNCATE|SETOF|VIEW|SEQUENCE|RENAME\\s+TO";
    private static final String PART = "[\\p{L}\\w$]++|\"[^\"]++\"|`[^`]++`";

    private final Change change;
    private final Ddl.Other statement;
    private final List<Identifier> words;
    private final String kind;
    private final String construct;
    private final String defaultSource;
    private boolean unchecked;

    SchemaObjects(Change change, Ddl.Other statement, String defaultSource) {
        this.change = change;
        this.statement = statement;
        this.words = statement.words();
        this.kind = statement.kind();
        this.construct = statement.verb() + " " + kind;
        this.defaultSource = defaultSource;
    }

    static boolean isTemporary(Ddl.Other statement) {
        return statement.words().stream().limit(3).map(Code::keyword).anyMatch(word -> word.matches("TEMP(ORARY)?"));
    }

    void plan() throws SQLException {
        if (kind.equals("VIEW") && words.stream().map(Code::keyword).anyMatch("RENAME"::equals)) {
            for (Name view : namesAfter("VIEW")) {
                DependentViews.refuseRenaming(change, view.last(), null);
                if (!change.code(statement.span()).has("RENAME", "TO")) {
                    DependentViews.refuseRelabelling(change, view);
                }
            }
        }
        if (change.placer().passThrough()) {
            change.sendTo(List.of(defaultSource));
        } else if (LogicalDatabase.covers(statement, change.dialect())) {
            LogicalDatabase.plan(change, statement);
        } else if (!new TableParts(change, statement).plan()
                && !(kind.equals("SEQUENCE") && SingleSequences.follow(change, statement))) {
            send(targets());
        }
    }

    private void send(Collection<String> targets) throws SQLException {
        Code code = change.code(statement.span());
        Name name = change.dialect() == Dialect.MYSQL ? code.name(code.after(kind)) : null;
        Identifier database = name == null ? null : name.qualifier();
        boolean own = database == null || change.placer().isLogicalDatabase(database);
        if (name != null && database != null && own) {
            change.edits()
                    .replace(name.span(), SqlText.of(change.text(name.last().span())));
        }
        RoutineNames names = new RoutineNames(change, ROUTINES.contains(kind) ? code : code.from(code.size()));
        for (String source : names.among(targets)) {
            boolean checks = unchecked
                    && change.rows(source, "SHOW check_function_bodies")
                            .get(0)
                            .get(0)
                            .equals("on");
            if (checks) {
                change.sendText(source, "SET LOCAL check_function_bodies = off");
            }
            names.send(source);
            if (checks) {
                change.sendText(source, "SET LOCAL check_function_bodies = on");
            }
        }
        if (name != null && own && ROUTINES.contains(kind)) {
            change.units()
                    .forEach(unit -> change.objects().put(unit, name.last().name()));
        }
    }

    private Collection<String> targets() throws SQLException {

        if (EVERYWHERE.contains(kind)) {
            if (kind.equals("SCHEMA")
                    && words.stream().skip(1).map(Code::keyword).anyMatch("CREATE"::equals)) {
                throw KerfException.refused(
                        "CREATE SCHEMA with objects in it",
                        "they need not belong on every data source." + " Create them in statements of their own");
            }
            if (construct.equals("DROP SCHEMA") && change.dialect() == Dialect.POSTGRESQL) {
                keepLedger();
            }
            return change.catalog().sources();
        }
        if (!ROUTINES.contains(kind) && !ATTACHED.contains(kind)) {
            throw KerfException.refused(
                    construct, "Kerf cannot tell which data sources it is meant for. Run it directly on those");
        }
        boolean dropsRoutine = statement.verb().equals("DROP") && ROUTINES.contains(kind);
        if (statement.verb().equals("CREATE") && (ROUTINES.contains(kind) || kind.equals("TRIGGER"))) {
            StoredCodeCheck code = new StoredCodeCheck(change, statement);
            Reach reach = code.check(construct);
            if (ROUTINES.contains(kind)
                    && !isTemporary(statement)
                    && (reach.tableHomes().isEmpty()
                            || reach.homes().size() < change.catalog().sources().size())) {
                return sourcesOf(reach, code);
            }
            unchecked = reach.namesSequences()
                    && code.isValidated(reach)
                    && change.catalog().sources().size() > 1;
        } else if (ROUTINES.contains(kind) && statement.verb().equals("ALTER")) {
            refuseRenaming();
        } else if (!ROUTINES.contains(kind)) {
            change.refuseSpread(words, construct);
        }
        if (dropsRoutine && words.stream().map(Code::keyword).anyMatch("EXISTS"::equals)) {
            return change.catalog().sources();
        }
        List<String> copies = sourcesOfSequence();
        if (!copies.isEmpty()) {
            return copies;
        }
        Set<String> targets = sourcesOfTables();
        if (targets.size() > 1) {
            throw KerfException.refused(
                    construct,
                    "it names tables on " + String.join(" and ", targets) + ", and runs within one database");
        }
        boolean creates = statement.verb().equals("CREATE");
        if (targets.isEmpty() && creates && ROUTINES.contains(kind) && !isTemporary(statement)) {
            return change.catalog().sources();
        }
        // A version that is left on another source would go on being used there.
        if (targets.isEmpty() || ROUTINES.contains(kind) || change.dialect() != Dialect.POSTGRESQL) {
            targets.addAll(holders());
        }
        return targets.isEmpty() ? List.of(defaultSource) : targets;
    }

    /** For a routine that not every source can run as it is. Where none can, a call brings the tables to any of them. */
    private Collection<String> sourcesOf(Reach reach, StoredCodeCheck code) throws SQLException {
        boolean validated = code.isValidated(reach);
        Set<String> targets = new LinkedHashSet<>(reach.homes());
        if (!targets.isEmpty()) {
            // A version that is left on another source would go on being used there.
            targets.addAll(holders());
            unchecked = validated && (targets.size() > reach.homes().size() || reach.namesSequences());
            return targets;
        }
        unchecked = validated;
        targets.addAll(change.catalog().sources());
        if (code.isBound()) {
            targets.retainAll(reach.holders());
            reach.tables().forEach(table -> targets.removeIf(source -> Change.nodeOn(table.scan(), source) < 0));
            if (targets.isEmpty()) {
                throw KerfException.refused(
                        construct,
                        "PostgreSQL binds this body to tables that share no data source. Write it as a string: AS $$ … $$");
            }
        }
        return targets;
    }

    /** Under its new name, what a database runs by itself might call it. */
    private void refuseRenaming() throws SQLException {
        Code code = change.code(statement.span());
        Name name = code.name(code.after(kind));
        int rename = code.find(0, "RENAME", "TO");
        if (name != null && rename >= 0) {
            String reason = Callers.calledBy(change, name.last().name() + "(").spread();
            if (!reason.isEmpty()) {
                Callers.refuseAny(change, code.at(rename + 2).value(), construct, reason);
            }
        }
    }

    /** Without those tables no later statement could change several sources, not even to make the schema again. */
    private void keepLedger() throws SQLException {
        String sql = "SELECT 1 FROM pg_tables WHERE tablename = 'kerf_decision' AND schemaname = ?";
        for (String source : change.catalog().sources()) {
            for (Identifier schema : words) {
                if (hasRow(change, source, sql, schema)) {
                    throw KerfException.refused(
                            "DROP SCHEMA " + schema.name(),
                            "it holds the tables by which Kerf commits on several data sources. Drop the objects in it instead");
                }
            }
        }
    }

    /** Empty unless several sources have the sequence. A stand-in follows its name, and none of its options. */
    private List<String> sourcesOfSequence() throws SQLException {
        List<Name> names = namesAfter("SEQUENCE");
        if (!kind.equals("SEQUENCE") || names.isEmpty()) {
            return List.of();
        }
        Name name = names.get(0);
        Sequences sequences = new Sequences(change);
        List<String> all = sequences.holders(name, true);
        boolean everyCopy = statement.verb().equals("DROP")
                || words.stream().map(Code::keyword).anyMatch(Set.of("RENAME", "SCHEMA", "OWNER")::contains);
        return all.size() < 2 ? List.of() : everyCopy ? all : sequences.holders(name, false);
    }

    /** The sources of the existing tables and sequences that follow words such as FROM. */
    private Set<String> sourcesOfTables() throws SQLException {
        List<Name> names = namesAfter(BEFORE_TABLE);
        for (Name column : namesAfter("OWNED\\s+BY")) {
            if (column.qualifier() != null) {
                names.add(new Name(
                        column.span(), column.parts().subList(0, column.parts().size() - 1)));
            }
        }
        Set<String> found = new LinkedHashSet<>();
        for (Name name : names) {
            try {
                Scan table = change.lookUp(name);
                if (table.schema().isPresent() && !change.isSpread(table)) {
                    found.add(Change.sourceOf(table));
                }
            } catch (KerfException e) {
                if (e.code() != ErrorCode.UNKNOWN_TABLE) {
                    throw e;
                }
            }
        }
        return found;
    }

    /** Goes by the text, since a body in quotes has no tokens. */
    private List<Name> namesAfter(String keywords) {
        Pattern named = Pattern.compile(
                "(?i)\\b(?:%s)\\b(?=\\s*+(?:(?:IF|NOT|EXISTS|ONLY)\\s++){0,3}+((?:%s)(?:\\.(?:%2$s)){0,3}))"
                        .formatted(keywords, PART));
        Pattern part = Pattern.compile(PART);
        return named.matcher(change.text(statement.span()))
                .results()
                .map(match -> part.matcher(match.group(1))
                        .results()
                        .map(word -> identifier(word.group()))
                        .toList())
                .distinct()
                .map(parts -> new Name(statement.span(), parts))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private Identifier identifier(String word) {
        boolean quoted = word.startsWith("\"") || word.startsWith("`");
        return new Identifier(
                statement.span(),
                quoted ? word.substring(1, word.length() - 1) : change.syntax().fold(word),
                quoted);
    }

    /** The sources that have a routine, trigger or event of the statement's name. */
    private List<String> holders() throws SQLException {
        String view = ROUTINES.contains(kind) ? "ROUTINE" : kind;
        Name name = namesAfter(kind).stream().findFirst().orElse(null);
        return holders(change, view, name);
    }

    static List<String> holders(Change change, String view, @Nullable Name name) throws SQLException {
        boolean mysql = change.dialect() == Dialect.MYSQL;
        if (name == null || !(view.equals("ROUTINE") || view.equals("TRIGGER") || (mysql && view.equals("EVENT")))) {
            return List.of();
        }
        String sql = "SELECT 1 FROM INFORMATION_SCHEMA.%1$sS WHERE %1$s_NAME = ? AND %1$s_SCHEMA %2$s"
                .formatted(view, mysql ? "= DATABASE()" : "<> 'pg_catalog'");
        List<String> holders = new ArrayList<>();
        for (String source : change.catalog().sources()) {
            if (hasRow(change, source, sql, name.last())) {
                holders.add(source);
            }
        }
        return holders;
    }

    private static boolean hasRow(Change change, String source, String sql, Identifier name) throws SQLException {
        return !change.catalog()
                .withConnection(source, connection -> Sql.rows(connection, sql, name.name()))
                .isEmpty();
    }
}
