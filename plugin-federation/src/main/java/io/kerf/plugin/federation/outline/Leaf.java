package io.kerf.plugin.federation.outline;

import io.kerf.api.bind.TableScan;
import io.kerf.api.place.Distribution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.From;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An item of a FROM clause that is no join. */
public final class Leaf {
    public final From from;
    public final Region region;
    /** Null for a derived table, a CTE or a function. */
    public final @Nullable TableScan scan;
    /** A table's columns, by the positions that references give, and then the system columns that the query names. */
    public final List<ColumnSchema> columns;

    private final From.@Nullable Alias alias;

    Leaf(From from, Region region, @Nullable TableScan scan) {
        this.from = from;
        this.region = region;
        this.scan = scan;
        this.alias = from instanceof From.Table table ? table.alias() : null;
        List<ColumnSchema> all = scan == null
                ? List.of()
                : scan.schema().map(TableSchema::columns).orElse(List.of());
        this.columns = all.stream()
                .filter(column ->
                        column.visible() || alias == null || alias.columns().isEmpty())
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /** The name by which the query knows a table. */
    public String name() {
        From.Alias own = from.alias();
        return own != null
                ? own.name().name()
                : (scan != null ? scan.name() : ((From.Table) from).name())
                        .last()
                        .name();
    }

    public boolean isCalled(String name) {
        From.Alias own = from instanceof From.Derived derived
                ? derived.alias()
                : from instanceof From.Function function ? function.alias() : alias;
        return own != null
                ? own.name().name().equalsIgnoreCase(name)
                : from instanceof From.Table table && table.name().last().name().equalsIgnoreCase(name);
    }

    String columnName(int position) {
        return alias != null && position < alias.columns().size()
                ? alias.columns().get(position).name()
                : columns.get(position).name();
    }

    public TableScan table() {
        return Objects.requireNonNull(scan);
    }

    public boolean isSharded() {
        return scan != null
                && scan.placement().distribution() instanceof Distribution.Keyed
                && scan.placement().nodes().size() > 1;
    }

    public List<Slot> slots() {
        return IntStream.range(0, columns.size())
                .mapToObj(position -> new Slot(this, position))
                .toList();
    }

    /** Its columns that a name may mean. */
    public List<Slot> named(String name) {
        return slots().stream()
                .filter(slot -> slot.name().equalsIgnoreCase(name))
                .toList();
    }

    /** Whether these include a unique key of the table, or only its primary key. */
    public boolean isKey(Collection<Slot> slots, boolean primary) {
        return scan != null && !(from instanceof From.Table table && table.sampled()) && isKeyOfTable(slots, primary);
    }

    /** The same of the table as it is now, whichever sample or time the query reads. */
    public boolean isKeyOfTable(Collection<Slot> slots, boolean primary) {
        Set<String> names = slots.stream()
                .filter(slot -> slot.leaf() == this)
                .map(slot -> slot.schema().name())
                .collect(Collectors.toSet());
        return table().schema().stream()
                .flatMap(schema -> schema.indexes().stream())
                .anyMatch(index -> (primary ? index.primary() : index.unique())
                        && !index.partial()
                        && !index.deferrable()
                        && !index.columns().isEmpty()
                        && names.containsAll(index.columns()));
    }

    public List<Slot> primaryKey() {
        List<String> names = table().schema().stream()
                .flatMap(schema -> schema.indexes().stream())
                .filter(IndexSchema::primary)
                .flatMap(index -> index.columns().stream())
                .toList();
        return slots().stream()
                .filter(slot -> names.contains(slot.schema().name()))
                .toList();
    }
}
