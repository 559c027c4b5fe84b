package io.kerf.engine.catalog;

import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.ColumnSchema.Default;
import io.kerf.api.schema.ConstraintSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TypeFamily;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads pg_catalog. No query may fail: it can run within a client's transaction. */
final class PostgresReader implements MetadataReader {
    /** Holds for the relation {@code c} in the namespace {@code n}. Takes the schema twice. */
    private static final String IN_SCHEMA =
            " CASE WHEN ?::text IS NULL THEN pg_table_is_visible(c.oid) ELSE n.nspname = ?::name END ";

    private static final String RELATIONS = " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace ";

    /** The name, determinism and order of the collation {@code k} in the database {@code db}. JSON hides versions' columns. */
    private static final String COLLATION = """
            CASE WHEN k.collprovider = 'd' THEN 'default' ELSE k.collname::text END, k.collisdeterministic,
            pg_encoding_to_char(db.encoding) IN ('UTF8', 'LATIN1') AND CASE k.collprovider
              WHEN 'd' THEN CASE COALESCE(to_jsonb(db) ->> 'datlocprovider', 'c')
                WHEN 'c' THEN db.datcollate::text IN ('C', 'POSIX') WHEN 'b' THEN true ELSE false END
              WHEN 'c' THEN k.collcollate::text IN ('C', 'POSIX') WHEN 'b' THEN true ELSE false END
            """;

    private static final String COLUMNS = """
            WITH RECURSIVE base AS (
              SELECT a.attrelid, a.attnum, a.atttypid AS type, a.atttypmod AS modifier, a.attnotnull AS required
              FROM pg_attribute a WHERE a.attrelid = ?::oid AND a.attnum > 0 AND NOT a.attisdropped
              UNION ALL
              SELECT b.attrelid, b.attnum, t.typbasetype, t.typtypmod, b.required OR t.typnotnull
              FROM base b JOIN pg_type t ON t.oid = b.type WHERE t.typtype = 'd')
            SELECT a.attname,
              CASE WHEN t.typtype = 'e' THEN 'enum' WHEN t.typtype = 'b' THEN t.typname::text ELSE '' END,
              format_type(b.type, b.modifier), b.modifier, b.required,
              ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
              CASE WHEN a.attgenerated <> '' THEN 'COMPUTED'
                WHEN a.attidentity <> '' OR 'nextval' = ANY (calls.names) THEN 'COUNTER'
                WHEN tree IS NULL THEN 'NONE'
                WHEN calls.names IS NOT NULL OR tree ~ '[{](SQLVALUEFUNCTION|COERCEVIAIO) ' THEN 'VOLATILE'
                ELSE 'CONSTANT' END,
            """ + COLLATION + """
            FROM base b JOIN pg_type t ON t.oid = b.type AND t.typtype <> 'd'
              JOIN pg_attribute a ON a.attrelid = b.attrelid AND a.attnum = b.attnum
              JOIN pg_type declared ON declared.oid = a.atttypid
              JOIN pg_database db ON db.datname = current_database()
              LEFT JOIN pg_collation k ON k.oid = a.attcollation
              LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
              CROSS JOIN LATERAL (SELECT COALESCE(d.adbin::text, declared.typdefaultbin::text) AS tree) expression
              CROSS JOIN LATERAL (
                SELECT array_agg(p.proname::text) AS names FROM pg_proc p WHERE p.provolatile <> 'i'
                  AND p.oid = ANY (ARRAY(SELECT m[1]::oid FROM regexp_matches(tree, 'funcid ([0-9]+)', 'g') m))) calls
            ORDER BY a.attnum""";

    /** What PostgreSQL adds to the modifier of a type with a length. */
    private static final int HEADER = 4;

    @Override
    public boolean isSystem(String schema) {
        return schema.equals("pg_catalog") || schema.equals("information_schema");
    }

    @Override
    public Optional<Located> locate(Connection connection, @Nullable String schema, String name) throws SQLException {
        String sql = "SELECT n.nspname, c.relname, concat_ws('/', extract(epoch FROM pg_postmaster_start_time()),"
                + " current_database(), c.oid), n.nspname = current_schema()" + RELATIONS
                + "WHERE c.relname = ?::name AND c.relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND" + IN_SCHEMA;
        return Queries.list(connection, sql, Located::of, name, schema, schema).stream()
                .findFirst();
    }

    private static String oid(Located table) {
        return table.identity().substring(table.identity().lastIndexOf('/') + 1);
    }

    @Override
    public List<ColumnSchema> columns(Connection connection, Located table) throws SQLException {
        return Queries.list(connection, COLUMNS, PostgresReader::column, oid(table));
    }

    private static ColumnSchema column(ResultSet row) throws SQLException {
        String base = row.getString(2);
        int modifier = row.getInt(4);
        TypeFamily family = family(base);
        int precision =
                switch (base) {
                    case "int2" -> 5;
                    case "int4" -> 10;
                    case "int8" -> 19;
                    case "numeric" -> modifier < 0 ? 0 : (modifier - HEADER) >> 16;
                    case "varchar", "bpchar" -> modifier < 0 ? 0 : modifier - HEADER;
                    default -> 0;
                };
        int scale =
                switch (family) {
                    case INTEGER -> 0;
                    case DECIMAL -> modifier < 0 ? -1 : (modifier - HEADER) & 0x7ff;
                    case TIME, DATETIME, INSTANT -> modifier < 0 ? 6 : modifier;
                    default -> -1;
                };
        // The eleventh bit is the sign of a scale that rounds to tens or more, which a ColumnSchema cannot tell.
        boolean negativeScale = scale >= 0x400;
        return new ColumnSchema(
                row.getString(1),
                negativeScale ? TypeFamily.OTHER : family,
                row.getString(3),
                precision,
                negativeScale ? -1 : scale,
                family == TypeFamily.TEXT ? collation(row, 8, base) : collationOfElements(row.getString(8)),
                List.of((String[]) row.getArray(6).getArray()),
                !row.getBoolean(5),
                true,
                Default.valueOf(row.getString(7)),
                false);
    }

    private static TypeFamily family(String base) {
        return switch (base) {
            case "int2", "int4", "int8" -> TypeFamily.INTEGER;
            case "numeric" -> TypeFamily.DECIMAL;
            case "float4", "float8" -> TypeFamily.FLOAT;
            case "bool" -> TypeFamily.BOOLEAN;
            case "text", "varchar", "bpchar", "name", "citext" -> TypeFamily.TEXT;
            case "enum" -> TypeFamily.ENUM;
            case "bytea" -> TypeFamily.BINARY;
            case "uuid" -> TypeFamily.UUID;
            case "date" -> TypeFamily.DATE;
            case "time" -> TypeFamily.TIME;
            case "timestamp" -> TypeFamily.DATETIME;
            case "timestamptz" -> TypeFamily.INSTANT;
            default -> TypeFamily.OTHER;
        };
    }

    /** Only its name: how the elements of an array compare also depends on their type. */
    private static @Nullable Collation collationOfElements(@Nullable String name) {
        return name == null ? null : new Collation(name, false, false, false);
    }

    private static Collation collation(ResultSet row, int first, String type) throws SQLException {
        boolean caseless = type.equals("citext");
        boolean padded = type.equals("bpchar");
        return new Collation(
                Queries.text(row, first),
                row.getBoolean(first + 1) && !caseless && !padded,
                row.getBoolean(first + 2) && !caseless,
                padded);
    }

    /**
     * A part under another collation than its column's tells other texts apart, so it counts as an expression. An index
     * does not cover the rows that its table shows from those that inherit from it, unless they are its partitions.
     */
    @Override
    public List<IndexSchema> indexes(Connection connection, Located table) throws SQLException {
        String sql = """
                SELECT c.relname, CASE WHEN a.attcollation = i.indcollation[part] THEN a.attname END,
                  i.indisprimary, i.indisunique, i.indpred IS NOT NULL OR NOT i.indisvalid
                    OR c.relkind = 'i' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = i.indrelid), NOT i.indimmediate
                FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
                  CROSS JOIN LATERAL generate_series(0, i.indnkeyatts - 1) part
                  LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[part]
                WHERE i.indrelid = ?::oid ORDER BY part""";
        Queries.Mapper<IndexPart> part = row -> new IndexPart(
                row.getString(1),
                row.getString(2),
                row.getBoolean(3),
                row.getBoolean(4),
                row.getBoolean(5),
                row.getBoolean(6));
        return IndexPart.assemble(Queries.list(connection, sql, part, oid(table)));
    }

    @Override
    public List<ConstraintSchema> constraints(Connection connection, Located table) throws SQLException {
        String sql = """
                SELECT c.conname, CASE c.contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE'
                    WHEN 'f' THEN 'FOREIGN KEY' WHEN 'x' THEN 'EXCLUDE' ELSE 'CHECK' END,
                  CASE WHEN c.contype <> 'x' OR o.oprname = '=' THEN a.attname END, parent.relname, target.attname
                FROM pg_constraint c LEFT JOIN LATERAL generate_subscripts(c.conkey, 1) part ON c.contype IN ('p', 'u', 'f', 'x')
                  LEFT JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = c.conkey[part]
                  LEFT JOIN pg_operator o ON o.oid = c.conexclop[part]
                  LEFT JOIN pg_class parent ON parent.oid = c.confrelid
                  LEFT JOIN pg_attribute target ON target.attrelid = c.confrelid AND target.attnum = c.confkey[part]
                WHERE c.conrelid = ?::oid ORDER BY part""";
        return ConstraintPart.assemble(Queries.list(connection, sql, ConstraintPart::of, oid(table)));
    }

    @Override
    public List<TableIndex> indexesStartingWith(Connection connection, @Nullable String schema, String prefix)
            throws SQLException {
        String sql = "SELECT t.relname, c.relname" + RELATIONS
                + "JOIN pg_index i ON i.indexrelid = c.oid JOIN pg_class t ON t.oid = i.indrelid"
                + " WHERE starts_with(c.relname::text, ?) AND" + IN_SCHEMA;
        return Queries.list(connection, sql, TableIndex::of, prefix, schema, schema);
    }

    @Override
    public List<String> tables(Connection connection, @Nullable String schema) throws SQLException {
        String sql = "SELECT c.relname" + RELATIONS
                + "WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname <> 'pg_catalog' AND" + IN_SCHEMA;
        return Queries.texts(connection, sql, schema, schema);
    }

    @Override
    public Optional<FunctionTraits> builtIn(String name) {
        return PostgresFunctions.SYNTAX.get(name);
    }

    /** Without a schema, all schemas count: a client's search path may be another than this connection's. */
    @Override
    public List<FunctionTraits> overloads(Connection connection, @Nullable String schema, String name)
            throws SQLException {
        // An aggregate is always marked immutable, so its parts decide. Nothing keeps a stable function from changing a
        // setting.
        String sql = """
                SELECT p.proname, p.prokind = 'a', p.proretset,
                  greatest(p.provolatile::text, step.provolatile::text, final.provolatile::text,
                    CASE WHEN p.oid >= 16384 AND p.prosrc ILIKE '%set_config%' THEN 'v' END),
                  n.nspname = 'pg_catalog', l.lanname = 'c'
                FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
                  LEFT JOIN pg_aggregate g ON g.aggfnoid = p.oid
                  LEFT JOIN pg_proc step ON step.oid = g.aggtransfn LEFT JOIN pg_proc final ON final.oid = g.aggfinalfn
                WHERE p.proname IN (?::name, ?::name) AND n.nspname = COALESCE(?::name, n.nspname)""";
        Queries.Mapper<FunctionTraits> traits = row -> new FunctionTraits(
                row.getBoolean(2),
                row.getBoolean(3),
                PostgresFunctions.dependence(row.getString(1), row.getString(4), row.getBoolean(5), row.getBoolean(6)),
                !row.getBoolean(5) && !row.getBoolean(6));
        return Queries.list(connection, sql, traits, name, name.toLowerCase(Locale.ROOT), schema);
    }

    @Override
    public Collation collation(
            Connection connection, @Nullable String schema, @Nullable String charset, @Nullable String name)
            throws SQLException {
        String wanted = name == null ? "default" : name;
        String sql = "SELECT " + COLLATION + """
                FROM pg_collation k JOIN pg_database db ON db.datname = current_database()
                WHERE k.collname = ?::name AND k.collencoding IN (-1, db.encoding) ORDER BY 2, 3""";
        return Queries.list(connection, sql, row -> collation(row, 1, "varchar"), wanted).stream()
                .findFirst()
                .orElse(new Collation(wanted, false, false, false));
    }
}
