package io.kerf.engine.catalog;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A view that no one source can answer is kept as a real view over one shard of each table, which gives it its columns and
 * dependencies. That view fails when it is read, and a literal in it holds the logical query. Databases keep these views,
 * so the literal's form never changes.
 */
public final class StoredViews {
    private static final String MARK = "kerf_view_1:";

    /** With the rest of the tail up to the end, which a client of the proxy cannot write, so that it cannot forge one. */
    private static final Pattern LITERAL =
            Pattern.compile("'" + MARK + "((?:[0-9a-f]{2})++)'[^']*+'read it through Kerf'"
                    + "[^']*\\)\\s+([`\"]?)(?i:kerf_query)\\2\\)+\\s*<>\\s*\\w*''(?:::\"text\")?+[^'`\"]*+$");

    /** H2's views go on after the tail. No proxy serves it, and only it starts a definition with SELECT and a line feed. */
    private static final Pattern H2_LITERAL =
            Pattern.compile("(?s)\\A\\(*SELECT\\n.*?'" + MARK + "((?:[0-9a-f]{2})++)'");

    private StoredViews() {}

    /** What follows {@code SELECT * FROM (query over one shard)}. */
    public static String tail(String logicalQuery) {
        String hex = HexFormat.of().formatHex(logicalQuery.getBytes(StandardCharsets.UTF_8));
        // H2 would fold a bare UNION away, and the literal with it.
        return " kerf_view WHERE (SELECT q FROM (SELECT '" + MARK + hex
                + "' AS q UNION ALL SELECT 'read it through Kerf') kerf_query) <> ''";
    }

    /** The logical query, if the definition of a view holds one. */
    public static Optional<String> queryIn(String definition) {
        Matcher literal = LITERAL.matcher(definition);
        return literal.find() || literal.usePattern(H2_LITERAL).find(0)
                ? Optional.of(new String(HexFormat.of().parseHex(literal.group(1)), StandardCharsets.UTF_8))
                : Optional.empty();
    }

    /** The schema and name of each table that a stored view of PostgreSQL reads; none for another view. */
    public static Set<List<String>> tablesOf(String definition, Syntax syntax) throws KerfException {
        Set<List<String>> tables = new LinkedHashSet<>();
        Optional<String> query = queryIn(definition);
        for (Node node : query.isEmpty()
                ? List.<Node>of()
                : Parser.parse(Lexed.of(query.get(), syntax, false)).descendants()) {
            if (node instanceof From.Table table && table.name().qualifier() != null) {
                tables.add(List.of(
                        table.name().qualifier().name(), table.name().last().name()));
            }
        }
        return tables;
    }

    static Optional<String> definition(Connection connection, Dialect dialect, MetadataReader.Located view)
            throws SQLException {
        String sql = dialect == Dialect.POSTGRESQL
                ? "SELECT definition FROM pg_catalog.pg_views WHERE schemaname = ? AND viewname = ?"
                : "SELECT VIEW_DEFINITION FROM INFORMATION_SCHEMA.VIEWS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";
        return Queries.list(connection, sql, row -> Queries.text(row, 1), view.schema(), view.name()).stream()
                .findFirst();
    }

    /** The logical query of each stored view of a source, by the view's name. */
    public static Map<String, String> all(Connection connection, Dialect dialect) throws SQLException {
        String sql = dialect == Dialect.POSTGRESQL
                ? "SELECT viewname, definition FROM pg_catalog.pg_views WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
                        + " UNION ALL SELECT matviewname, definition FROM pg_catalog.pg_matviews"
                : "SELECT TABLE_NAME, VIEW_DEFINITION FROM INFORMATION_SCHEMA.VIEWS"
                        + (dialect == Dialect.MYSQL ? " WHERE TABLE_SCHEMA = DATABASE()" : "");
        Map<String, String> queries = new TreeMap<>();
        for (List<String> view :
                Queries.list(connection, sql, row -> List.of(Queries.text(row, 1), Queries.text(row, 2)))) {
            queryIn(view.get(1))
                    .ifPresent(query -> queries.merge(view.get(0), query, (one, other) -> one + " " + other));
        }
        return queries;
    }
}
