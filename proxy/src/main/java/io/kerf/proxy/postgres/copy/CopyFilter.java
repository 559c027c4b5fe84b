package io.kerf.proxy.postgres.copy;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.run.Describer;
import io.kerf.proxy.postgres.sql.Edits;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.wire.Column;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;

/** The WHERE of a COPY FROM. A source evaluates it for each batch, in a query that is judged as the client's own. */
final class CopyFilter {
    private final Client client;
    private final String before;
    private final String marks;
    private final String after;

    CopyFilter(Client client, CopyStatement copy, String condition, Describer.Table table, List<String> given)
            throws SQLException {
        this.client = client;
        // Its errors come before the client sends a row.
        new Describer(client)
                .describe(new Parsed(
                        client,
                        copy.hints() + "SELECT 1 FROM " + copy.subject() + " WHERE (" + condition + "\n)",
                        new int[0],
                        false));
        Set<String> named = new HashSet<>();
        for (Scanner tokens = new Scanner(condition, client.syntax()); !tokens.atEnd(); tokens.next()) {
            named.add(String.valueOf(tokens.name()));
        }
        StringBuilder items = new StringBuilder("\"row number\"");
        StringBuilder names = new StringBuilder("\"row number\"");
        StringBuilder values = new StringBuilder();
        for (String name : given) {
            names.append(", ").append(Dialect.POSTGRESQL.quote(name));
            values.append(", CAST(? AS ").append(definition(table, name).type()).append(')');
        }
        for (Column column : table.columns()) {
            String name = column.name();
            Describer.Definition definition = definition(table, name);
            if (given.contains(name) || named.contains(name)) {
                String value = given.contains(name) ? Dialect.POSTGRESQL.quote(name) : initial(name, definition, table);
                items.append(", ")
                        .append(value)
                        .append(definition.collation())
                        .append(" AS ")
                        .append(Dialect.POSTGRESQL.quote(name));
            }
        }
        before = "SELECT \"row number\" FROM (SELECT " + items + " FROM (VALUES ";
        marks = values + ")";
        after = ") AS given (" + names + ")) AS " + Dialect.POSTGRESQL.quote(String.valueOf(copy.table())) + " WHERE ("
                + new Placeholders(withoutSchemas(condition, String.valueOf(copy.table())), client.syntax(), Map.of())
                        .sql()
                + "\n)";
    }

    /** The batch's alias is the table's bare name. */
    private String withoutSchemas(String condition, String table) throws SQLException {
        Edits edits = new Edits();
        for (Scanner tokens = new Scanner(condition, client.syntax()); !tokens.atEnd(); ) {
            int start = tokens.start();
            int qualifier = start;
            for (boolean more = true; more; ) {
                int part = tokens.start();
                boolean own = table.equals(tokens.name());
                tokens.next();
                more = tokens.accept(".");
                qualifier = more && own ? part : qualifier;
            }
            if (qualifier > start && !tokens.is("(")) {
                edits.replace(new Span(start, qualifier), "");
            }
        }
        return edits.applyTo(condition);
    }

    private static Describer.Definition definition(Describer.Table table, String name) {
        return Objects.requireNonNull(table.definitions().get(name));
    }

    private static String initial(String name, Describer.Definition definition, Describer.Table table)
            throws KerfException {
        String initial = definition.initial();
        if (initial == null
                || initial.matches("(?s)(?!now\\(\\)$).*\\w\\(.*")
                || table.generated().contains(name)) {
            throw KerfException.refused(
                    "this WHERE of a COPY", "the column " + name + " is computed only as a row is written");
        }
        return "CAST(" + (initial.isEmpty() ? "NULL" : initial) + " AS " + definition.type() + ")";
    }

    /** The rows that meet it. */
    List<CopyIn.Row> apply(List<CopyIn.Row> rows) throws SQLException {
        StringJoiner sql = new StringJoiner(",", before, after);
        for (int i = 0; i < rows.size(); i++) {
            sql.add("(" + i + marks);
        }
        Call call = client.newCall();
        call.parameters(CopyIn.parameters(rows));
        BitSet kept = new BitSet();
        try (Outcome outcome = client.session.execute(client.session.prepare(sql.toString()), call)) {
            for (Rows numbers = Objects.requireNonNull(outcome.rows()); numbers.next(); ) {
                kept.set(Integer.parseInt(Objects.requireNonNull(numbers.text(1))));
            }
        }
        return kept.stream().mapToObj(rows::get).toList();
    }
}
