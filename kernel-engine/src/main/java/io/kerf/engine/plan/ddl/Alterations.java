package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.Distribution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Alteration;
import io.kerf.api.sql.ColumnDefinition;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** ALTER TABLE and RENAME TABLE. */
final class Alterations {
    /** Actions that only set an option, or do the same to each shard. H2's ALTER COLUMN … SET DATA TYPE is not here. */
    private static final Pattern HARMLESS = Pattern.compile(
            "ALTER( COLUMN)?( IF EXISTS)? \\S+ (SET(?! EXPRESSION| DATA)|DROP|ADD|RESET|RESTART|SELECTIVITY)\\b.*"
                    + "|(DROP PRIMARY KEY|(ADD|DROP|TRUNCATE|COALESCE|REORGANIZE|REBUILD|ANALYZE|OPTIMIZE) PARTITION"
                    + "|PARTITION BY|REMOVE PARTITIONING|ALGORITHM|LOCK|FORCE|ENGINE|COMMENT|AUTO_INCREMENT|ROW_FORMAT"
                    + "|(MIN|MAX)_ROWS|AVG_ROW_LENGTH|CHECKSUM|PACK_KEYS|DELAY_KEY_WRITE|PAGE_COMPRESS\\w+|ENCRYPT\\w+"
                    + "|KEY_BLOCK_SIZE|COMPRESSION|STATS_\\w+|ORDER BY|(DEFAULT )?(CHARACTER SET|CHARSET|COLLATE)|ENABLE"
                    + "|DISABLE|NO FORCE|OWNER TO|REPLICA IDENTITY|RESET|SET(?! SCHEMA))\\b.*");

    private static final Pattern COMPUTES = Pattern.compile("(?i)\\b(AS|USING|ZEROFILL)\\b");

    private final Change change;

    Alterations(Change change) {
        this.change = change;
    }

    void alter(Ddl.AlterTable alter, String defaultSource) throws SQLException {
        for (Alteration alteration : alter.alterations()) {
            if (alteration instanceof Alteration.Rename) {
                DependentViews.refuseRenaming(change, alter.table().last(), null);
            } else if (alteration instanceof Alteration.RenameColumn column) {
                DependentViews.refuseRelabelling(change, alter.table());
                DependentViews.refuseRenaming(change, alter.table().last(), column.name());
            } else if (alteration instanceof Alteration.AddColumn added) {
                DependentViews.refuseAdding(
                        change, alter.table(), added.column().name());
            } else if (alteration instanceof Alteration.DropColumn column) {
                DependentViews.refuseDropping(change, alter.table(), column.name());
            }
        }
        if (alter.alterations().size() == 1
                && alter.alterations().get(0) instanceof Alteration.Rename rename
                && namesRule(List.of(alter.table(), rename.newName()))) {
            if (!alter.ifExists() || change.lookUp(alter.table()).schema().isPresent()) {
                new Renames(change).plan(List.of(alter.table()), List.of(rename.newName()));
            }
            return;
        }
        Scan table = change.table(alter.table(), false, true);
        List<Constraint> added = new ArrayList<>();
        for (Alteration alteration : alter.alterations()) {
            if (alteration instanceof Alteration.AddConstraint add) {
                added.add(add.constraint());
            } else if (alteration instanceof Alteration.Rename rename) {
                Name name = rename.newName();
                Scan target = change.dialect() == Dialect.MYSQL
                        ? change.table(name, true, true)
                        : change.lookUp(alter.table(), name.last());
                renameSource(List.of(table), List.of(target));
            } else if (alteration instanceof Alteration.Other other) {
                checkOther(table, other);
            } else if (table.keyed() != null) {
                checkKeyColumns(table, alteration);
            }
        }
        if (table.placement().provisional()) {
            // The database will say that there is no such table, unless it is a temporary one.
            change.sendTo(List.of(Change.sourceOf(table)));
            return;
        }
        NewKeys.requireKept(change, table, alter);
        Map<Scan, int[]> parents = new ForeignKeys(change, table, added).parents();
        NewCounters counters = new NewCounters(change, table);
        if (table.placement().nodes().size() > 1) {
            counters.settle(alter);
            new NewValues(change, table).settle(alter);
        }
        new Sequences(change).addStandIns(table, alter.span(), defaultSource);
        change.sendPerNode(table, parents);
        counters.renumber();
    }

    private void checkKeyColumns(Scan table, Alteration alteration) throws KerfException {
        if (alteration instanceof Alteration.DropColumn drop) {
            refuseKeyColumn(table, drop.name(), "dropping");
        } else if (alteration instanceof Alteration.RenameColumn rename) {
            refuseKeyColumn(table, rename.name(), "renaming");
        } else if (alteration instanceof Alteration.ChangeColumn changed && !keepsNumbers(table, changed)) {
            refuseKeyColumn(table, changed.name(), "redefining");
        }
    }

    /** Whether an integer column keeps its name and sign, and gets at least its width. Its rows then stay where they are. */
    private boolean keepsNumbers(Scan table, Alteration.ChangeColumn changed) {
        ColumnDefinition column = changed.column();
        String before = table.schema()
                .flatMap(schema -> schema.column(changed.name().name()))
                .filter(old -> old.defaultValue() != ColumnSchema.Default.COMPUTED)
                .map(old -> old.type().toUpperCase(Locale.ROOT).replaceFirst("\\([0-9]+\\)", ""))
                .orElse("");
        String after = column.type().name();

        return column.name().name().equalsIgnoreCase(changed.name().name())
                && width(before) > 0
                && width(after) >= width(before)
                && before.endsWith(" UNSIGNED") == after.endsWith(" UNSIGNED")
                // An unsigned BIGINT is another class of number to an algorithm.
                && (width(after) == width(before) || !after.equals("BIGINT UNSIGNED"))
                && !computes(change, changed);
    }

    /** Whether the column gets other values. {@code USING id::bigint}, which Django and Rails send, only converts them. */
    static boolean computes(Change change, Alteration.ChangeColumn changed) {
        ColumnDefinition column = changed.column();
        if (change.dialect() == Dialect.POSTGRESQL && column.value() != null) {
            Expr source = column.value() instanceof Expr.Cast cast
                            && width(cast.type().name()) > 0
                    ? cast.value()
                    : column.value();
            return !(source instanceof Expr.Column same
                    && same.name().name().equals(changed.name().name()));
        }
        return COMPUTES.matcher(change.text(column.span()).replaceAll("'[^']*'", ""))
                .find();
    }

    /** In bytes; 0 for what is not an integer. */
    static int width(String type) {
        return switch (type.replace(" UNSIGNED", "")) {
            case "TINYINT" -> 1;
            case "SMALLINT", "INT2" -> 2;
            case "MEDIUMINT" -> 3;
            case "INT", "INTEGER", "INT4" -> 4;
            case "BIGINT", "INT8" -> 8;
            default -> 0;
        };
    }

    private static void refuseKeyColumn(Scan table, Identifier column, String action) throws KerfException {
        String subject = action + " the column " + column.name() + " of " + table.table();
        if (keyColumns(table).stream().anyMatch(column.name()::equalsIgnoreCase)) {
            throw KerfException.refused(
                    subject,
                    "its values decide where each row lies. Create a table with the new"
                            + " definition and its own rule, and copy the rows");
        }
        if (table.generates(column.name()) && !action.equals("redefining")) {
            throw KerfException.refused(subject, "Kerf generates its values. Take it out of the rule first");
        }
    }

    private static List<String> keyColumns(Scan table) {
        Distribution.Keyed keyed = table.keyed();
        return keyed == null ? List.of() : keyed.columns();
    }

    private void checkOther(Scan table, Alteration.Other other) throws KerfException {
        String words = other.words().stream()
                .map(word -> word.quoted() ? "?" : word.name().toUpperCase(Locale.ROOT))
                .collect(Collectors.joining(" "));
        if (HARMLESS.matcher(words).matches()) {
            return;
        }
        String construct = "ALTER TABLE " + table.table() + " " + change.text(other.span());
        if (words.startsWith("CONVERT TO ")) {
            boolean textKey = keyColumns(table).stream()
                    .flatMap(key -> table.schema().flatMap(schema -> schema.column(key)).stream())
                    .anyMatch(column -> column.collation() != null);
            if (textKey) {
                throw KerfException.refused(
                        construct,
                        "it would change how the sharding column compares. Convert the other columns with MODIFY");
            }
        } else if (change.isSpread(table)) {
            throw KerfException.refused(
                    construct, "Kerf cannot tell that this is right for a table with a sharding or broadcast rule");
        } else {
            change.refuseSpread(other.words(), construct);
        }
    }

    private boolean namesRule(List<Name> names) throws SQLException {
        for (Name name : names) {
            if (change.placer().isSpread(name.last().name()) && change.isSpread(change.lookUp(name))) {
                return true;
            }
        }
        return false;
    }

    void rename(Ddl.RenameTable rename) throws SQLException {
        Set<String> sources = new HashSet<>();
        for (Name name :
                Stream.concat(rename.from().stream(), rename.to().stream()).toList()) {
            Scan table = change.lookUp(name);
            if (table.schema().isPresent()) {
                sources.add(Change.sourceOf(table));
            }
        }
        if (namesRule(rename.from())
                || namesRule(rename.to())
                || (sources.size() > 1 && rename.from().size() > 1)) {
            new Renames(change).plan(rename.from(), rename.to());
            return;
        }
        List<Scan> from = new ArrayList<>();
        List<Scan> to = new ArrayList<>();
        for (int i = 0; i < rename.from().size(); i++) {
            from.add(change.table(rename.from().get(i), false, true));
            to.add(change.table(rename.to().get(i), true, true));
        }
        change.sendTo(List.of(renameSource(from, to)));
    }

    /** The one source of the tables, where their new names must be free to lie too. */
    private String renameSource(List<Scan> from, List<Scan> to) throws KerfException {
        for (Scan table : Stream.concat(from.stream(), to.stream()).toList()) {
            if (change.isSpread(table)) {
                throw KerfException.refused(
                        "renaming a table from or to " + table.table(),
                        "it has a sharding or broadcast rule. Rename it in a statement of its own");
            }
        }
        Scan first = from.stream()
                .filter(table -> !change.isUnplaced(table))
                .findFirst()
                .orElse(from.get(0));
        String source = Change.sourceOf(first);
        Predicate<Scan> elsewhere =
                table -> !change.isUnplaced(table) && !Change.sourceOf(table).equals(source);

        Scan table = to.stream().filter(elsewhere).findFirst().orElse(null);
        if (table != null) {
            throw table.schema().isPresent()
                    ? new KerfException(
                            ErrorCode.TABLE_EXISTS,
                            "Table " + table.table() + " already exists, on " + Change.sourceOf(table))
                    : KerfException.refused(
                            "renaming " + first.table() + " to " + table.table(),
                            "it is on " + source + ", and a table of the new name belongs on "
                                    + Change.sourceOf(table));
        }
        return source;
    }
}
