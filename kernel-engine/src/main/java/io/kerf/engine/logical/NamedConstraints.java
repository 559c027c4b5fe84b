package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.SetConstraints;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's SET CONSTRAINTS with names, each of which stands for a constraint on every shard of its table. */
final class NamedConstraints {
    private static final String ALL = """
            SELECT n.nspname, c.conname, COALESCE(t.relname, ''), c.condeferrable::int,
              COALESCE(array_position(current_schemas(true), n.nspname), 0)
            FROM pg_catalog.pg_constraint c JOIN pg_catalog.pg_namespace n ON n.oid = c.connamespace
              LEFT JOIN pg_catalog.pg_class t ON t.oid = c.conrelid
            WHERE c.oid >= 16384""";

    /** @param rank its schema's place in the search path, from 1; else 0 */
    private record Constraint(String schema, String actual, String table, boolean deferrable, long rank) {}

    private final Reading reading;
    private final List<Constraint> constraints = new ArrayList<>();

    private NamedConstraints(Reading reading) throws SQLException {
        this.reading = reading;
        for (String source : reading.sources()) {
            for (Reading.Row row : reading.rows(source, ALL)) {
                constraints.add(
                        new Constraint(row.text(0), row.text(1), row.text(2), row.number(3) == 1, row.number(4)));
            }
        }
    }

    /** The statement with the qualified names of all sources; null for any other SET. */
    static @Nullable String expand(Reading reading, String sql) throws SQLException {
        SetConstraints set = SetConstraints.read(sql, reading.syntax);
        if (set == null) {
            return null;
        }
        NamedConstraints known = new NamedConstraints(reading);
        Set<String> actual = new TreeSet<>();
        for (List<String> name : set.names()) {
            for (Constraint one : known.find(name)) {
                if (set.deferred() && !one.deferrable()) {
                    throw failure(name, "is not deferrable", "42809");
                }
                actual.add(Dialect.POSTGRESQL.quote(one.schema()) + "." + Dialect.POSTGRESQL.quote(one.actual()));
            }
        }
        return "SET CONSTRAINTS " + String.join(", ", actual) + " " + set.mode();
    }

    /** All of that name in its schema, or in the first of the search path that has any. */
    private List<Constraint> find(List<String> name) throws SQLException {
        int last = name.size() - 1;
        List<Constraint> found = new ArrayList<>();
        for (Constraint one : constraints) {
            if ((last == 0 ? one.rank() > 0 : one.schema().equals(name.get(last - 1)))
                    && reading.names().part(one.actual(), one.table()).equals(name.get(last))) {
                found.add(one);
            }
        }
        String schema = found.stream()
                .min(Comparator.comparingLong(Constraint::rank))
                .orElseThrow(() -> failure(name, "does not exist", "42704"))
                .schema();
        return found.stream().filter(one -> one.schema().equals(schema)).toList();
    }

    private static SQLException failure(List<String> name, String problem, String state) {
        return new SQLException("constraint \"" + name.get(name.size() - 1) + "\" " + problem, state);
    }
}
