package io.kerf.proxy.postgres.sql;

import io.kerf.api.sql.Span;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Changes to a text, by the spans of its syntax tree. Give an outer span before those within it. */
public final class Edits {
    private record Edit(int start, int end, int order, String text) {}

    private final List<Edit> edits = new ArrayList<>();

    public void replace(Span span, String text) {
        edits.add(new Edit(span.start(), span.end(), edits.size(), text));
    }

    public void wrap(Span span, String before, String after) {
        edits.add(new Edit(span.start(), span.start(), edits.size(), before));
        edits.add(new Edit(span.end(), span.end(), -edits.size(), after));
    }

    public String applyTo(String sql) {
        edits.sort(Comparator.comparingInt(Edit::start).thenComparingInt(Edit::order));
        StringBuilder edited = new StringBuilder();
        int copied = 0;
        for (Edit edit : edits) {
            edited.append(sql, copied, edit.start()).append(edit.text());
            copied = edit.end();
        }
        return edited.append(sql, copied, sql.length()).toString();
    }
}
