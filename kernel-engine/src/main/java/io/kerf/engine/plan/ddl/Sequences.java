package io.kerf.engine.plan.ddl;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Sequences in the defaults of a table on several sources. Kerf draws from the default source, but each shard needs a
 * sequence of that name. So the others get a stand-in that is used up: drawing from it fails, and repeats no value.
 */
final class Sequences {
    private static final Pattern DRAW = Pattern.compile("(?i)\\bnextval\\s*\\(\\s*'([^'\\\\]+)'");
    private static final Pattern BEFORE_DRAW = Pattern.compile("(?i)\\bDEFAULT[\\s(]+(?:pg_catalog\\.)?$");
    private static final Pattern AFTER_DRAW = Pattern.compile("(?:::\\w++|[\\s)])*+(?:[,;a-zA-Z]|$)");

    private static final String FIND = """
            SELECT format('%I.%I', n.nspname, c.relname), s.seqmin = -1 AND s.seqmax = 0 AND s.seqincrement = 1
            FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE s.seqrelid = to_regclass(?)""";

    private record Found(String sql, boolean standIn) {}

    private final Change change;

    Sequences(Change change) {
        this.change = change;
    }

    /** Call this before the units of the statement itself are added. */
    void addStandIns(Scan table, Span statement, String defaultSource) throws SQLException {
        List<DataNode> nodes = table.placement().nodes();
        boolean postgres = change.dialect() == Dialect.POSTGRESQL;
        if (change.placer().passThrough() || (!postgres && nodes.size() == 1)) {
            return;
        }
        if (nodes.size() == 1) {
            String home = nodes.get(0).source();
            for (String name : DRAW.matcher(change.text(statement))
                    .results()
                    .map(draw -> draw.group(1))
                    .distinct()
                    .toList()) {
                if (!home.equals(defaultSource)) {
                    SingleSequences.move(change, name, home);
                }
            }
            return;
        }
        for (String name : postgres ? quoted(table, statement, defaultSource) : named(statement)) {
            for (Found real : find(defaultSource, name)) {
                for (String source :
                        nodes.stream().map(DataNode::source).distinct().toList()) {
                    if (find(source, postgres ? real.sql() : name).isEmpty()) {
                        create(source, real.sql());
                    }
                }
            }
        }
    }

    /** PostgreSQL's, but for those that the table's own columns own. */
    private Set<String> quoted(Scan table, Span statement, String defaultSource) throws SQLException {
        Serials serials = new Serials(change, defaultSource);
        serials.nameIdentities(table, statement);
        Set<String> names = new LinkedHashSet<>();
        for (MatchResult draw : DRAW.matcher(change.text(statement)).results().toList()) {
            Span literal = new Span(statement.start() + draw.start(1) - 1, statement.start() + draw.end(1) + 1);
            String text = change.text(statement);
            boolean alone = BEFORE_DRAW.matcher(text.substring(0, draw.start())).find()
                    && AFTER_DRAW.matcher(text.substring(draw.end())).lookingAt();
            if (!serials.useOwn(table, draw.group(1), literal, alone)) {
                names.add(draw.group(1));
            }
        }
        return names;
    }

    /** MariaDB's and H2's. A dump qualifies them by the logical database, which no source knows. */
    private Set<String> named(Span statement) throws SQLException {
        Code code = change.code(statement);
        Set<String> names = new LinkedHashSet<>();
        for (int i = 2; i < code.size(); i++) {
            boolean draws = (code.at(i - 2).is("NEXTVAL") && code.at(i - 1).is("("))
                    || (code.at(i - 2).is("VALUE") && code.at(i - 1).is("FOR"));
            Name name = draws ? code.name(i) : null;
            Identifier database = name == null ? null : name.qualifier();
            if (name != null && database != null && change.placer().isLogicalDatabase(database)) {
                change.edits()
                        .replace(name.span(), SqlText.of(change.text(name.last().span())));
            }
            if (name != null) {
                names.add(name.last().name());
            }
        }
        return names;
    }

    private void create(String source, String name) throws SQLException {
        if (change.dialect() == Dialect.POSTGRESQL) {
            String body = "BEGIN CREATE SEQUENCE IF NOT EXISTS %s MINVALUE -1 MAXVALUE 0; PERFORM setval(%s, 0); END"
                    .formatted(name, change.syntax().literal(name));
            change.sendText(source, "DO " + change.syntax().literal(body));
        } else if (change.dialect() == Dialect.H2) {
            change.sendText(source, "CREATE SEQUENCE " + name + " START WITH 0 MINVALUE -1 MAXVALUE 0 EXHAUSTED");
        } else {
            change.sendText(source, "CREATE SEQUENCE " + name + " START WITH 0 MINVALUE -1 MAXVALUE 0 NOCACHE");
            change.sendText(source, "DO NEXTVAL(" + name + ")");
        }
    }

    /** The sources that have a sequence of this name. */
    List<String> holders(Name name, boolean withStandIns) throws SQLException {
        String text = change.dialect() == Dialect.POSTGRESQL
                ? name.parts().stream()
                        .map(part -> Dialect.POSTGRESQL.quote(part.name()))
                        .collect(Collectors.joining("."))
                : name.last().name();
        List<String> holders = new ArrayList<>();
        for (String source : change.catalog().sources()) {
            if (find(source, text).stream().anyMatch(found -> withStandIns || !found.standIn())) {
                holders.add(source);
            }
        }
        return holders;
    }

    /** One, or none. */
    private List<Found> find(String source, String name) throws SQLException {
        String quoted = change.dialect().quote(name);
        if (change.dialect() == Dialect.POSTGRESQL) {
            return change.rows(source, FIND, name).stream()
                    .map(row -> new Found(row.get(0), row.get(1).startsWith("t")))
                    .toList();
        }
        List<List<String>> bounds = change.dialect() == Dialect.H2
                ? change.rows(
                        source,
                        "SELECT MINIMUM_VALUE, MAXIMUM_VALUE FROM INFORMATION_SCHEMA.SEQUENCES"
                                + " WHERE SEQUENCE_SCHEMA = CURRENT_SCHEMA AND SEQUENCE_NAME = ?",
                        name)
                : change.rows(
                        source,
                        "SELECT 1 FROM information_schema.TABLES"
                                + " WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE = 'SEQUENCE' AND TABLE_NAME = ?",
                        name);
        if (change.dialect() == Dialect.MYSQL && !bounds.isEmpty()) {
            bounds = change.rows(source, "SELECT minimum_value, maximum_value FROM " + quoted);
        }
        return bounds.stream()
                .map(row -> new Found(quoted, row.equals(List.of("-1", "0"))))
                .toList();
    }
}
