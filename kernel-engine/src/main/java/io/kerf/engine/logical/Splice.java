package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.rewrite.MySqlLabels;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Edits of a statement's text that give a new text. Make an outer edit before those within it. */
final class Splice {
    /** The order of the edits that start at one offset. */
    private enum Turn {
        CLOSING,
        LABEL,
        OPENING
    }

    private record Edit(int start, int end, String text, Turn turn, int order) {}

    /** What goes before and after a text. */
    record Frame(String before, String after) {}

    private final String sql;
    private final List<Edit> edits = new ArrayList<>();

    Splice(String sql) {
        this.sql = sql;
    }

    void replace(Span span, String text) {
        edits.add(new Edit(span.start(), span.end(), text, Turn.OPENING, edits.size()));
    }

    /** Replaces what the outer span has before and after the inner one. */
    void around(Span outer, Span inner, String before, String after) {
        replace(new Span(outer.start(), inner.start()), before);
        edits.add(new Edit(inner.end(), outer.end(), after, Turn.CLOSING, -edits.size()));
    }

    /** Replaces a call with the list of its arguments, each in its frame. Parameters thus keep their order. */
    void arguments(Expr.Call call, Frame whole, List<Frame> frames) {
        List<Expr> arguments = call.arguments();
        int last = arguments.size() - 1;
        around(
                call.span(),
                new Span(
                        arguments.get(0).span().start(),
                        arguments.get(last).span().end()),
                whole.before() + frames.get(0).before(),
                frames.get(last).after() + whole.after());
        for (int i = 0; i < last; i++) {
            int end = arguments.get(i).span().end();
            around(
                    new Span(end, arguments.get(i + 1).span().start()),
                    Span.at(end),
                    "",
                    frames.get(i).after() + ", " + frames.get(i + 1).before());
        }
    }

    /** Puts text before and after a span, outside all other edits of it. */
    void enclose(Span span, String before, String after) {
        append(Span.at(span.start()), before);
        append(span, after);
    }

    /** Adds text after a span, outside all other edits of it. */
    void append(Span span, String text) {
        edits.add(new Edit(span.end(), span.end(), text, Turn.LABEL, edits.size()));
    }

    boolean isEmpty() {
        return edits.isEmpty();
    }

    boolean touches(Span span) {
        return edits.stream().anyMatch(edit -> span.contains(new Span(edit.start, edit.end)));
    }

    String apply(Span span) {
        StringBuilder text = new StringBuilder();
        int at = span.start();
        edits.sort(
                Comparator.comparingInt(Edit::start).thenComparing(Edit::turn).thenComparingInt(Edit::order));
        for (Edit edit : edits) {
            if (edit.start >= at && edit.end <= span.end()) {
                text.append(sql, at, edit.start).append(edit.text);
                at = edit.end;
            }
        }
        return text.append(sql, at, span.end()).toString();
    }

    /** Puts a query in the place of a table, under the table's name unless it has an alias. */
    void derive(Bound bound, Scan scan, String query) throws KerfException {
        From.Table table = bound.all(From.Table.class).stream()
                .filter(from -> from.name().equals(scan.name()))
                .findFirst()
                .orElse(null);
        if (table == null || scan.written()) {
            throw KerfException.refused("a write to " + scan.table(), "it is a view that Kerf makes of several tables");
        }
        putInPlaceOf(bound, table, "(" + query + ")");
        unqualify(scan);
    }

    /** The table's name becomes the alias, unless it has one. */
    void putInPlaceOf(Bound bound, From.Table table, String text) {
        String alias =
                table.alias() == null ? " " + bound.text(table.name().last().span()) : "";
        selectFrom(bound, table.name());
        replace(table.name().span(), text + alias);
    }

    /** {@code TABLE t} takes neither an alias nor a query. */
    void selectFrom(Bound bound, Name table) {
        for (Select select : bound.all(Select.class)) {
            Span star = select.items().isEmpty() ? null : select.items().get(0).span();
            if (star != null
                    && select.from().size() == 1
                    && select.from().get(0) instanceof From.Table only
                    && only.name().equals(table)
                    && bound.text(star).equalsIgnoreCase("TABLE")) {
                replace(star, "SELECT * FROM");
            }
        }
    }

    /** Drops the schema before the table's name, where a column has both and the table now has an alias. */
    void unqualify(Scan scan) {
        for (Name qualifier : scan.qualifiers()) {
            if (qualifier.parts().size() > 1) {
                replace(
                        new Span(
                                qualifier.span().start(),
                                qualifier.last().span().start()),
                        "");
            }
        }
    }

    /** MySQL labels an expression with its text, so an edited one gets that text as its alias. Call it last. */
    void keepLabels(Bound bound) {
        for (Select.Item item : bound.all(Select.Item.class)) {
            boolean named = item.alias() != null
                    || item.expr() instanceof Expr.Column
                    || item.expr() instanceof Expr.Literal
                    || item.expr().expands();
            if (!named && touches(item.span())) {
                String label = MySqlLabels.of(bound.text(item.span())).strip();
                append(item.span(), " AS " + Dialect.MYSQL.quote(label));
            }
        }
    }
}
