package io.kerf.engine.catalog;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.ConstraintSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.FunctionTraits.Dependence;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.Routine;
import io.kerf.api.schema.ShardNames;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Statement;
import io.kerf.engine.catalog.MetadataReader.Located;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A catalog over one way of borrowing connections, one memory and one search path. */
class Lookups implements Catalog {
    /** No database lists it, so it may do anything. */
    private static final FunctionTraits UNKNOWN = new FunctionTraits(false, false, Dependence.WRITES, true);
    /** Every form of an index's name starts with so many of its characters, however it was shortened. */
    private static final int SHARED_PREFIX = 12;

    private static final String ANY_SOURCE = "";
    private static final int MOST_ABSENT = 20_000;

    private final Sources sources;

    private final Lender lender;
    private final Executor threads;
    private final Supplier<Memory> memory;
    private final @Nullable String currentSchema;

    Lookups(Sources sources, Lender lender, Executor threads, Supplier<Memory> memory, @Nullable String currentSchema) {
        this.sources = sources;

        this.lender = lender;
        this.threads = threads;
        this.memory = memory;
        this.currentSchema = currentSchema;
    }

    @Override
    public Dialect dialect() throws SQLException {
        return sources.syntax().dialect();
    }

    @Override
    public List<String> sources() {
        return sources.logical().stream().map(Source::name).toList();
    }

    @Override
    public @Nullable String currentSchema() {
        return currentSchema;
    }

    @Override
    public Optional<TableSchema> table(@Nullable String schema, DataNode node) throws SQLException {
        return load(schema, node, false);
    }

    @Override
    public Optional<TableSchema> exactTable(@Nullable String schema, DataNode node) throws SQLException {
        return load(schema, node, !sources.syntax().fold(node.table()).equals(node.table()));
    }

    private Optional<TableSchema> load(@Nullable String schema, DataNode node, boolean exact) throws SQLException {
        Memory known = memory.get();
        Memory.Key key = key(schema, node.source(), exact ? "\0" + node.table() : node.table());
        TableSchema cached = known.tables.get(key);
        if (cached != null) {
            return Optional.of(cached);
        }
        MetadataReader reader = reader();
        Optional<TableSchema> loaded = lender.reading(node.source(), connection -> {
            Optional<Located> found = exact
                    ? locate(reader, connection, schema, node.table())
                    : locateNode(reader, connection, schema, node);
            if (found.isEmpty()) {
                return Optional.empty();
            }
            Located table = found.get();
            List<IndexSchema> indexes = reader.indexes(connection, table);
            List<ColumnSchema> columns = reader.columns(connection, table);
            // With no columns it was most likely dropped between the queries.
            return columns.isEmpty()
                            && locate(reader, connection, schema, table.name()).isEmpty()
                    ? Optional.empty()
                    : Optional.of(new TableSchema(table.name(), known.share(columns), indexes));
        });
        loaded.ifPresent(table -> known.tables.put(key, table));
        return loaded;
    }

    @Override
    public List<ConstraintSchema> constraints(@Nullable String schema, DataNode node) throws SQLException {
        MetadataReader reader = reader();
        return lender.reading(node.source(), connection -> {
            Optional<Located> found = locateNode(reader, connection, schema, node);
            return found.isEmpty() ? List.of() : reader.constraints(connection, found.get());
        });
    }

    @Override
    public Optional<String> storedQuery(@Nullable String schema, DataNode node) throws SQLException {
        return viewDefinition(schema, node).flatMap(StoredViews::queryIn);
    }

    @Override
    public Optional<Statement> viewQuery(@Nullable String schema, DataNode node) throws SQLException {
        String sql = viewDefinition(schema, node).orElse("");
        return sql.isBlank() ? Optional.empty() : Optional.of(Parser.parse(Lexed.of(sql, sources.syntax(), false)));
    }

    @Override
    public Optional<String> viewDefinition(@Nullable String schema, DataNode node) throws SQLException {
        Memory known = memory.get();
        Memory.Key key = key(schema, node.source(), node.table());
        Optional<String> query = known.queries.get(key);
        if (query == null) {
            MetadataReader reader = reader();
            query = lender.reading(node.source(), connection -> {
                Optional<Located> found = locate(reader, connection, schema, node.table());
                return found.isEmpty() ? Optional.empty() : StoredViews.definition(connection, dialect(), found.get());
            });
            // There is no end to the names of what does not exist.
            if (query.isPresent() || known.queries.size() < MOST_ABSENT) {
                known.queries.put(key, query);
            }
        }
        return query;
    }

    /** For a catalog that remembers. */
    TableWatch watchOf(@Nullable String schema, List<DataNode> nodes, TableSchema table) throws SQLException {
        Map<String, DataNode> oneForEachSource = new LinkedHashMap<>();
        nodes.stream()
                .sorted(Comparator.comparing(node -> !node.table().equalsIgnoreCase(table.name())))
                .forEach(node -> oneForEachSource.putIfAbsent(node.source(), node));
        List<DataNode> asked = List.copyOf(oneForEachSource.values());
        DataNode first = asked.get(0);
        Optional<String> query =
                asked.size() == 1 && table.indexes().isEmpty() ? storedQuery(schema, first) : Optional.empty();
        Catalog uncached = new Lookups(sources, lender, Runnable::run, Memory::new, currentSchema);
        return memory.get()
                .watches
                .computeIfAbsent(
                        new Memory.Watched(key(schema, first.source(), first.table()), table),
                        absent -> new TableWatch(uncached, threads, schema, currentSchema, asked, table, query));
    }

    Watch watchOf(RoutineWatch.Known routines) {
        return memory.get().routines.computeIfAbsent(routines, absent -> new RoutineWatch(this, threads, routines));
    }

    /** One that remembers, and so needs its tables watched. */
    static class Remembering extends Lookups implements TableWatch.Factory {
        Remembering(
                Sources sources,
                Lender lender,
                Executor threads,
                Supplier<Memory> memory,
                @Nullable String currentSchema) {
            super(sources, lender, threads, memory, currentSchema);
        }

        @Override
        public TableWatch watch(@Nullable String schema, List<DataNode> nodes, TableSchema table) throws SQLException {
            return watchOf(schema, nodes, table);
        }

        @Override
        public Watch watch(RoutineWatch.Known routines) {
            return watchOf(routines);
        }
    }

    private Optional<Located> locateNode(
            MetadataReader reader, Connection connection, @Nullable String schema, DataNode node) throws SQLException {
        String folded = sources.syntax().fold(node.table());
        Optional<Located> found = locate(reader, connection, schema, folded);
        return found.isEmpty() && !folded.equals(node.table())
                ? locate(reader, connection, schema, node.table())
                : found;
    }

    /** A session's search path may go on after its current schema, most often to the usual one. */
    private Optional<Located> locate(MetadataReader reader, Connection connection, @Nullable String schema, String name)
            throws SQLException {
        Optional<Located> found = reader.locate(connection, resolve(schema), name);
        return found.isEmpty() && schema == null && currentSchema != null
                ? reader.locate(connection, null, name)
                : found;
    }

    @Override
    public List<DataNode> findTable(@Nullable String schema, String name) throws SQLException {
        Memory known = memory.get();
        Memory.Key key = key(schema, ANY_SOURCE, name);
        List<DataNode> cached = known.places.get(key);
        if (cached != null) {
            return cached;
        }
        MetadataReader reader = reader();
        if (schema != null && reader.isSystem(schema)) {
            return List.of();
        }
        record Sighting(String source, Located table) {}
        List<Sighting> sightings = Survey.of(
                sources(),
                threads,
                source -> lender.reading(source, connection -> locate(reader, connection, schema, name)).stream()
                        .filter(table -> !reader.isSystem(table.schema()))
                        .map(table -> new Sighting(source, table))
                        .toList());
        boolean inCurrent =
                sightings.stream().anyMatch(seen -> seen.table().schema().equals(currentSchema));
        // Sources on one server see each other's tables. Go through the one whose own table it is.
        Map<String, Sighting> distinct = new LinkedHashMap<>();
        for (Sighting seen : sightings) {
            if (!inCurrent || seen.table().schema().equals(currentSchema)) {
                distinct.merge(
                        seen.table().identity(),
                        seen,
                        (first, next) -> next.table().home() && !first.table().home() ? next : first);
            }
        }
        List<DataNode> nodes = distinct.values().stream()
                .map(seen -> new DataNode(seen.source(), seen.table().name()))
                .toList();
        // An ambiguity is an error that the user will mend, perhaps not through Kerf.
        if (nodes.size() == 1) {
            known.places.put(key, nodes);
        }
        return nodes;
    }

    @Override
    public List<DataNode> findIndex(@Nullable String schema, String name) throws SQLException {
        MetadataReader reader = reader();
        Dialect dialect = dialect();
        int length = Math.min(SHARED_PREFIX, name.codePointCount(0, name.length()));
        String prefix = name.substring(0, name.offsetByCodePoints(0, length));
        return Survey.of(sources(), threads, source -> {
            List<MetadataReader.TableIndex> candidates = lender.reading(
                    source, connection -> reader.indexesStartingWith(connection, resolve(schema), prefix));
            return candidates.stream()
                    .filter(found -> ShardNames.same(found.index(), name, dialect)
                            || ShardNames.isFormOf(found.index(), name, found.table(), dialect))
                    .map(found -> new DataNode(source, found.table()))
                    .distinct()
                    .sorted(Comparator.comparing(DataNode::table))
                    .toList();
        });
    }

    @Override
    public List<DataNode> tables(String source, @Nullable String schema) throws SQLException {
        MetadataReader reader = reader();
        return lender.reading(source, connection -> reader.tables(connection, resolve(schema))).stream()
                .filter(table -> !OwnTables.reserves(table))
                .sorted()
                .map(table -> new DataNode(source, table))
                .toList();
    }

    @Override
    public FunctionTraits function(@Nullable String schema, String name) throws SQLException {
        MetadataReader reader = reader();
        Optional<FunctionTraits> builtIn = schema == null ? reader.builtIn(name) : Optional.empty();
        if (builtIn.isPresent()) {
            return builtIn.get();
        }
        Memory known = memory.get();
        Memory.Key key = new Memory.Key(schema, ANY_SOURCE, name);
        FunctionTraits cached = known.functions.get(key);
        if (cached != null) {
            return cached;
        }
        Optional<FunctionTraits> worst = Survey.of(
                        sources(),
                        threads,
                        source -> lender.reading(source, connection -> reader.overloads(connection, schema, name)))
                .stream()
                .reduce(Lookups::worse);
        worst.ifPresent(traits -> known.functions.put(key, traits));
        return worst.orElse(UNKNOWN);
    }

    @Override
    public List<Routine> routines() throws SQLException {
        Dialect dialect = dialect();
        // An empty list is an answer too.
        Survey.Question<List<Routine>> question =
                source -> lender.reading(source, connection -> List.of(RoutineTexts.read(source, connection, dialect)));
        return Survey.of(sources(), threads, question).stream()
                .flatMap(List::stream)
                .toList();
    }

    private static FunctionTraits worse(FunctionTraits one, FunctionTraits other) {
        return new FunctionTraits(
                one.aggregate() || other.aggregate(),
                one.returnsRows() || other.returnsRows(),
                Collections.max(List.of(one.dependence(), other.dependence())),
                one.stored() || other.stored());
    }

    @Override
    public Collation collation(String source, @Nullable String schema, @Nullable String charset, @Nullable String name)
            throws SQLException {
        MetadataReader reader = reader();
        return lender.reading(source, connection -> reader.collation(connection, resolve(schema), charset, name));
    }

    @Override
    public <T> T withConnection(String source, Work<T> work) throws SQLException {
        return lender.withConnection(source, work);
    }

    @Override
    public <T> T withAnyCopy(String source, Work<T> work) throws SQLException {
        return lender.reading(source, work);
    }

    private MetadataReader reader() throws SQLException {
        return MetadataReader.of(dialect());
    }

    private @Nullable String resolve(@Nullable String schema) {
        return schema == null ? currentSchema : schema;
    }

    private Memory.Key key(@Nullable String schema, String source, String name) {
        // No name holds a NUL, so a lookup along the search path never answers one with a schema.
        return new Memory.Key(schema == null && currentSchema != null ? "\0" + currentSchema : schema, source, name);
    }
}
