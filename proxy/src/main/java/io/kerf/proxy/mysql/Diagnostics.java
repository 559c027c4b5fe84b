package io.kerf.proxy.mysql;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.MemoryMetaData;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.parse.Scanner;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The warnings or the error of a client's last statement, which its connections to the sources do not keep for it. */
final class Diagnostics {
    /** As many as a server keeps by default. */
    private static final int MOST = 64;

    private static final String ERROR = "Error";

    record Entry(String level, int code, String message) {}

    /** Carries a level through the kernel. */
    private static final class Note extends SQLWarning {
        private static final long serialVersionUID = 1;

        Note(Entry entry) {
            super(entry.message(), null, entry.code());
        }
    }

    private List<Entry> entries = List.of();
    private int count;

    /** Whether the running statement has asked for the count, which leaves the entries as they are. */
    private boolean recalled;

    void clear() {
        entries = List.of();
        count = 0;
        recalled = false;
    }

    void failed(SQLException e) {
        clear();
        entries = List.of(new Entry(ERROR, Replies.code(e), Replies.message(e)));
        count = 1;
    }

    /** @param keep whether a statement without warnings of its own leaves the earlier ones */
    void ended(List<Entry> latest, int total, boolean keep) {
        if (total > 0 || !(keep || recalled)) {
            entries = latest.size() > MOST ? List.copyOf(latest.subList(0, MOST)) : latest;
            count = total;
        }
        recalled = false;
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
            found.add(new Entry(warning instanceof Note ? "Note" : "Warning", code, Replies.message(warning)));
        }
        return found;
    }

    private long count(boolean errors) {
        return errors
                ? entries.stream().filter(entry -> entry.level().equals(ERROR)).count()
                : count;
    }

    /** As SQL. */
    String recalledCount(boolean errors) {
        recalled = true;
        return "CAST(" + count(errors) + " AS UNSIGNED)";
    }

    /** The answer to SHOW WARNINGS or SHOW ERRORS; null for any other SHOW. */
    @Nullable
    Rows show(Scanner token) {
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
            return new MemoryRows(
                    List.of(MemoryMetaData.Column.bigint("@@session." + (errors ? "error_count" : "warning_count"))),
                    List.of(cells(count(errors))));
        }
        return new MemoryRows(
                List.of(
                        MemoryMetaData.Column.text("Level"),
                        new MemoryMetaData.Column("Code", Types.INTEGER, "INT", Integer.class.getName(), 4, 0),
                        MemoryMetaData.Column.text("Message")),
                entries.stream()
                        .filter(entry -> !errors || entry.level().equals(ERROR))
                        .skip(skip)
                        .limit(limit)
                        .map(entry -> cells(entry.level(), entry.code(), entry.message()))
                        .toList());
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
