package io.kerf.engine.access;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.parse.Token;
import io.kerf.engine.rewrite.MySqlLabels;
import java.sql.SQLException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One statement as it is being judged, and what has been found so far. */
final class Review {
    /** Where what the servers say comes from. It is asked only when a name needs it. */
    interface Servers {
        ServerNames names() throws SQLException;
    }

    private static final Pattern ACCENTS = Pattern.compile("\\p{M}");

    final Lexed text;
    final Dialect dialect;
    final Placer placer;
    final Rights rights;
    final Servers servers;

    /** Without any PREVIEW before it. */
    final List<Token> tokens;

    /** Without any PREVIEW or EXPLAIN around it. */
    final Statement statement;

    final List<Node> nodes;
    final List<Check> checks = new ArrayList<>();

    /** Whether its answer depends on who asks. */
    boolean personal;

    /** Whether it is allowed only because the client is an administrator. */
    boolean privileged;

    /** The role that it sets, in PostgreSQL. */
    @Nullable
    String role;

    private final NavigableMap<Span, String> edits = new TreeMap<>(Comparator.comparingInt(Span::start));

    Review(Lexed text, Placer placer, Rights rights, Servers servers) throws SQLException {
        this.text = text;
        this.dialect = text.syntax().dialect();
        this.placer = placer;
        this.rights = rights;
        this.servers = servers;
        Statement parsed = Parser.parse(text);
        parsed = parsed instanceof Statement.Preview preview ? preview.statement() : parsed;
        statement = parsed instanceof Statement.Explain explain ? explain.statement() : parsed;
        nodes = statement.descendants();
        List<Token> all = Token.all(text);
        tokens = !all.isEmpty() && all.get(0).is("PREVIEW") ? all.subList(1, all.size()) : all;
    }

    Token at(int index) {
        return index >= 0 && index < tokens.size() ? tokens.get(index) : Token.NONE;
    }

    /** The first of these words from an index on, or else the number of tokens. */
    int find(int from, String... words) {
        int index = from;
        while (index < tokens.size() && !at(index).is(words)) {
            index++;
        }
        return index;
    }

    /** The index after any of these words that stand at an index. */
    int skip(int from, String... words) {
        int index = from;
        while (at(index).is(words)) {
            index++;
        }
        return index;
    }

    /** The index after the dotted name that starts at an index. */
    int afterName(int first) {
        int end = first + 1;
        while (at(end).is(".") && (at(end + 1).isName() || at(end + 1).is("*"))) {
            end += 2;
        }
        return end;
    }

    /** Its first words, for a message. */
    String head(int count) {
        return tokens.stream()
                .limit(count)
                .takeWhile(token -> token.kind() == Token.Kind.WORD)
                .map(Token::word)
                .collect(Collectors.joining(" "));
    }

    <T> List<T> all(Class<T> type) {
        return nodes.stream().filter(type::isInstance).map(type::cast).toList();
    }

    /** Whether the tree has all of its tables, and the planner rewrites those of the catalog. */
    boolean isQueryOrWrite() {
        return statement instanceof Query || statement instanceof Dml;
    }

    void needsAdmin(Denial denial, String what) throws SQLException {
        privileged = true;
        if (!rights.admin()) {
            throw denial.needsAdmin(dialect, what);
        }
    }

    void cannotParse(String problem) throws SQLException {
        privileged = true;
        if (!rights.admin()) {
            throw Denial.unparsed(dialect, problem);
        }
    }

    /** An administrator's queries and writes stay inside too, unless they say that they mean a source. */
    void outside(Denial denial, String what) throws SQLException {
        if (isQueryOrWrite()) {
            throw denial.error(
                    dialect,
                    what + " is outside the logical database " + placer.databaseName()
                            + (rights.admin() ? "; name a data source with /* kerf: DATA_SOURCE_NAME=name */" : ""));
        }
        needsAdmin(denial, what + ", which is outside the logical database " + placer.databaseName() + ",");
    }

    /** Refuses Kerf's own tables and the actual tables of rules. Where the tree does not tell, any name may be a table. */
    void refuseHiddenTables() throws SQLException {
        if (isQueryOrWrite()) {
            for (Name table : tables()) {
                refuseHidden(table.last().name());
            }
            // What looks like a call there may be a keyword and a table in parentheses.
            for (From.Function function : all(From.Function.class)) {
                for (Node node : function.descendants()) {
                    if (node instanceof Expr.Column column) {
                        refuseHidden(column.name().name());
                    }
                }
            }
            return;
        }
        for (Token token : tokens) {
            if (token.isName() && !token.value().equalsIgnoreCase(placer.databaseName())) {
                refuseHidden(token.value());
            }
        }
    }

    private List<Name> tables() {
        List<Name> tables = new ArrayList<>();
        all(From.Table.class).forEach(table -> tables.add(table.name()));
        for (Select select : all(Select.class)) {
            if (select.into() != null && select.into().table() != null) {
                tables.add(select.into().table());
            }
        }
        return tables;
    }

    void refuseHidden(String name) throws SQLException {
        String logical = placer.logicalTable(name);
        if (!logical.equals(name)) {
            outside(Denial.TABLE, name + ", a shard of " + logical + ",");
        } else if (placer.isOwnTable(name)) {
            outside(Denial.TABLE, name + " (names that start with kerf_ are Kerf's own)");
        }
    }

    /** The statement is judged again once its text is changed. */
    void replace(Span span, String replacement) {
        edits.put(span, replacement);
        // MySQL labels a column with its text.
        for (Node node : dialect == Dialect.MYSQL && statement instanceof Query ? nodes : List.<Node>of()) {
            if (node instanceof Select.Item item
                    && item.alias() == null
                    && item.span().contains(span)
                    && !(item.expr() instanceof Expr.Column || item.expr() instanceof Expr.Star)) {
                String label = MySqlLabels.of(item.span().textIn(text.sql()));
                edits.put(Span.at(item.span().end()), " AS " + dialect.quote(label) + " ");
            }
        }
    }

    @Nullable
    String edited() {
        if (edits.isEmpty()) {
            return null;
        }
        StringBuilder sql = new StringBuilder();
        int copied = 0;
        for (Map.Entry<Span, String> edit : edits.entrySet()) {
            if (edit.getKey().start() >= copied) {
                sql.append(text.sql(), copied, edit.getKey().start()).append(edit.getValue());
                copied = edit.getKey().end();
            }
        }
        return sql.append(text.sql(), copied, text.sql().length()).toString();
    }

    /** MySQL looks up functions, engines and system schemas without regard to case, accents and trailing spaces. */
    static String folded(String name) {
        return ACCENTS.matcher(Normalizer.normalize(name, Normalizer.Form.NFKD))
                .replaceAll("")
                .replace('ß', 's')
                .toUpperCase(Locale.ROOT)
                .toLowerCase(Locale.ROOT)
                .strip();
    }

    static Set<String> words(String list) {
        return Set.of(list.strip().split("\\s+", -1));
    }
}
