package io.kerf.engine.execute;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Link;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SqlMode;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * MySQL is harsher with an INSERT that lists one row than with any other write. It fails on NULL for a NOT NULL column also
 * outside a strict mode, and MariaDB fails on a CHECK in spite of IGNORE. So if such a row is alone only on its shard, it is
 * sent again as the row of a query.
 */
final class LoneRow {
    private static final int NULL_GIVEN = 1048;
    private static final int CHECK_FAILED = 4025;

    /** Sends a unit on the same connection. */
    interface Resend {
        Outcome send(Unit unit) throws SQLException;
    }

    private final Unit unit;
    private final Scanner token;

    private LoneRow(Unit unit, Syntax syntax) {
        this.unit = unit;
        token = new Scanner(unit.sql(), syntax);
    }

    /** Throws the error, unless it is one of these. */
    static Outcome retry(SQLException error, Unit unit, Link link, Syntax syntax, Resend resend) throws SQLException {
        int code = error.getErrorCode();
        Unit query = link.dialect() == Dialect.MYSQL && (code == NULL_GIVEN || code == CHECK_FAILED)
                ? new LoneRow(unit, syntax).asQuery(code, link)
                : null;
        if (query == null) {
            throw error;
        }
        try {
            return resend.send(query);
        } catch (SQLException e) {
            // A value may name another column, which that of a query cannot.
            throw String.valueOf(e.getSQLState()).startsWith("42") ? error : e;
        }
    }

    private @Nullable Unit asQuery(int code, Link link) throws SQLException {
        boolean ignores = false;
        while (!token.atEnd() && !token.accept("INSERT") && !token.accept("REPLACE")) {
            token.next();
        }
        while (List.of("LOW_PRIORITY", "HIGH_PRIORITY", "IGNORE", "INTO").contains(token.word())) {
            ignores |= token.is("IGNORE");
            token.next();
        }
        int start = token.start();
        do {
            token.next();
        } while (token.accept("."));
        String table = unit.sql().substring(start, token.start());
        if (token.accept("PARTITION")) {
            list();
        }
        String head = unit.sql().substring(0, token.start());
        List<String> columns = list();
        List<String> values = token.accept("VALUES") || token.accept("VALUE") ? list() : List.of();
        if (values.isEmpty()
                || token.is(",")
                || (code == CHECK_FAILED
                        ? !ignores
                        : SqlMode.of(link.connection()).contains("STRICT_"))
                || setsVariables(link)) {
            return null;
        }
        columns = columns.isEmpty() ? visibleColumns(table, link) : columns;
        if (columns.size() != values.size()) {
            return null;
        }
        StringJoiner names = new StringJoiner(", ", " (", ")");
        StringJoiner items = new StringJoiner(", ", " SELECT ", " ");
        for (int i = 0; i < values.size(); i++) {
            if (!values.get(i).equalsIgnoreCase("DEFAULT")) {
                names.add(columns.get(i));
                items.add(values.get(i));
            }
        }
        String sql = head + names + items + unit.sql().substring(token.start());
        return new Unit(unit.source(), sql, unit.slots(), unit.shown(), unit.share());
    }

    /** The failure has not undone that, so it would happen twice. */
    private boolean setsVariables(Link link) throws SQLException {
        return !link.setters().of(unit.sql(), true).names().isEmpty();
    }

    private static List<String> visibleColumns(String table, Link link) throws SQLException {
        return Sql.rows(link.connection(), "SHOW COLUMNS FROM " + table).stream()
                .filter(column -> !column.get(5).contains("INVISIBLE"))
                .map(column -> Dialect.MYSQL.quote(column.get(0)))
                .toList();
    }

    /** Moves past a list in parentheses, if one follows, and gives its items. */
    private List<String> list() {
        List<String> items = new ArrayList<>();
        if (!token.accept("(")) {
            return items;
        }
        int start = token.start();
        int end = start;
        for (int depth = 1; depth > 0 && !token.atEnd(); ) {
            depth += token.nesting();
            boolean ends = depth == 0 || (depth == 1 && token.is(","));
            if (ends && end > start) {
                items.add(unit.sql().substring(start, end));
            }
            end = token.end();
            token.next();
            start = ends ? token.start() : start;
        }
        return items;
    }
}
