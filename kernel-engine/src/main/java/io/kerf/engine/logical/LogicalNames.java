package io.kerf.engine.logical;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.catalog.OwnTables;
import io.kerf.engine.catalog.StoredViews;
import io.kerf.engine.lex.Syntax;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the logical database calls the tables, indexes, constraints and sequences of the sources. */
public final class LogicalNames {

    private static final Pattern H2_INDEX = Pattern.compile("_INDEX_[0-9A-F]+$");
    private static final Pattern TOKEN = Pattern.compile(
            "'(?:[^']++|'')*+'(?<regclass>::regclass)?|\"(?:[^\"]++|\"\")++\"|`(?:[^`]++|``)++`|[\\p{L}\\w$]++");
    private static final Set<String> BEFORE_PART = Set.of("index", "key", "constraint", "trigger", "statistics");

    private final Placer placer;
    private final Syntax syntax;
    private final Catalog catalog;
    private final LongNames longNames;
    private final Set<String> actualTables = new HashSet<>();
    private final Set<DataNode> ruleNodes = new HashSet<>();

    public LogicalNames(Placer placer, Syntax syntax, Catalog catalog) {
        this.placer = placer;
        this.syntax = syntax;
        this.catalog = catalog;
        this.longNames = new LongNames(catalog, syntax.dialect());
        for (List<DataNode> nodes : placer.ruleTables().values()) {
            for (DataNode node : nodes) {
                actualTables.add(lower(node.table()));
                ruleNodes.add(new DataNode(node.source(), lower(node.table())));
            }
        }
    }

    static String lower(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /** The table that an actual one is part of, in the letter case that the database would store; else the same name. */
    public String table(String actual) {
        String logical = placer.logicalTable(actual);
        if (logical.equalsIgnoreCase(actual)) {
            return actual;
        }
        return syntax.fold(actual).equals(actual) ? syntax.fold(logical) : logical;
    }

    /** Kerf's own tables are hidden, and so is one that a rule's table of the same name puts out of reach. */
    public boolean isHidden(String source, String actual) {
        return hasRule(actual) ? !ruleNodes.contains(new DataNode(source, lower(actual))) : OwnTables.reserves(actual);
    }

    boolean hasRule(String actual) {
        return placer.ruleTables().containsKey(table(actual));
    }

    /** Whether any node exists of the table that an actual one with a rule belongs to. */
    boolean hasAnyNode(@Nullable String schema, String actual) throws SQLException {
        List<DataNode> nodes = placer.ruleTables().getOrDefault(table(actual), List.of());
        for (String source : nodes.stream().map(DataNode::source).distinct().toList()) {
            if (catalog.tables(source, schema).stream()
                    .anyMatch(node -> table(node.table()).equalsIgnoreCase(table(actual)))) {
                return true;
            }
        }
        return false;
    }

    /** Whether it is a shard, as opposed to a whole table or a copy of one. */
    boolean isShard(String actual) throws SQLException {
        return !table(actual).equals(actual) || (placer.isSpread(actual) && !placer.isReplicated(actual, catalog));
    }

    /** Kerf appends the actual table to the names that users give; databases start their own names with it. */
    public String part(String name, String actualTable) throws SQLException {
        Optional<String> whole =
                actualTables.contains(lower(actualTable)) ? longNames.of(name, List.of(actualTable)) : Optional.empty();
        if (whole.isPresent()) {
            return whole.get();
        }
        if (!lower(name).contains(lower(actualTable)) || !isShard(actualTable)) {
            return name;
        }
        if (name.startsWith(actualTable + "_")) {
            name = table(actualTable) + name.substring(actualTable.length());
        }
        // H2 names a constraint's index by appending to the constraint's name.
        Matcher generated = H2_INDEX.matcher(name);
        String tail = generated.find() ? generated.group() : "";
        String given = name.substring(0, name.length() - tail.length());
        return new IndexSchema(given, List.of(), false, false, false).logicalName(actualTable) + tail;
    }

    /** For an index or sequence that is listed without its table, which only its name can tell. */
    public String part(String name) throws SQLException {
        for (int cut = name.indexOf('_'); cut >= 0; cut = name.indexOf('_', cut + 1)) {
            for (String table : List.of(name.substring(cut + 1), name.substring(0, cut))) {
                if (actualTables.contains(lower(table)) && !table(table).equals(table)) {
                    return part(name, table);
                }
            }
        }
        return longNames.of(name, actualTables).orElse(name);
    }

    /** The name of a table, or of a part of this table or of another. */
    String any(String name, String actualTable) throws SQLException {
        if (hasRule(name)) {
            return table(name);
        }
        String own = part(name, actualTable);
        return own.equals(name) ? part(name) : own;
    }

    /** SQL that the database has written about an actual table, as it would be about the logical one. */
    public String definition(String sql, String actualTable) throws SQLException {
        Optional<String> stored = StoredViews.queryIn(sql);
        if (stored.isPresent()) {
            return stored.get();
        }
        return rename(sql, actualTable, false);
    }

    private String rename(String sql, String actualTable, boolean allAreParts) throws SQLException {
        StringBuilder renamed = new StringBuilder();
        String previous = "";
        Matcher token = TOKEN.matcher(sql);
        while (token.find()) {
            String text = token.group();
            char first = text.charAt(0);
            if (first != '\'') {
                String quote = first == '"' || first == '`' ? String.valueOf(first) : "";
                String name = text.substring(quote.length(), text.length() - quote.length());
                boolean part = allAreParts || BEFORE_PART.contains(lower(previous));
                text = quote + (part ? any(name, actualTable) : table(name)) + quote;
            } else if (token.group("regclass") != null) {
                int end = text.lastIndexOf('\'');
                text = "'" + rename(text.substring(1, end), actualTable, true) + text.substring(end);
            }
            previous = sql.startsWith(".", token.end()) ? previous : token.group();
            token.appendReplacement(renamed, Matcher.quoteReplacement(text));
        }
        return token.appendTail(renamed).toString();
    }

    /** A name that may be quoted and qualified. */
    public String qualified(String name, String actualTable) throws SQLException {
        return rename(name, actualTable, true);
    }
}
