package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.logical.Expander;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** CREATE TABLE and CREATE VIEW. A new table without a rule goes where the tables that it depends on are. */
final class Creations {
    private static final Pattern LIKE = Pattern.compile("(?i)\\bLIKE\\s*\\z");

    private static final String CHILDREN = """
            SELECT 1 FROM information_schema.REFERENTIAL_CONSTRAINTS
            WHERE CONSTRAINT_SCHEMA = DATABASE() AND UNIQUE_CONSTRAINT_SCHEMA = DATABASE() AND REFERENCED_TABLE_NAME = ?""";

    private final Change change;

    Creations(Change change) {
        this.change = change;
    }

    static boolean isTemporary(Ddl statement) {
        return (statement instanceof Ddl.CreateTable table && (table.temporary() || inTemporarySchema(table.table())))
                || (statement instanceof Ddl.CreateView view && (view.temporary() || inTemporarySchema(view.view())));
    }

    private static boolean inTemporarySchema(Name name) {
        Identifier schema = name.qualifier();
        return schema != null && schema.name().equals("pg_temp");
    }

    void table(Ddl.CreateTable create, String defaultSource) throws SQLException {
        try {
            define(create, defaultSource);
        } catch (KerfException refusal) {
            // One database would not look at the definition of a table that it has.
            Scan table = change.lookUp(create.table());
            if (create.orReplace()
                    || isTemporary(create)
                    || table.schema().isEmpty()
                    || !change.existingNodes(table).equals(table.placement().nodes())) {
                throw refusal;
            }
            if (!create.ifNotExists()) {
                throw new KerfException(ErrorCode.TABLE_EXISTS, "Table " + table.table() + " already exists", refusal);
            }
        }
    }

    private void define(Ddl.CreateTable create, String defaultSource) throws SQLException {
        if (change.placer().isSpread(create.table().last().name())) {
            change.bindThrough(ExpectedTable.withParents(change, create, ExpectedTable.catalog(change, create)));
        }
        Scan table = change.table(create.table(), true, true);
        List<Scan> related = new ArrayList<>();
        for (Name name : create.related()) {
            related.add(change.table(name, false, false));
        }
        ForeignKeys keys = new ForeignKeys(change, table, create.constraints());
        if (!change.isSpread(table)) {
            keys.requireWholeParents();
            if (!change.isUnplaced(table) && !isTemporary(create)) {
                new Sequences(change).addStandIns(table, create.span(), defaultSource);
            }
            for (Scan other : related) {
                requireLikeIfSpread(other, other);
            }
            onOneSource(
                    create,
                    table,
                    related,
                    homes(change, table),
                    create.query() == null ? "CREATE TABLE" : "CREATE TABLE ... AS SELECT");
            return;
        }
        if (isTemporary(create)) {
            throw KerfException.refused(
                    "the temporary table " + table.table(), "it has a sharding or broadcast rule. Choose another name");
        }
        if (create.query() != null) {
            throw KerfException.refused(
                    "CREATE TABLE ... AS SELECT",
                    "with a foreign key or a write in it, it has to be made on one data source. Create " + table.table()
                            + " with its columns, and then insert the rows");
        }
        Map<Scan, int[]> partners = keys.parents();
        for (Scan other : related) {
            requireLikeIfSpread(other, table);
            partners.put(other, modelNodes(table, other));
        }
        change.edits(); // A refusal must come before any unit.
        new Sequences(change).addStandIns(table, create.span(), defaultSource);
        change.sendPerNode(table, partners);
    }

    /** A parent table shows its children's rows, which would pass by the rules. */
    private void requireLikeIfSpread(Scan related, Scan suspect) throws KerfException {
        if (change.isSpread(suspect) && !isLike(change, related.name())) {
            throw KerfException.refused(
                    "INHERITS and PARTITION OF", suspect.table() + " has a sharding or broadcast rule");
        }
    }

    /** The sources where a new table without a rule may lie, the usual one first. */
    static List<String> homes(Change change, Scan table) {
        Stream<String> others = change.isUnplaced(table) ? change.catalog().sources().stream() : Stream.empty();
        return Stream.concat(Stream.of(Change.sourceOf(table)), others)
                .distinct()
                .toList();
    }

    static boolean isLike(Change change, Name related) {
        return LIKE.matcher(change.text(0, related.span().start())).find();
    }

    private static int[] modelNodes(Scan table, Scan model) throws KerfException {
        List<DataNode> nodes = table.placement().nodes();
        int[] chosen = new int[nodes.size()];
        for (int node = 0; node < chosen.length; node++) {
            chosen[node] = Change.nodeOn(model, nodes.get(node).source());
            if (chosen[node] < 0) {
                throw KerfException.refused(
                        "CREATE TABLE ... LIKE " + model.table(),
                        "that table is not on " + nodes.get(node).source() + ", where " + table.table()
                                + " has a shard. List the columns instead");
            }
        }
        return chosen;
    }

    /** With foreign_key_checks off, MySQL takes a key to a table that is yet to come. That table will follow its child. */
    private boolean isLaterParent(Ddl create, Scan other) {
        return change.dialect() == Dialect.MYSQL
                && change.isUnplaced(other)
                && create instanceof Ddl.CreateTable table
                && table.constraints().stream()
                        .map(Constraint::references)
                        .anyMatch(parent -> parent != null && parent.table().equals(other.name()));
    }

    private void joinChildren(Scan parent, Set<String> possible) throws SQLException {
        if (change.dialect() != Dialect.MYSQL
                || change.placer().passThrough()
                || parent.schemaName() != null
                || parent.schema().isPresent()) {
            return;
        }
        List<String> children = change.sourcesWith(CHILDREN, parent.table());
        if (children.size() > 1 || !possible.containsAll(children)) {
            throw new KerfException(
                    ErrorCode.UNENFORCEABLE_CONSTRAINT,
                    "Kerf refuses the table " + parent.table() + ": foreign keys on " + String.join(" and ", children)
                            + " refer to it. Put it and those tables on one data source, or make it a broadcast table");
        }
        if (!children.isEmpty()) {
            possible.retainAll(children);
        }
    }

    /** Sends the statement to the one source that has every table that it names. Of a model, any shard will do. */
    void onOneSource(Ddl create, Scan subject, List<Scan> models, List<String> homes, String construct)
            throws SQLException {
        // Only the default source is asked for a table that the catalog cannot see, as a temporary one.
        Set<String> possible = new LinkedHashSet<>(isTemporary(create) ? List.of(Change.sourceOf(subject)) : homes);
        if (create instanceof Ddl.CreateTable && !isTemporary(create)) {
            joinChildren(subject, possible);
        }
        List<Scan> others = new ArrayList<>(change.bound().scans());
        others.removeIf(scan ->
                scan.table().equals(subject.table()) && Objects.equals(scan.schemaName(), subject.schemaName()));
        for (Scan other : others) {
            if (!change.placer().passThrough()) {
                Expander.refuseCatalog(other, change.dialect(), construct);
            }
            if (isLaterParent(create, other)) {
                continue;
            }
            boolean divided = change.isDivided(other);
            if ((divided && !models.contains(other)) || (other.written() && other.replicated())) {
                throw KerfException.refused(construct, "it needs " + other.table() + ", which lies on several shards");
            }
            String home = possible.iterator().next();
            possible.removeIf(source -> Change.nodeOn(other, source) < 0);
            if (possible.isEmpty()) {
                throw KerfException.refused(
                        construct,
                        other.placement().provisional()
                                ? "there is no table " + other.table() + " on " + home
                                : subject.table() + " belongs on " + home + ", but it depends on " + other.table()
                                        + ", which is on " + Change.sourceOf(other)
                                        + ". Put them on one data source, or make " + other.table()
                                        + " a broadcast table");
            }
        }
        String source = possible.iterator().next();
        int[] nodes = change.firstNodes();
        others.forEach(other -> nodes[other.index()] = Math.max(0, Change.nodeOn(other, source)));
        change.send(source, change.template(), nodes);
    }
}
