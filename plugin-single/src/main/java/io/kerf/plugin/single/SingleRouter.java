package io.kerf.plugin.single;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Claims every table that reaches it. */
final class SingleRouter implements SQLRouter {
    private final SingleRule rule;

    SingleRouter(SingleRule rule) {
        this.rule = rule;
    }

    @Override
    public int order() {
        return 200;
    }

    @Override
    public Optional<Placement> place(LogicalTable table) throws SQLException {
        List<SingleRule.Entry> listed = rule.naming(table.schema(), table.name());
        for (SingleRule.Entry entry : listed) {
            if (entry.surelyCovers(table.schema()) || leadsTo(entry, table)) {
                return Optional.of(on(entry.source(), table));
            }
        }
        List<DataNode> found = table.catalog().findTable(table.schema(), table.name());
        if (!found.isEmpty()) {
            return Optional.of(on(choose(found, table), table));
        }
        // There the database creates it, or finds the client's temporary table, or says that there is none.
        String source = listed.isEmpty() || listed.get(0).schema() != null
                ? Objects.requireNonNullElse(
                        rule.defaultSource(), table.catalog().sources().get(0))
                : listed.get(0).source();
        return Optional.of(on(source, table).asProvisional());
    }

    private String choose(List<DataNode> found, LogicalTable table) throws SQLException {
        List<String> holders = found.stream().map(DataNode::source).toList();
        List<String> starred = rule.starred(table.schema());
        List<String> preferred = new ArrayList<>(holders);
        preferred.retainAll(starred);
        if (preferred.isEmpty()) {
            // The search passes over a source that is down, but such a source's table would be the one meant.
            for (String source : starred) {
                if (has(source, table)) {
                    preferred.add(source);
                }
            }
        }
        List<String> candidates = preferred.isEmpty() ? holders : preferred;
        // MariaDB makes up the same series of numbers in every database.
        boolean series = table.name().matches("seq_\\d+_to_\\d+(_step_\\d+)?");
        if (candidates.size() > 1 && !series && !isSequence(candidates.get(0), table)) {
            String name = table.schema() == null ? table.name() : table.schema() + "." + table.name();
            throw new KerfException(
                    ErrorCode.AMBIGUOUS_TABLE,
                    "Table " + name + " has no rule and exists on " + String.join(" and ", candidates)
                            + ". List the one that is meant under the tables of !SINGLE, as " + candidates.get(0) + "."
                            + name + ", or give it a sharding or broadcast rule.");
        }
        return candidates.get(0);
    }

    /** Kerf itself gives each source of a spread table the sequences that its columns draw from. The first one counts. */
    private static boolean isSequence(String source, LogicalTable table) throws SQLException {
        return table.catalog()
                .table(table.schema(), new DataNode(source, table.name()))
                .filter(TableSchema::isSequence)
                .isPresent();
    }

    /** Where only one of them gives a schema: whether the entry's source finds the table under both names. */
    private static boolean leadsTo(SingleRule.Entry entry, LogicalTable table) throws SQLException {
        DataNode node = new DataNode(entry.source(), table.name());
        return has(entry.source(), table)
                && (entry.schema() == null
                        || table.catalog().table(entry.schema(), node).isPresent());
    }

    private static boolean has(String source, LogicalTable table) throws SQLException {
        return table.catalog()
                .table(table.schema(), new DataNode(source, table.name()))
                .isPresent();
    }

    private static Placement on(String source, LogicalTable table) {
        return Placement.single(new DataNode(source, table.name()));
    }
}
