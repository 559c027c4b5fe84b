package io.kerf.proxy.mysql;

import io.kerf.api.merge.Cell;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.logical.LogicalFailures;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.FieldType;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The warnings or the error of a client's last statement, which its connections to the sources do not keep for it. */
final class Diagnostics {
    /** As many as a server keeps by default. */
    private static final int MOST = 64;

    private static final String ERROR = "Error";

    private static final int NOT_NULL = 1;
    private static final int UNSIGNED = 0xA0;
    private static final int NO_DECIMALS = 39;

    record Entry(String level, int code, String message) {}

    record Shown(List<Column> columns, List<List<Cell>> rows) {}

    /** Carries a level through the kernel. */
    private static final class Note extends SQLWarning {
        private static final long serialVersionUID = 1;

        Note(Entry entry) {
            super(entry.message(), null, entry.code());
        }
    }

    private final Client client;
    private List<Entry> entries = List.of();
    private int count;

    /** The error that the client has got, which has its logical names already. */
    private @Nullable Entry own;

    /** Whether the running statement has asked for the count, which leaves the entries as they are. */
    private boolean recalled;

    Diagnostics(Client client) {
        this.client = client;
    }

    void clear() {
        entries = List.of();
        count = 0;
        recalled = false;
    }

    void failed(SQLException e) {
        clear();
        own = new Entry(ERROR, Replies.code(e), Replies.message(e));
        List<Entry> all = new ArrayList<>(client.tally.errors.take(own.code()));
        int at = all.stream()
                .map(entry -> entry.level().equals(ERROR) ? entry.code() : 0)
                .toList()
                .indexOf(own.code());
        if (at >= 0) {
            all.set(at, own);
        }
        entries = at >= 0 ? all : List.of(own);
        count = entries.size();
    }

    void ended(List<Entry> latest, int total, String sql, Verb verb) throws SQLException {
        if (total > 0 || (count > 0 && !recalled && !keeps(sql, verb))) {
            int most = latest.isEmpty() ? 0 : most();
            entries = latest.size() > most ? List.copyOf(latest.subList(0, most)) : latest;
            count = total;
        }
        recalled = false;
    }

    /** MariaDB's statements leave the earlier warnings unless they have a table. */
    private boolean keeps(String sql, Verb verb) throws SQLException {
        Syntax syntax = client.syntax();
        Scanner first = new Scanner(sql, syntax);
        boolean does = first.is("DO");
        if (!syntax.mariaDb() || !(does || verb == Verb.QUERY || verb == Verb.SET)) {
            return verb == Verb.SET || verb == Verb.TRANSACTION;
        }
        Statement statement = Parser.parse(Lexed.of(does ? "SELECT " + sql.substring(first.end()) : sql, syntax, true));
        for (Node node : statement.descendants()) {
            if (node instanceof From.Table) {
                return false;
            }
        }
        return verb == Verb.SET || !(statement instanceof Statement.Unparsed);
    }

    private int most() {
        String set = client.session().executor().variables().get("max_error_count");
        return set != null && set.matches("[0-9]{1,5}") ? Integer.parseInt(set) : MOST;
    }

    /** Those of a source's last statement. */
    static List<Entry> on(Connection connection) throws SQLException {
        return Sql.rows(connection, "SHOW WARNINGS").stream()
                .map(row -> new Entry(row.get(0), Integer.parseInt(row.get(1)), row.get(2)))
                .toList();
    }

    static @Nullable SQLWarning chain(List<Entry> entries) {
        SQLWarning first = null;
        for (Entry entry : entries) {
            SQLWarning next = entry.level().equals("Note")
                    ? new Note(entry)
                    : new SQLWarning(entry.message(), null, entry.code());
            if (first == null) {
                first = next;
            } else {
                first.setNextWarning(next);
            }
        }
        return first;
    }

    static List<Entry> of(@Nullable SQLWarning first) {
        List<Entry> found = first == null ? List.of() : new ArrayList<>();
        for (SQLWarning warning = first; warning != null; warning = warning.getNextWarning()) {
            int code = Replies.code(warning);
            found.add(new Entry(isNote(warning) ? "Note" : "Warning", code, Replies.message(warning)));
        }
        return found;
    }

    private static boolean isNote(@Nullable Throwable warning) {
        return warning != null && (warning instanceof Note || isNote(warning.getCause()));
    }

    private long count(boolean errors) {
        return errors
                ? entries.stream().filter(entry -> entry.level().equals(ERROR)).count()
                : count;
    }

    long recalledCount(boolean errors) {
        recalled = true;
        return count(errors);
    }

    /** The answer to SHOW WARNINGS or SHOW ERRORS; null for any other SHOW. */
    @Nullable
    Shown show(Scanner token, Engine engine) throws SQLException {
        token.next();
        boolean counts = token.accept("COUNT") && token.accept("(") && token.accept("*") && token.accept(")");
        boolean errors = token.accept("ERRORS");
        if (!errors && !token.accept("WARNINGS")) {
            return null;
        }
        long skip = 0;
        long limit = Long.MAX_VALUE;
        if (token.accept("LIMIT")) {
            limit = number(token);
            if (token.accept(",")) {
                skip = limit;
                limit = number(token);
            } else if (token.accept("OFFSET")) {
                skip = number(token);
            }
        }
        if (!token.atEnd() || skip < 0 || limit < 0) {
            return null;
        }
        if (counts) {
            String label = "@@session." + (errors ? "error_count" : "warning_count");
            return new Shown(
                    List.of(Column.number(label, 21, FieldType.LONGLONG, UNSIGNED)), List.of(cells(count(errors))));
        }
        LogicalFailures names = new LogicalFailures(engine.names(), engine.databaseName(), "");
        List<List<Cell>> rows = new ArrayList<>();
        for (Entry entry : entries) {
            boolean error = entry.level().equals(ERROR);
            if ((error || !errors) && skip-- <= 0 && rows.size() < limit) {
                rows.add(cells(
                        entry.level(),
                        entry.code(),
                        entry.equals(own) ? entry.message() : names.rename(entry.message())));
            }
        }
        return new Shown(
                List.of(
                        Column.text("Level", 7, NOT_NULL, NO_DECIMALS),
                        Column.number("Code", 4, FieldType.LONG, NOT_NULL | UNSIGNED),
                        Column.text("Message", 512, NOT_NULL, NO_DECIMALS)),
                rows);
    }

    private static long number(Scanner token) {
        String digits = token.text();
        token.next();
        return digits.matches("[0-9]{1,18}") ? Long.parseLong(digits) : -1;
    }

    private static List<Cell> cells(Object... values) {
        return Stream.of(values).map(value -> new Cell(value, value.toString())).toList();
    }
}
