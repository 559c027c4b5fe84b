package io.kerf.engine.plan.query;

import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Clock;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * H2 labels an unnamed item with its own spelling of the expression, in which Kerf's edits would show. The spelling of
 * the unedited query on one source differs from one database's only in the names of tables.
 *
 * @param names the logical name for each pattern of an actual one
 */
record H2Labels(Map<Pattern, String> names) {
    /** The unnamed items that an edit may touch. */
    static List<Select.Item> atRisk(Bound bound) throws SQLException {
        if (bound.dialect() != Dialect.H2) {
            return List.of();
        }
        List<Select.Item> items = new ArrayList<>();
        for (Select.Item item : bound.all(Select.Item.class)) {
            if (item.alias() == null && (!scansIn(item, bound).isEmpty() || readsClock(item, bound))) {
                items.add(item);
            }
        }
        return items;
    }

    static List<Scan> scansIn(Select.Item item, Bound bound) {
        return bound.scans().stream()
                .filter(scan -> item.span().contains(scan.name().span()))
                .toList();
    }

    private static boolean readsClock(Select.Item item, Bound bound) throws SQLException {
        for (Node node : item.descendants()) {
            if (node instanceof Expr.Call call && Clock.isRead(call, bound)) {
                return true;
            }
        }
        return false;
    }

    /** Null if the source lacks a table of these items. */
    static @Nullable H2Labels on(String source, List<Select.Item> items, Bound bound) {
        Map<Pattern, String> names = new LinkedHashMap<>();
        for (Select.Item item : items) {
            // Its literals are a part of its label.
            bound.text(item.span());
            for (Scan scan : scansIn(item, bound)) {
                DataNode node = scan.placement().nodes().stream()
                        .filter(each -> each.source().equals(source))
                        .findFirst()
                        .orElse(null);
                if (node == null) {
                    return null;
                }
                String logical = scan.name().last().name();
                String alias = scan.aliasOffset() < 0 ? "" : "( " + word(logical) + ")?";
                names.put(Pattern.compile("(?<=\\.)" + word(node.table()) + alias, Pattern.CASE_INSENSITIVE), logical);
            }
        }
        return new H2Labels(names);
    }

    private static String word(String name) {
        return "(?:\"%s\"|%<s(?![\\w$]))".formatted(Pattern.quote(name));
    }

    /** @param statement one of H2's, which knows the names that need quotes */
    String logical(String label, Statement statement) throws SQLException {
        String result = label;
        for (Map.Entry<Pattern, String> name : names.entrySet()) {
            String spelled =
                    statement.isSimpleIdentifier(name.getValue()) ? name.getValue() : Dialect.H2.quote(name.getValue());
            result = name.getKey().matcher(result).replaceAll(Matcher.quoteReplacement(spelled));
        }
        return result;
    }
}
