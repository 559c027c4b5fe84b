package io.kerf.engine.admin;

import io.kerf.api.error.KerfException;
import io.kerf.api.observe.SourceHealth;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.Placement;
import io.kerf.api.place.RowLocator;
import io.kerf.api.place.Share;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.engine.admin.Contents.Table;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.source.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that new rules would look for in the wrong place. It compares each node's {@link Share} under both, and
 * asks a database only about a node whose share has changed, or is not certain.
 */
public final class Moves {
    private static final int SAMPLE = 1000;

    /** The changed tables are those whose rule may change, as long as the old one writes no more to them. */
    public record Verdict(List<String> problems, Set<String> changed) {}

    private final Rules old;
    private final Rules next;
    private final Contents contents;
    private final Map<String, String> counterparts;
    private final Set<String> down;
    private final List<String> problems = new ArrayList<>();
    private final Set<String> changed = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    private Moves(Rules old, Rules next, Health health) throws SQLException {
        this.old = old;
        this.next = next;
        this.contents = new Contents(old.sources());
        this.down = new HashSet<>();
        List<SourceHealth> answers = health.ofAll();
        for (Source source : old.sources().logical()) {
            if (old.writers(source.name()).stream()
                    .noneMatch(writer -> answers.get(writer.index()).isUp())) {
                down.add(source.name());
            }
        }
        this.counterparts = Counterparts.of(old, next, down);
    }

    /** Compares all tables. The health is that of the old sources. */
    public static Verdict between(Rules old, Rules next, Health health) throws SQLException {
        Moves moves = new Moves(old, next, health);
        Set<String> ruled = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        ruled.addAll(old.placer().ruleTables().keySet());
        ruled.addAll(next.placer().ruleTables().keySet());
        for (String table : ruled) {
            moves.check(null, table);
        }
        moves.checkOthers(ruled);
        return new Verdict(moves.problems, moves.changed);
    }

    /** The tables that no rule names, and that routers find by looking. */
    private void checkOthers(Set<String> ruled) throws SQLException {
        Set<Table> seen = new HashSet<>();
        for (Source source : old.sources().logical()) {
            boolean stays = counterparts.containsValue(source.name());
            if (down.contains(source.name()) && !stays) {
                problems.add(source + " goes or has another address, and does not answer whether it has rows");
            }
            // Looking for a table would wait for the source that is down.
            if (down.contains(source.name()) || (stays && !down.isEmpty())) {
                continue;
            }
            for (Table table : contents.tables(source.name())) {
                String name = table.name();
                boolean isShard = ruled.contains(old.placer().logicalTable(name))
                        || (stays && ruled.contains(next.placer().logicalTable(name)));
                if (!isShard && seen.add(new Table("", table.schema(), name))) {
                    check(table.schema(), name);
                }
            }
        }
    }

    private void check(@Nullable String schema, String table) {
        try {
            List<Share> before = shares(old, schema, table);
            String problem = before.isEmpty() ? null : compare(table, before, shares(next, schema, table));
            if (problem != null) {
                problems.add(problem);
            }
        } catch (SQLException e) {
            problems.add("whether the rows of " + table + " stay cannot be told (" + e.getMessage() + ")");
        }
    }

    private static List<Share> shares(Rules rules, @Nullable String schema, String table) throws SQLException {
        try {
            return rules.shares(schema, table);
        } catch (KerfException e) {
            if (Placer.isUnplaced(e)) {
                return List.of();
            }
            throw e;
        }
    }

    private @Nullable String compare(String table, List<Share> before, List<Share> after) throws SQLException {
        Map<DataNode, Share> afterByNode = new LinkedHashMap<>();
        after.forEach(share -> afterByNode.put(asOld(share.node()), share));
        if (isCopied(before) && isCopied(after)) {
            before.forEach(share -> afterByNode.remove(key(share.node())));
            return afterByNode.isEmpty()
                    ? null
                    : compareCopies(table, before.get(0).node(), afterByNode.values());
        }
        for (Share share : before) {
            Share now = afterByNode.get(key(share.node()));
            boolean same = now != null && (after.size() == 1 || now.rows().equals(share.rows()));
            if (now != null && same && (after.size() == 1 || (share.certain() && now.certain()))) {
                continue;
            }
            if (down.contains(share.node().source())) {
                if (same) {
                    continue;
                }
                return "the share of " + share.node() + " changes, and its source does not answer whether it has rows";
            }
            for (Table actual : contents.at(share.node())) {
                if (same ? movesSomeKey(table, actual) : contents.hasRows(actual)) {
                    return "table " + table + " has rows in " + share.node() + ", which "
                            + (same ? "the new rule places elsewhere" : difference(share, now, after));
                }
                if (!same) {
                    changed.add(table);
                }
            }
        }
        return null;
    }

    private String difference(Share share, @Nullable Share now, List<Share> after) {
        if (now != null) {
            return "holds " + share.rows() + " and would hold " + now.rows();
        }
        String source = share.node().source();
        boolean named = after.stream().anyMatch(other -> other.node().source().equals(source));
        return named && !source.equals(counterparts.get(source))
                ? "would be left behind, as " + source + " would be another database"
                : "would no longer be one of its nodes";
    }

    private static boolean isCopied(List<Share> shares) {
        return !shares.isEmpty()
                && shares.stream().allMatch(share -> share.rows().equals(Share.COPY));
    }

    /** A new copy must have been filled. */
    private @Nullable String compareCopies(String table, DataNode original, Collection<Share> added)
            throws SQLException {
        List<Table> originals = contents.at(original);
        long rows = contents.count(originals);
        for (Table actual : originals) {
            rows = rows == 0 && contents.hasRows(actual) ? 1 : rows;
            changed.add(table);
        }
        Contents copies = new Contents(next.sources());
        for (Share share : added) {
            long found = copies.count(copies.at(share.node()));
            if (found != rows && !originals.isEmpty()) {
                return "table " + table + " has " + rows + " rows in " + original + " but " + found
                        + " in its new copy " + share.node();
            }
        }
        return null;
    }

    /** Both rules get the same values, since a stored key may be of another type than the application's was. */
    private boolean movesSomeKey(String table, Table actual) throws SQLException {
        Placement before = old.placer().locate(actual.schema(), table, old.catalog());
        Placement after = next.placer().locate(actual.schema(), table, next.catalog());
        if (!(before.distribution() instanceof Distribution.Keyed was
                && after.distribution() instanceof Distribution.Keyed is
                && !was.columns().isEmpty()
                && was.columns().size() == is.columns().size())) {
            return false;
        }
        Optional<TableSchema> schema =
                old.catalog().table(actual.schema(), new DataNode(actual.source(), actual.name()));
        List<String> columns = was.columns().stream()
                .map(name -> schema.flatMap(found -> found.column(name))
                        .map(ColumnSchema::name)
                        .orElse(name))
                .toList();
        RowLocator oldLocator = Returned.locator(was);
        RowLocator newLocator = Returned.locator(is);
        for (@Nullable Object[] key : contents.sample(actual, columns, SAMPLE)) {
            Optional<DataNode> from = locate(before, oldLocator, key).map(Moves::key);
            if (from.isPresent() && !from.equals(locate(after, newLocator, key).map(this::asOld))) {
                return true;
            }
        }
        return false;
    }

    private static Optional<DataNode> locate(Placement placement, RowLocator locator, @Nullable Object[] key) {
        try {
            return Optional.of(placement.nodes().get(locator.locate(key.clone(), new NoStatement())));
        } catch (SQLException | RuntimeException unplaced) {
            return Optional.empty();
        }
    }

    /** A new node under the name that the old rules have for its database, which may be none. */
    private DataNode asOld(DataNode node) {
        return key(new DataNode(counterparts.getOrDefault(node.source(), "new " + node.source()), node.table()));
    }

    private static DataNode key(DataNode node) {
        return new DataNode(node.source(), node.table().toLowerCase(Locale.ROOT));
    }
}
