package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where Kerf's counters stand. A shard's own AUTO_INCREMENT or sequence knows little of that. */
final class Counts {
    private static final String MYSQL_SHARDS = """
            SELECT TABLE_NAME, AUTO_INCREMENT - 1 FROM information_schema.TABLES
            WHERE TABLE_SCHEMA = DATABASE() AND AUTO_INCREMENT IS NOT NULL""";

    /** Each sequence that a column owns: its OID, and the table's schema and name, and the column. */
    private static final String OWNERS = """
            SELECT d.objid, n.nspname, t.relname, lower(a.attname) FROM pg_catalog.pg_depend d
              JOIN pg_catalog.pg_sequence s ON s.seqrelid = d.objid JOIN pg_catalog.pg_class t ON t.oid = d.refobjid
              JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace
              JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid AND a.attnum = d.refobjsubid
            WHERE d.classid = t.tableoid AND d.refclassid = t.tableoid AND d.deptype IN ('a', 'i')
              AND pg_catalog.has_sequence_privilege(s.seqrelid, 'SELECT, USAGE')""";

    private Counts() {}

    /** MySQL: the next value of each table that has a rule and such a column, by its logical name in lower case. */
    static Map<String, BigInteger> nextValues(Reading reading) throws SQLException {
        Map<String, BigInteger> next = new HashMap<>();
        for (String source : reading.sources()) {
            for (Reading.Row row : reading.rows(source, MYSQL_SHARDS)) {
                if (reading.names().hasRule(row.text(0)) && !reading.names().isHidden(source, row.text(0))) {
                    next.merge(
                            LogicalNames.lower(reading.names().table(row.text(0))),
                            after(row.text(1)),
                            BigInteger::max);
                }
            }
        }
        for (Reading.Row row : next.isEmpty() ? List.<Reading.Row>of() : counters(reading)) {
            next.computeIfPresent(row.text(1), (table, known) -> known.max(after(row.text(3))));
        }
        return next;
    }

    private static BigInteger after(String last) {
        return new BigInteger(last).add(BigInteger.ONE);
    }

    /** PostgreSQL: the last value of each sequence that stands for a counter which has begun. */
    static Map<Relation, String> lastValues(Reading reading) throws SQLException {
        Map<List<String>, String> counted = new HashMap<>();
        counters(reading).forEach(row -> counted.put(List.of(row.text(0), row.text(1), row.text(2)), row.text(3)));
        Map<Relation, String> last = new HashMap<>();
        for (String source : counted.isEmpty() ? List.<String>of() : reading.sources()) {
            Map<Long, Relation> speakers = new HashMap<>();
            reading.inventory().on(source, Role.SPEAKS).forEach(relation -> speakers.put(relation.oid(), relation));
            for (Reading.Row row : reading.rows(source, OWNERS)) {
                Relation sequence = speakers.get(row.number(0));
                String table = LogicalNames.lower(reading.names().table(row.text(2)));
                String value = counted.get(List.of(row.text(1), table, row.text(3)));
                if (sequence != null && value != null && reading.names().hasRule(row.text(2))) {
                    last.put(sequence, value);
                }
            }
        }
        return last;
    }

    /** Read outside the client's transaction, as they move outside it. */
    private static List<Reading.Row> counters(Reading reading) throws SQLException {
        String there = reading.dialect() == Dialect.MYSQL
                ? "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'kerf_counters'"
                : "SELECT 1 WHERE pg_catalog.has_table_privilege(pg_catalog.to_regclass('kerf_counters'), 'SELECT')";
        List<Reading.Row> rows = new ArrayList<>();
        for (String source : reading.sources()) {
            rows.addAll(reading.catalog.withConnection(
                    source,
                    connection -> Reading.rows(connection, there).isEmpty()
                            ? List.of()
                            : Reading.rows(
                                    connection,
                                    "SELECT schema_name, table_name, column_name, last_used FROM kerf_counters")));
        }
        return rows;
    }
}
