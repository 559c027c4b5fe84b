package io.kerf.proxy.mysql;

import io.kerf.api.merge.Rows;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.mysql.driver.RowValues;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.FieldType;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The columns that a server gives SHOW CREATE, whose text Kerf edits, and SHOW PROCESSLIST, which Kerf answers itself. */
final class ShownColumns {
    private static final int SHORTEST_DEFINITION = 1024;
    private static final int NOT_NULL = 1;
    private static final int BINARY = 0x80;
    private static final int NO_DECIMALS = 39;
    private static final int LONGEST_STATEMENT = 3 << 24;

    private ShownColumns() {}

    /** The column that is as long as the edited definition in it; -1 if the statement shows none. */
    static int definition(String sql, Syntax syntax) {
        Scanner token = new Scanner(sql, syntax);
        if (!token.accept("SHOW") || !token.accept("CREATE")) {
            return -1;
        }
        return token.is("TRIGGER") ? 2 : token.is("TABLE") || token.is("VIEW") || token.is("SEQUENCE") ? 1 : -1;
    }

    static ColumnCache.Defined sized(ColumnCache.Defined defined, int bytes, Client client) throws SQLException {
        Column text = defined.column();
        if (!text.isText()) {
            return defined;
        }
        return ColumnCache.ofSystem(text.in(text.collation(), 4L * Math.max(SHORTEST_DEFINITION, bytes)), client);
    }

    /** For a statement that is being prepared. As a server does, this makes the definition to learn its length. */
    static List<ColumnCache.Defined> described(List<ColumnCache.Defined> columns, String sql, Client client)
            throws SQLException {
        int at = definition(sql, client.syntax());
        if (at < 0 || at >= columns.size()) {
            return processes(columns, sql, client);
        }
        List<ColumnCache.Defined> corrected = new ArrayList<>(columns);
        try (Outcome outcome = client.session().execute(sql, client.call(new Parameters(0)))) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            if (rows.next()) {
                ResultSet current = rows.current();
                Object text = (current == null ? rows.cell(at + 1) : RowValues.cell(current, at + 1)).value();
                byte[] bytes =
                        text instanceof byte[] own ? own : String.valueOf(text).getBytes(StandardCharsets.UTF_8);
                corrected.set(at, sized(columns.get(at), bytes.length, client));
            }
        }
        return corrected;
    }

    /** Those of any other SHOW stay. No source is asked, since the list is wanted most when none answers. */
    static List<ColumnCache.Defined> processes(List<ColumnCache.Defined> columns, String sql, Client client)
            throws SQLException {
        Scanner token = new Scanner(sql, client.syntax());
        token.next();
        boolean full = token.accept("FULL");
        if (!token.is("PROCESSLIST")) {
            return columns;
        }
        Column info = Column.text("Info", full ? LONGEST_STATEMENT : 100, 0, NO_DECIMALS);
        List<Column> standard = List.of(
                Column.number("Id", 11, FieldType.LONGLONG, NOT_NULL | BINARY),
                Column.text("User", 128, NOT_NULL, NO_DECIMALS),
                Column.text("Host", 64, NOT_NULL, NO_DECIMALS),
                Column.text("db", 64, 0, NO_DECIMALS),
                Column.text("Command", 16, NOT_NULL, NO_DECIMALS),
                Column.number("Time", 7, FieldType.LONG, NOT_NULL | BINARY),
                Column.text("State", 30, 0, NO_DECIMALS),
                full ? info.typed(FieldType.LONG_BLOB, info.length()) : info);
        List<ColumnCache.Defined> corrected = new ArrayList<>(columns);
        for (int i = 0; i < Math.min(standard.size(), columns.size()); i++) {
            corrected.set(i, ColumnCache.ofSystem(standard.get(i), client));
        }
        return corrected;
    }
}
