package io.kerf.engine.bind;

import io.kerf.api.bind.TableScan;
import io.kerf.api.place.Condition;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.Placement;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One mention of a table. The binder completes it; a plan may keep it. */
public final class Scan implements TableScan {
    private final int index;
    private final Name name;
    private final int droppedParts;
    private final @Nullable String schemaName;
    private final Placement placement;
    private final @Nullable TableSchema schema;
    private final List<Name> qualifiers = new ArrayList<>();
    private boolean written;
    private Facts facts = Facts.NONE;
    private int aliasOffset = -1;

    Scan(
            int index,
            Name name,
            int droppedParts,
            @Nullable String schemaName,
            Placement placement,
            @Nullable TableSchema schema,
            boolean written) {
        this.index = index;
        this.name = name;
        this.droppedParts = droppedParts;
        this.schemaName = schemaName;
        this.placement = placement;
        this.schema = schema;
        this.written = written;
    }

    /** Its position in the array of nodes that a shard of the statement consists of. */
    public int index() {
        return index;
    }

    @Override
    public Name name() {
        return name;
    }

    /** The logical name, for messages. */
    public String table() {
        return name.last().name();
    }

    /** How many parts at the start of the name mean the logical database, which no source knows. */
    public int droppedParts() {
        return droppedParts;
    }

    /** The schema that the statement gives, if any. */
    @Override
    public @Nullable String schemaName() {
        return schemaName;
    }

    @Override
    public Placement placement() {
        return placement;
    }

    /** Its distribution, if its rows are divided among several nodes. */
    public Distribution.@Nullable Keyed keyed() {
        return placement.distribution() instanceof Distribution.Keyed keyed
                        && placement.nodes().size() > 1
                ? keyed
                : null;
    }

    /** Whether a rule generates the values of this column. */
    public boolean generates(String column) {
        return placement.generated().stream().anyMatch(own -> own.name().equalsIgnoreCase(column));
    }

    /** Only a table that has an index is surely none. False where its metadata has not been read. */
    @Override
    public boolean mayBeView() {
        return placement.nodes().size() == 1
                && schema != null
                && schema.indexes().isEmpty();
    }

    /** Whether it is a view that calls a function which may write. */
    public boolean writesWhenRead(Catalog catalog) throws SQLException {
        for (Node node : isSystem()
                ? List.<Node>of()
                : catalog.viewNodes(schemaName, placement.nodes().get(0))) {
            if (node instanceof Expr.Call call
                    && catalog.function(call.name()).dependence() == FunctionTraits.Dependence.WRITES) {
                return true;
            }
        }
        return false;
    }

    /** Whether several nodes each hold a copy. */
    public boolean replicated() {
        return placement.distribution() instanceof Distribution.Replicated
                && placement.nodes().size() > 1;
    }

    @Override
    public Optional<TableSchema> schema() {
        return Optional.ofNullable(schema);
    }

    @Override
    public Condition condition() {
        return facts.conditionOn(this);
    }

    /** What holds of every joined row through which one of this table's rows matters. */
    public Facts facts() {
        return facts;
    }

    @Override
    public boolean written() {
        return written;
    }

    /** The other places where the statement refers to this mention by the table's name. */
    public List<Name> qualifiers() {
        return qualifiers;
    }

    /** Where it can be given an alias; -1 if it has one, or cannot have one. */
    public int aliasOffset() {
        return aliasOffset;
    }

    void markWritten() {
        written = true;
    }

    void setFacts(Facts facts) {
        this.facts = facts;
    }

    void setAliasOffset(int offset) {
        aliasOffset = offset;
    }
}
