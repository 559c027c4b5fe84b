package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.run.Hints;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Viewer;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Shared;
import io.kerf.proxy.postgres.sql.Edits;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Answers what drivers ask of types, schemas and databases while a source is down, and there is no logical catalog. A source that is up is asked
 * in its place. It shows the built-in types, and those of the user whose logical OID is known, but no table's row type.
 */
final class TypeProbes {
    private static final String CATALOG = "pg_catalog";
    private static final Set<String> ABOUT_TYPES =
            Set.of("pg_type", "pg_range", "pg_enum", "pg_namespace", "pg_database");
    private static final Pattern SUBJECT = Pattern.compile("pg_type|regtype|pg_namespace|pg_database");
    private static final Set<String> TYPE_COLUMNS = Set.of(
            "typelem",
            "typarray",
            "typbasetype",
            "rngtypid",
            "rngsubtype",
            "rngmultitypid",
            "enumtypid",
            "atttypid",
            "reltype");

    /** These would get OIDs that the source does not know, or tell of tables. */
    private static final Pattern OTHER_SUBJECT =
            Pattern.compile("relname|regclass|_description|_is_visible|pg_get_(?!userbyid)|_privilege|_size\\b");

    /** It asks about an OID that a result has had. */
    private static final Pattern BY_OID =
            Pattern.compile("oid\\s*=\\s*(any\\s*\\(\\s*)?(\\?|[0-9])(?!\\s*::\\s*(pg_catalog\\.)?regtype)");

    private static final String COLUMNS = "SELECT attname FROM pg_catalog.pg_attribute"
            + " WHERE attrelid = CAST('pg_catalog.' || ? AS regclass) AND attnum > 0 ORDER BY attnum";
    private static final String STORED =
            "SELECT proname FROM pg_catalog.pg_proc WHERE oid >= 16384 AND provolatile <> 'i'";
    private static final String COMPOSITES = "(SELECT oid FROM pg_catalog.pg_class WHERE relkind = 'c' OR oid < 16384)";

    /** Runs or describes a text. */
    interface Use<T> {
        T of(String sql) throws SQLException;
    }

    private final Client client;
    private final String sql;
    private final Statement statement;
    private final Edits edits = new Edits();

    /** As JSON, from the source's OIDs and back. Empty for the default source, whose own are the logical ones. */
    private String toLogical = "";

    private String toActual = "";

    private TypeProbes(Client client, String sql, Statement statement) {
        this.client = client;
        this.sql = sql;
        this.statement = statement;
    }

    /** Uses another text in place of one that has failed for want of a source, or else throws that failure. */
    static <T> T instead(Client client, String sql, boolean prepared, SQLException failure, Use<T> use)
            throws SQLException {
        String lower = sql.toLowerCase(Locale.ROOT);
        Engine engine = client.session.engine();
        if (!isOutage(failure)
                || client.executor().hasFailed()
                || !SUBJECT.matcher(lower).find()) {
            throw failure;
        }
        Statement statement = Parser.parse(Lexed.of(sql, client.syntax(), prepared));
        if (!isProbe(statement, lower)) {
            throw failure;
        }
        List<Source> sources = new ArrayList<>(Shared.defaultFirst(engine));
        sources.sort(Comparator.comparing(
                source -> String.valueOf(failure.getMessage()).contains("source " + source.name() + " ")));
        for (Source source : sources) {
            // The text is judged as the client's own. A hint of the thread is not, and only says where it runs.
            try (Hints there = Hints.open()) {
                if (callsStoredCode(client, source, statement)) {
                    throw failure;
                }
                String other = new TypeProbes(client, sql, statement)
                        .on(source, BY_OID.matcher(lower).find());
                there.dataSource(source.name());
                return use.of(other);
            } catch (SQLException e) {
                if (e.equals(failure) || !isOutage(e) || client.executor().hasFailed()) {
                    throw e;
                }
            }
        }
        throw failure;
    }

    /** It may read tables, of which one source has only a part. */
    private static boolean callsStoredCode(Client client, Source source, Statement statement) throws SQLException {
        Set<String> stored =
                client.executor().withConnection(source, connection -> Sql.rows(connection, STORED)).stream()
                        .map(row -> row.get(0))
                        .collect(Collectors.toSet());
        for (Node node : statement.descendants()) {
            if (node instanceof Expr.Call call
                    && stored.contains(call.name().last().name())) {
                return true;
            }
        }
        return false;
    }

    private static boolean isOutage(SQLException e) {
        return e instanceof KerfException kerf ? kerf.code().isOutage() : Failures.isConnectionLoss(e);
    }

    private static boolean isProbe(Statement statement, String lower) {
        if (!(statement instanceof Query) || OTHER_SUBJECT.matcher(lower).find()) {
            return false;
        }
        boolean composites = lower.contains("typrelid") || lower.contains("reltype");
        for (Node node : statement.descendants()) {
            if (node instanceof Dml || (node instanceof Select select && select.into() != null)) {
                return false;
            }
            if (node instanceof From.Table table && !isCommonTable(table, statement)) {
                String name = table.name().last().name();
                Identifier schema = table.name().qualifier();
                boolean known = ABOUT_TYPES.contains(name)
                        || (composites && (name.equals("pg_class") || name.equals("pg_attribute")))
                        || (name.equals("pg_proc") && lower.contains("typreceive"));
                if (!known || (schema != null && !schema.name().equals(CATALOG))) {
                    return false;
                }
            }
        }
        return true;
    }

    private static boolean isCommonTable(From.Table table, Statement statement) {
        for (Node node : table.name().qualifier() == null ? statement.descendants() : List.<Node>of()) {
            With with = node instanceof Query query && query.span().contains(table.span()) ? query.with() : null;
            if (with != null
                    && with.tables().stream()
                            .anyMatch(common -> common.name()
                                            .name()
                                            .equals(table.name().last().name())
                                    && (with.recursive()
                                            || common.span().end()
                                                    <= table.span().start()))) {
                return true;
            }
        }
        return false;
    }

    private String on(Source source, boolean provisional) throws SQLException {
        String url = client.executor()
                .withConnection(source, connection -> connection.getMetaData().getURL());
        if (source != client.session.engine().defaultSource()) {
            Map<Integer, Integer> known = client.types.known(url, provisional);
            toLogical = json(known.entrySet().stream());
            toActual = json(known.entrySet().stream()
                    .collect(Collectors.toMap(Map.Entry::getValue, Map.Entry::getKey, Math::min))
                    .entrySet()
                    .stream());
        }
        for (Node node : statement.descendants()) {
            if (node instanceof From.Table table && !isCommonTable(table, statement)) {
                String name = table.name().last().name();
                edits.replace(
                        table.name().span(), relation(source, name) + (table.alias() == null ? " AS " + name : ""));
            } else if (node instanceof Expr.Call call && call.function().matches("CURRENT_(DATABASE|CATALOG)")) {
                // As a subquery it keeps its label.
                edits.replace(
                        call.span(),
                        "(SELECT " + name(client.session.engine().databaseName()) + " AS "
                                + Dialect.POSTGRESQL.quote(call.function().toLowerCase(Locale.ROOT)) + ")");
            } else if (node instanceof Expr.Call call && !call.arguments().isEmpty()) {
                if (call.function().equals("TO_REGTYPE")) {
                    translate(call, toLogical);
                } else if (call.function().equals("FORMAT_TYPE")) {
                    translate(call.arguments().get(0), toActual);
                }
            } else if (node instanceof Expr.Cast cast
                    && cast.type().name().toLowerCase(Locale.ROOT).endsWith("regtype")) {
                boolean ofName = cast.value() instanceof Expr.Literal || cast.value() instanceof Expr.Parameter;
                translate(ofName ? cast : cast.value(), ofName ? toLogical : toActual);
            }
        }
        return edits.applyTo(sql);
    }

    private static String json(Stream<Map.Entry<Integer, Integer>> pairs) {
        return pairs.map(pair -> "\"" + Integer.toUnsignedString(pair.getKey()) + "\":"
                        + Integer.toUnsignedString(pair.getValue()))
                .collect(Collectors.joining(",", "CAST('{", "}' AS jsonb)"));
    }

    private void translate(Expr oid, String map) {
        if (!map.isEmpty()) {
            edits.wrap(oid.span(), "(SELECT " + mapped("o", map) + " FROM (SELECT CAST(", " AS oid) AS o) AS given)");
        }
    }

    /** NULL if it is not known. */
    private static String mapped(String oid, String map) {
        return map.isEmpty()
                ? oid
                : "CASE WHEN %1$s < 10000 THEN %1$s ELSE CAST(%2$s ->> CAST(%1$s AS text) AS oid) END"
                        .formatted(oid, map);
    }

    private String name(String text) throws SQLException {
        return "CAST(" + client.syntax().literal(text) + " AS name)";
    }

    /** Those that the user may use, with the OIDs that the logical catalog gives to all but the current one. */
    private String databases() throws SQLException {
        List<String> names = Objects.requireNonNull(client.session.viewer()).databases();
        StringJoiner rows = new StringJoiner(", ", "(VALUES ", ") AS d (oid, datname)");
        for (int i = 0; i < names.size(); i++) {
            boolean current = names.get(i).equals(client.session.engine().databaseName());
            rows.add("(%s, %s)"
                    .formatted(
                            current ? "r.oid" : "CAST(" + (Viewer.OTHER_DATABASE_OIDS + i) + " AS oid)",
                            name(names.get(i))));
        }
        return rows.toString();
    }

    private String relation(Source source, String name) throws SQLException {
        StringJoiner items = new StringJoiner(", ");
        for (List<String> row :
                client.executor().withConnection(source, connection -> Sql.rows(connection, COLUMNS, name))) {
            String column = row.get(0);
            boolean isType = TYPE_COLUMNS.contains(column) || (name.equals("pg_type") && column.equals("oid"));
            boolean ofDatabase = name.equals("pg_database") && (column.equals("oid") || column.equals("datname"));
            items.add(
                    isType ? mapped("r." + column, toLogical) + " AS " + column : (ofDatabase ? "d." : "r.") + column);
        }
        if (name.equals("pg_database")) {
            return "(SELECT " + items + " FROM pg_catalog.pg_database r, LATERAL " + databases()
                    + " WHERE r.datname = pg_catalog.current_database())";
        }
        String condition =
                switch (name) {
                    case "pg_type" ->
                        ("%s IS NOT NULL AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_type e WHERE e.oid IN (r.oid, r.typelem)"
                                        + " AND e.typrelid <> 0 AND e.typrelid NOT IN %s)")
                                .formatted(mapped("r.oid", toLogical), COMPOSITES);
                    case "pg_class" -> "r.oid IN " + COMPOSITES;
                    case "pg_attribute" -> "r.attrelid IN " + COMPOSITES;
                    default -> "true";
                };
        return "(SELECT " + items + " FROM pg_catalog." + name + " r WHERE " + condition + " OFFSET 0)";
    }
}
