package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Named;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Edits;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes what the proxy keeps in a server's place into a query: the client's cursors, statements, channels and encoding. */
final class OwnState {
    private static final String CURSORS = "pg_cursors";
    private static final String STATEMENTS = "pg_prepared_statements";
    private static final String CHANNELS = "pg_listening_channels";
    private static final List<String> OWN = List.of(CURSORS, STATEMENTS, CHANNELS);

    private static final Pattern ENCODING = Pattern.compile("(?i)client_encoding|pg_settings");

    private static final String SETTINGS = """
            (SELECT name, CASE name WHEN 'client_encoding' THEN %s ELSE setting END AS setting, unit, category, short_desc,
              extra_desc, context, vartype, source, min_val, max_val, enumvals, boot_val, reset_val, sourcefile, sourceline,
              pending_restart FROM pg_catalog.pg_settings)""";

    /** Those that functions have opened. The others on a source are its driver's. */
    private static final String SOURCE_CURSORS = """
            SELECT name, statement, is_holdable::text, is_binary::text, is_scrollable::text, creation_time::text
            FROM pg_catalog.pg_cursors WHERE name !~ '^(C_[0-9]+)?$'""";

    private final Client client;

    private OwnState(Client client) {
        this.client = client;
    }

    /** The same text, unless it asks for any of these. */
    static String writeInto(String sql, boolean prepared, Client client) throws SQLException {
        return asksOwn(sql)
                        || (!client.replies.encoding().isUtf8()
                                && ENCODING.matcher(sql).find())
                ? new OwnState(client).edited(sql, Parser.parse(Lexed.of(sql, client.syntax(), prepared)))
                : sql;
    }

    private static boolean asksOwn(String sql) {
        return Mentions.has(sql, "pg_") && OWN.stream().anyMatch(name -> Mentions.has(sql, name));
    }

    /** Whether a WITH that the table can see has taken its name. */
    private static boolean isCte(From.Table table, Statement statement) {
        for (Node node : statement.descendants()) {
            With with = node instanceof Query query ? query.with() : node instanceof Dml write ? write.with() : null;
            if (with != null
                    && table.name().qualifier() == null
                    && node.span().contains(table.span())
                    && with.tables().stream()
                            .anyMatch(cte ->
                                    cte.name().name().equals(table.name().last().name())
                                            && (with.recursive()
                                                    || cte.span().end()
                                                            <= table.span().start()))) {
                return true;
            }
        }
        return false;
    }

    private String edited(String sql, Statement statement) throws SQLException {
        if (!(statement instanceof Query || statement instanceof Dml)) {
            if (Mentions.has(sql, CHANNELS) && !client.channels.names().isEmpty()) {
                throw KerfException.refused(
                        CHANNELS + "() outside a query", "the proxy listens for this client, not the sources");
            }
            return sql;
        }
        Edits edits = new Edits();
        for (Node node : statement.descendants()) {
            if (node instanceof Select select && isTableCommand(select, sql)) {
                edits.replace(select.items().get(0).span(), "SELECT * FROM");
            } else if (node instanceof With.Cte cte
                    && List.of(CURSORS, STATEMENTS).contains(cte.name().name())) {
                edits.replace(cte.name().span(), alias(cte.name()));
            } else if (node instanceof From.Table table && isOwnView(table.name()) && isCte(table, statement)) {
                edits.replace(table.name().span(), alias(table.name().last()));
            } else if (node instanceof From.Table table && isOwnView(table.name())) {
                String view = table.name().last().name();
                edits.replace(
                        withOnly(table),
                        (view.equals(CURSORS) ? cursors() : statements())
                                + (table.alias() == null
                                        ? " AS " + alias(table.name().last())
                                        : ""));
            } else if (qualifier(node) != null) {
                Name view = Objects.requireNonNull(qualifier(node));
                edits.replace(view.span(), alias(view.last()));
            } else if (node instanceof Select.Item item && item.alias() == null && asksChannels(item.expr())) {
                edits.wrap(item.span(), "", " AS " + CHANNELS);
            } else if (node instanceof From.Function function
                    && function.alias() == null
                    && asksChannels(function.calls().get(0))) {
                edits.wrap(function.span(), "", " AS " + CHANNELS);
            } else if (asksChannels(node)) {
                edits.replace(node.span(), "pg_catalog.unnest(" + array(client.channels.names()) + ")");
            } else if (!client.replies.encoding().isUtf8() && !Mentions.has(sql, "set_config")) {
                tellEncoding(node, sql, edits);
            }
        }
        return edits.applyTo(sql);
    }

    /** The sources always speak UTF-8. */
    private void tellEncoding(Node node, String sql, Edits edits) throws SQLException {
        String encoding = client.syntax().literal(client.replies.encoding().name());
        if (node instanceof From.Table table && is(table.name(), "pg_settings")) {
            edits.replace(
                    withOnly(table), SETTINGS.formatted(encoding) + (table.alias() == null ? " AS pg_settings" : ""));
        } else if (node instanceof Expr.Call call && is(call.name(), "pg_client_encoding")) {
            edits.replace(call.span(), "(SELECT CAST(" + encoding + " AS name) AS pg_client_encoding)");
        } else if (node instanceof Expr.Call call
                && is(call.name(), "current_setting")
                && call.span().textIn(sql).matches("(?is)[^(]*\\(\\s*'client_encoding'\\s*(,\\s*\\w+\\s*)?\\)")) {
            edits.replace(call.span(), "(SELECT CAST(" + encoding + " AS text) AS current_setting)");
        }
    }

    private static boolean asksChannels(Node node) {
        return node instanceof Expr.Call call
                && is(call.name(), CHANNELS)
                && call.arguments().isEmpty();
    }

    private static boolean isTableCommand(Select select, String sql) {
        return !select.items().isEmpty()
                && select.items().get(0).span().textIn(sql).equalsIgnoreCase("TABLE")
                && select.from().get(0) instanceof From.Table table
                && (isOwnView(table.name()) || is(table.name(), "pg_settings"));
    }

    /** Not the view's own name, which is denied to most users: a source's would tell of other clients. */
    private static String alias(Identifier view) {
        return view.name().replace("pg_", "own_");
    }

    /** The name with any ONLY or star, which a subquery does not take. */
    private static Span withOnly(From.Table table) {
        return new Span(table.span().start(), table.aliasOffset());
    }

    /** The view that a column or star is said to be of, if any. */
    private static @Nullable Name qualifier(Node node) {
        Name table = node instanceof Expr.Column column
                ? column.table()
                : node instanceof Expr.Star star ? star.table() : null;
        return table != null && isOwnView(table) ? table : null;
    }

    private static boolean isOwnView(Name table) {
        return is(table, CURSORS) || is(table, STATEMENTS);
    }

    private static boolean is(Name name, String wanted) {
        Identifier schema = name.qualifier();
        return name.last().name().equals(wanted)
                && (schema == null || schema.name().equals("pg_catalog"));
    }

    private String cursors() throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        for (Named.Entry<Portal> entry : client.portals.entries()) {
            Portal portal = entry.value();
            rows.add(List.of(
                    entry.name(),
                    Objects.requireNonNullElse(portal.declaration, portal.request.sql()),
                    String.valueOf(portal.hold != Portal.Hold.NONE),
                    String.valueOf(portal.declaration != null && portal.formats.anyBinary()),
                    String.valueOf(portal.stored != null && portal.stored.scrolls()),
                    Instant.ofEpochMilli(entry.madeAt()).toString()));
        }
        if (client.executor().inTransaction() || client.executor().hasPins()) {
            for (Source source : client.session.engine().sources().logical()) {
                rows.addAll(
                        client.executor().withConnection(source, connection -> Sql.rows(connection, SOURCE_CURSORS)));
            }
        }
        return relation(
                rows,
                "name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool, creation_time timestamptz");
    }

    private String statements() throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        for (Named.Entry<Parsed> entry : client.statements.entries()) {
            Parsed parsed = entry.value();
            if (!entry.name().isEmpty()) {
                // A server too plans anew for the values of parameters, at first.
                boolean custom = parsed.types.length > 0;
                rows.add(List.of(
                        entry.name(),
                        Objects.requireNonNullElse(parsed.preparation, parsed.sql),
                        Instant.ofEpochMilli(entry.madeAt()).toString(),
                        parameterTypes(parsed),
                        String.valueOf(parsed.preparation != null),
                        String.valueOf(custom ? 0 : parsed.runs),
                        String.valueOf(custom ? parsed.runs : 0)));
            }
        }
        return relation(
                rows,
                "name text, statement text, prepare_time timestamptz, parameter_types regtype[], from_sql bool,"
                        + " generic_plans int8, custom_plans int8");
    }

    private String parameterTypes(Parsed parsed) throws SQLException {
        int[] types = parsed.types;
        // One that was bound at once has never been described.
        if (IntStream.of(types).anyMatch(type -> type == 0) && !Mentions.has(parsed.sql, STATEMENTS)) {
            types = new Describer(client).describe(parsed).parameters();
        }
        StringJoiner names = new StringJoiner(",", "{", "}");
        for (int type : types) {
            names.add(type == 0 ? "unknown" : '"' + client.types.name(type).replaceAll("[\\\\\"]", "\\\\$0") + '"');
        }
        return names.toString();
    }

    /** @param columns the name and type of each */
    private String relation(List<List<String>> rows, String columns) throws SQLException {
        StringJoiner items = new StringJoiner(", ");
        StringJoiner arrays = new StringJoiner(", ");
        StringJoiner names = new StringJoiner(", ");
        String[] all = columns.split(", ", -1);
        for (int i = 0; i < all.length; i++) {
            int at = i;
            String[] column = all[i].split(" ", -1);
            items.add("CAST(%1$s AS pg_catalog.%2$s) AS %1$s".formatted(column[0], column[1]));
            arrays.add(array(rows.stream().map(row -> row.get(at)).toList()));
            names.add(column[0]);
        }
        return "(SELECT %s FROM unnest(%s) AS kept (%s))".formatted(items, arrays, names);
    }

    private String array(List<String> values) throws SQLException {
        StringJoiner literals = new StringJoiner(", ", "CAST(ARRAY[", "] AS text[])");
        for (String value : values) {
            literals.add(client.syntax().literal(value));
        }
        return literals.toString();
    }
}
