package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.plugin.federation.outline.Slot;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the columns that every group of a GROUP BY has. The tree lists only its keys, so the text between them tells their sets. */
final class GroupingSets {
    private static final Pattern MARK = Pattern.compile("(?is)/\\*.*?\\*/|--[^\\r\\n]*|ROLLUP|CUBE|SETS|[()]");

    /** A list in parentheses, after its keyword if it has one. */
    private static final class Members {
        final String keyword;
        final Set<Slot> common = new HashSet<>();
        boolean empty = true;

        Members(String keyword) {
            this.keyword = keyword;
        }

        void add(Set<Slot> member) {
            if (keyword.isEmpty() || (keyword.equals("SETS") && empty)) {
                common.addAll(member);
            } else {
                common.retainAll(member);
            }
            empty = false;
        }
    }

    private final Deque<Members> open = new ArrayDeque<>(List.of(new Members("")));

    private GroupingSets() {}

    static Set<Slot> common(BoundQuery query, Select.GroupBy groupBy, Function<Expr, @Nullable Slot> slotOf) {
        GroupingSets sets = new GroupingSets();
        int from = groupBy.span().start();
        for (Expr key : groupBy.keys()) {
            sets.read(query.text(new Span(from, key.span().start())));
            Set<Slot> columns = new HashSet<>();
            for (Expr part : key instanceof Expr.Row row ? row.values() : List.of(key)) {
                Stream.ofNullable(slotOf.apply(part)).forEach(columns::add);
            }
            sets.open.getFirst().add(columns);
            from = key.span().end();
        }
        sets.read(query.text(new Span(from, groupBy.span().end())));
        return sets.open.getLast().common;
    }

    private void read(String gap) {
        String keyword = "";
        for (Matcher marks = MARK.matcher(gap); marks.find(); ) {
            String mark = marks.group().toUpperCase(Locale.ROOT);
            if (mark.equals("(")) {
                open.push(new Members(keyword));
                keyword = "";
            } else if (mark.equals(")") && open.size() > 1) {
                Members closed = open.pop();
                open.getFirst().add(closed.common);
            } else if (Character.isLetter(mark.charAt(0))) {
                keyword = mark;
            }
        }
    }
}
