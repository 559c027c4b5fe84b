package io.kerf.engine.plan.ddl;

import io.kerf.api.place.Distribution;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.ConstraintSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.ColumnDefinition;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A catalog that already shows the table that CREATE TABLE describes. Which keys a shard can enforce depends on the types
 * and collations of the sharding columns, so routers and checkers must see those before the table exists. Only the names,
 * families and collations of the columns are filled in, and which of them count, and only the indexes that LIKE copies.
 */
final class ExpectedTable implements Catalog {
    private static final Pattern INCLUDING_INDEXES = Pattern.compile("(?is)\\bINCLUDING\\b.*\\b(ALL|INDEXES)\\b");

    /** Words with which a MySQL column leaves the table's collation without naming another. */
    private static final Pattern OWN_COLLATION = Pattern.compile("(?i)\\b(BINARY|ASCII|UNICODE)\\b(?!['\"])");

    private final Catalog real;
    private final @Nullable String schemaName;
    private final Set<DataNode> nodes;
    private final TableSchema expected;

    private ExpectedTable(Catalog real, Scan table, TableSchema expected) {
        this.real = real;
        this.schemaName = table.schemaName();
        this.nodes = Set.copyOf(table.placement().nodes());
        this.expected = expected;
    }

    /** Shows a table under the name that it is about to get. */
    static Catalog renamed(Change change, Scan target, TableSchema table) {
        return new ExpectedTable(change.catalog(), target, table);
    }

    /** The real catalog if the table exists and stays. */
    static Catalog catalog(Change change, Ddl.CreateTable create) throws SQLException {
        Scan table = change.lookUp(create.table());
        if (!create.orReplace() && !change.existingNodes(table).isEmpty()) {
            return change.catalog();
        }
        List<ColumnSchema> columns = new ArrayList<>();
        List<IndexSchema> indexes = new ArrayList<>();
        for (Name name : create.related()) {
            TableSchema model = change.lookUp(name)
                    .schema()
                    .orElseThrow(() -> Change.noSuchTable(name.last().name()));
            columns.addAll(model.columns());
            if (change.dialect() == Dialect.MYSQL
                    || INCLUDING_INDEXES.matcher(change.text(create.span())).find()) {
                indexes.addAll(model.indexes());
            }
        }
        Distribution.Keyed keyed = table.keyed();
        for (ColumnDefinition column : create.columns()) {
            String name = column.name().name();
            boolean key = keyed != null && keyed.columns().stream().anyMatch(name::equalsIgnoreCase);
            ColumnSchema described =
                    key ? keyColumn(change, table, create, column) : column(name, TypeFamily.OTHER, "", null);
            columns.add(isCounted(column) ? counted(described) : described);
        }
        return new ExpectedTable(change.catalog(), table, new TableSchema(table.table(), columns, indexes));
    }

    /**
     * MySQL takes a key to a table that is yet to come, while foreign_key_checks is off. The columns that it refers to will
     * have the types of the child's.
     */
    static Catalog withParents(Change change, Ddl.CreateTable create, Catalog withChild) throws SQLException {
        Catalog catalog = withChild;
        for (Constraint key : change.dialect() == Dialect.MYSQL ? create.constraints() : List.<Constraint>of()) {
            Constraint.Reference reference = key.references();
            if (reference == null || reference.columns().size() != key.columns().size()) {
                continue;
            }
            Scan parent = change.lookUpThrough(catalog, reference.table());
            Optional<TableSchema> child =
                    change.lookUpThrough(withChild, create.table()).schema();
            if (parent.schema().isPresent() || parent.keyed() == null || child.isEmpty()) {
                continue;
            }
            List<ColumnSchema> columns = new ArrayList<>();
            for (int i = 0; i < key.columns().size(); i++) {
                String name = reference.columns().get(i).name();
                child.get()
                        .column(key.columns().get(i).name())
                        .ifPresent(own -> columns.add(column(name, own.family(), own.type(), own.collation())));
            }
            catalog = new ExpectedTable(catalog, parent, new TableSchema(parent.table(), columns, List.of()));
        }
        return catalog;
    }

    private static boolean isCounted(ColumnDefinition column) {
        return column.autoIncrement()
                || (column.value() instanceof Expr.Call call && call.function().equals("NEXTVAL"));
    }

    private static ColumnSchema counted(ColumnSchema c) {
        return new ColumnSchema(
                c.name(),
                c.family(),
                c.type(),
                c.precision(),
                c.scale(),
                c.collation(),
                c.labels(),
                c.nullable(),
                c.visible(),
                ColumnSchema.Default.COUNTER,
                false);
    }

    private static ColumnSchema keyColumn(Change change, Scan table, Ddl.CreateTable create, ColumnDefinition column)
            throws SQLException {
        BaseType type = BaseType.of(change, Change.sourceOf(table), column.type());
        TypeFamily family = change.dialect() == Dialect.MYSQL && type.name().equals("TIMESTAMP")
                ? TypeFamily.INSTANT
                : type.family();
        Collation collation = null;
        if (family == TypeFamily.TEXT) {
            boolean own = column.charset() != null || column.collation() != null;
            String charset = own ? column.charset() : create.charset();
            String name = own ? column.collation() : create.collation() == null ? type.collation() : create.collation();
            // Each source may have another default, and the loosest counts.
            Set<String> sources =
                    table.placement().nodes().stream().map(DataNode::source).collect(Collectors.toSet());
            for (String source : sources) {
                if (collation == null || collation.exact()) {
                    collation = change.catalog().collation(source, table.schemaName(), charset, name);
                }
            }
            if (collation != null
                    && (!type.isPlainText()
                            || OWN_COLLATION
                                    .matcher(change.text(
                                            column.type().span().start(),
                                            column.span().end()))
                                    .find())) {
                collation = new Collation(collation.name(), false, false, collation.padded());
            }
        }
        return column(column.name().name(), family, type.name().toLowerCase(Locale.ROOT), collation);
    }

    private static ColumnSchema column(String name, TypeFamily family, String type, @Nullable Collation collation) {
        return new ColumnSchema(
                name,
                family,
                type,
                0,
                family == TypeFamily.INTEGER ? 0 : -1,
                collation,
                List.of(),
                true,
                true,
                ColumnSchema.Default.NONE,
                false);
    }

    @Override
    public Optional<TableSchema> table(@Nullable String schema, DataNode node) throws SQLException {
        return Objects.equals(schema, schemaName) && nodes.contains(node)
                ? Optional.of(expected)
                : real.table(schema, node);
    }

    @Override
    public Dialect dialect() throws SQLException {
        return real.dialect();
    }

    @Override
    public List<String> sources() {
        return real.sources();
    }

    @Override
    public List<DataNode> findTable(@Nullable String schema, String name) throws SQLException {
        return real.findTable(schema, name);
    }

    @Override
    public List<DataNode> findIndex(@Nullable String schema, String name) throws SQLException {
        return real.findIndex(schema, name);
    }

    @Override
    public List<ConstraintSchema> constraints(@Nullable String schema, DataNode node) throws SQLException {
        return real.constraints(schema, node);
    }

    @Override
    public List<DataNode> tables(String source, @Nullable String schema) throws SQLException {
        return real.tables(source, schema);
    }

    @Override
    public FunctionTraits function(@Nullable String schema, String name) throws SQLException {
        return real.function(schema, name);
    }

    @Override
    public Collation collation(String source, @Nullable String schema, @Nullable String charset, @Nullable String name)
            throws SQLException {
        return real.collation(source, schema, charset, name);
    }

    @Override
    public <T> T withConnection(String source, Work<T> work) throws SQLException {
        return real.withConnection(source, work);
    }
}
