package io.kerf.engine.plan.ddl;

import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * PostgreSQL's sequences in the defaults of a table on several sources. Kerf draws from the default source, but each shard
 * needs a sequence of that name. So the others get a stand-in that is used up: drawing from it fails, and repeats no value.
 */
final class Sequences {
    private static final Pattern DRAW = Pattern.compile("(?i)\\bnextval\\s*\\(\\s*'([^'\\\\]+)'");
    private static final String FIND = """
            SELECT format('%I.%I', n.nspname, c.relname), s.seqmin = -1 AND s.seqmax = 0 AND s.seqincrement = 1
            FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE s.seqrelid = to_regclass(?)""";

    private record Found(String qualifiedName, boolean standIn) {}

    private final Change change;

    Sequences(Change change) {
        this.change = change;
    }

    /** Call this before the units of the statement itself are added. */
    void addStandIns(Scan table, Span statement, String defaultSource) throws SQLException {
        List<DataNode> nodes = table.placement().nodes();
        if (change.dialect() != Dialect.POSTGRESQL || change.placer().passThrough()) {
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
        Serials serials = new Serials(change, defaultSource);
        serials.nameIdentities(table, statement);
        Set<String> names = new LinkedHashSet<>();
        for (MatchResult draw : DRAW.matcher(change.text(statement)).results().toList()) {
            Span literal = new Span(statement.start() + draw.start(1) - 1, statement.start() + draw.end(1) + 1);
            if (!serials.useOwn(table, draw.group(1), literal)) {
                names.add(draw.group(1));
            }
        }
        for (String name : names) {
            for (Found real : find(defaultSource, name)) {
                for (String source :
                        nodes.stream().map(DataNode::source).distinct().toList()) {
                    if (find(source, real.qualifiedName()).isEmpty()) {
                        create(source, real.qualifiedName());
                    }
                }
            }
        }
    }

    private void create(String source, String name) throws SQLException {
        String body = "BEGIN CREATE SEQUENCE IF NOT EXISTS %s MINVALUE -1 MAXVALUE 0; PERFORM setval(%s, 0); END"
                .formatted(name, change.syntax().literal(name));
        change.sendText(source, "DO " + change.syntax().literal(body));
    }

    /** The sources that have a sequence of this name. */
    List<String> holders(String name, boolean withStandIns) throws SQLException {
        List<String> holders = new ArrayList<>();
        for (String source : change.catalog().sources()) {
            if (find(source, name).stream().anyMatch(found -> withStandIns || !found.standIn())) {
                holders.add(source);
            }
        }
        return holders;
    }

    /** One, or none. */
    private List<Found> find(String source, String name) throws SQLException {
        return change.inSession(source, connection -> {
            try (PreparedStatement query = connection.prepareStatement(FIND)) {
                query.setString(1, name);
                try (ResultSet row = query.executeQuery()) {
                    return row.next() ? List.of(new Found(row.getString(1), row.getBoolean(2))) : List.<Found>of();
                }
            }
        });
    }
}
