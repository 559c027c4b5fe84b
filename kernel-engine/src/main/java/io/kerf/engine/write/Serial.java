package io.kerf.engine.write;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.source.driver.Sql;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The PostgreSQL sequence that a column of a spread table owns. Each node has its own, and the client knows one name. */
public record Serial(Scan table, ColumnSchema column, List<ActualTable> nodes, Catalog catalog) {
    private static final String PART = "\"(?:[^\"]|\"\")++\"|[^.\"\\s]++";
    private static final Pattern NAME = Pattern.compile("\\s*(?:(" + PART + ")\\.)?(" + PART + ")\\s*");
    private static final String OWNER = """
            SELECT n.nspname, t.relname, a.attname, s.seqmin = -1 AND s.seqmax = 0
            FROM pg_sequence s
            LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = s.seqrelid
                AND d.refclassid = d.classid AND d.deptype IN ('a', 'i')
            LEFT JOIN pg_class t ON t.oid = d.refobjid LEFT JOIN pg_namespace n ON n.oid = t.relnamespace
            LEFT JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = d.refobjsubid
            WHERE s.seqrelid = to_regclass(?)""";

    /** {@code name} is as for a regclass. Null for any other sequence, or none. */
    public static @Nullable Serial find(String name, Binder context) throws SQLException {
        Matcher parts = NAME.matcher(name);
        if (context.catalog().dialect() != Dialect.POSTGRESQL
                || !context.placer().spreadsAny()
                || !parts.matches()) {
            return null;
        }
        String schema = parts.group(1) == null ? null : unquote(parts.group(1));
        String own = unquote(parts.group(2));
        for (String table : context.placer().ruleTables().keySet()) {
            int end = own.length() - "_seq".length();
            if (own.endsWith("_seq")
                    && end > table.length() + 1
                    && own.regionMatches(true, 0, table + "_", 0, table.length() + 1)) {
                Serial serial =
                        of(schema, own.substring(0, table.length()), own.substring(table.length() + 1, end), context);
                if (serial != null && serial.sequence(serial.nodes.get(0)) != null) {
                    return serial;
                }
            }
        }
        return byOwner(name, context);
    }

    /** A sequence that was given its name has it on the first node of each source. */
    private static @Nullable Serial byOwner(String name, Binder context) throws SQLException {
        Catalog.Work<Optional<List<String>>> owner = connection -> {
            try (PreparedStatement query = connection.prepareStatement(OWNER)) {
                query.setString(1, name);
                try (ResultSet row = query.executeQuery()) {
                    return !row.next() || row.getBoolean(4)
                            ? Optional.empty()
                            : Optional.of(
                                    row.getString(2) == null
                                            ? List.of()
                                            : List.of(row.getString(1), row.getString(2), row.getString(3)));
                }
            }
        };
        Catalog catalog = context.catalog();
        List<String> column = AnySource.find(catalog, source -> catalog.withConnection(source, owner))
                .orElse(List.of());
        return column.isEmpty()
                ? null
                : of(column.get(0), context.placer().logicalTable(column.get(1)), column.get(2), context);
    }

    /** Null unless the table lies on several nodes and has the column, which need not own a sequence yet. */
    public static @Nullable Serial of(@Nullable String schema, String table, String column, Binder context)
            throws SQLException {
        if (!context.placer().isSpread(table)) {
            return null;
        }
        Binder binder = context.blank();
        List<Identifier> parts = Stream.concat(Stream.ofNullable(schema), Stream.of(table))
                .map(part -> new Identifier(Span.at(0), part, false))
                .toList();
        Scan scan = binder.table(new Name(Span.at(0), parts), false, true);
        ColumnSchema found = scan.schema().flatMap(all -> all.column(column)).orElse(null);
        List<ActualTable> nodes = found == null ? List.of() : Defaults.existing(context.catalog(), scan);
        return found == null || nodes.isEmpty() || scan.placement().nodes().size() < 2
                ? null
                : new Serial(scan, found, nodes, context.catalog());
    }

    /** A part of a name, as PostgreSQL reads it. */
    public static String unquote(String part) {
        return part.startsWith("\"")
                ? part.substring(1, part.length() - 1).replace("\"\"", "\"")
                : part.toLowerCase(Locale.ROOT);
    }

    /** The qualified name of a node's sequence; null if it has none. */
    public @Nullable String sequence(ActualTable node) throws SQLException {
        return catalog.withConnection(
                        node.source(),
                        connection -> Optional.ofNullable(Sql.textOrNull(
                                connection, "SELECT pg_get_serial_sequence(?, ?)", node.sql(), column.name())))
                .orElse(null);
    }

    /** Whether no node comes before it on its source. */
    public boolean isFirstOnSource(ActualTable node) {
        return nodes.stream()
                .filter(other -> other.source().equals(node.source()))
                .limit(1)
                .anyMatch(node::equals);
    }
}
