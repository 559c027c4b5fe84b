package io.kerf.api.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that changes the schema. */
public sealed interface Ddl extends Statement {

    /**
     * CREATE TABLE.
     *
     * @param constraints its keys, checks and indexes, also those written within a column
     * @param related the tables after LIKE, INHERITS and PARTITION OF
     */
    record CreateTable(
            Span span,
            Name table,
            boolean ifNotExists,
            boolean orReplace,
            boolean temporary,
            List<ColumnDefinition> columns,
            List<Constraint> constraints,
            @Nullable String charset,
            @Nullable String collation,
            List<Name> related,
            @Nullable Query query)
            implements Ddl {
        @Override
        public List<Node> children() {
            return Children.of(query);
        }
    }

    /** ALTER TABLE. */
    record AlterTable(Span span, Name table, boolean ifExists, List<Alteration> alterations) implements Ddl {}

    /** DROP TABLE or DROP VIEW. */
    record DropTable(Span span, List<Name> tables, boolean ifExists, boolean temporary, boolean cascade)
            implements Ddl {}

    /** TRUNCATE. */
    record Truncate(Span span, List<Name> tables, boolean cascade) implements Ddl {}

    /** MySQL's RENAME TABLE. The two lists pair up. */
    record RenameTable(Span span, List<Name> from, List<Name> to) implements Ddl {}

    /** CREATE INDEX. */
    record CreateIndex(Span span, Name table, Constraint index, boolean ifNotExists, boolean concurrently)
            implements Ddl {}

    /** DROP INDEX. Only MySQL names the table. */
    record DropIndex(
            Span span, List<Name> indexes, @Nullable Name table, boolean ifExists, boolean concurrently)
            implements Ddl {}

    /** ALTER INDEX. */
    record AlterIndex(
            Span span,
            Name index,
            boolean ifExists,
            @Nullable Identifier newName) implements Ddl {}

    /** CREATE VIEW, also a materialized one. */
    record CreateView(Span span, Name view, boolean ifNotExists, boolean orReplace, boolean temporary, Query query)
            implements Ddl {
        @Override
        public List<Node> children() {
            return Children.of(query);
        }
    }

    /**
     * MySQL's LOCK TABLES, and PostgreSQL's LOCK. With no table it is UNLOCK TABLES.
     *
     * @param modes in MySQL what follows each table; in PostgreSQL what follows the last
     * @param writes whether one of MySQL's is WRITE
     */
    record LockTables(Span span, List<Name> tables, List<Span> modes, boolean writes) implements Ddl {}

    /** Upkeep that names tables and changes no row: ANALYZE, VACUUM, OPTIMIZE, and COMMENT ON a table or column. */
    record Maintain(Span span, List<Name> tables) implements Ddl {}

    /**
     * CREATE, ALTER or DROP of anything else.
     *
     * @param verb in upper case
     * @param kind in upper case, such as {@code SCHEMA}, {@code DATABASE}, {@code TYPE} or {@code SEQUENCE}
     * @param words as in {@link Statement.Unparsed}
     */
    record Other(Span span, String verb, String kind, List<Identifier> words) implements Ddl {}
}
