package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.parse.Token;
import io.kerf.engine.rewrite.MySqlLabels;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the variables in a statement of stored code: they stand where the grammar sees a column. */
final class Names {
    /** What stands for PostgreSQL's $1, before its number. */
    static final String NUMBERED = "kerf_parameter_";

    private record Place(Span span, Code code) {}

    /** All the SQL that it has been given. */
    final List<Code> resolved = new ArrayList<>();

    private final Scopes scopes;
    private final Syntax syntax;
    private final Map<String, List<ColumnSchema>> tables;
    private final boolean mysql;

    Names(Scopes scopes, Syntax syntax, Map<String, List<ColumnSchema>> tables) {
        this.scopes = scopes;
        this.syntax = syntax;
        this.tables = tables;
        this.mysql = syntax.dialect() == Dialect.MYSQL;
    }

    /** The columns of this name in the code's tables. */
    Stream<ColumnSchema> columns(String name) {
        return tables.values().stream().flatMap(List::stream).filter(column -> column.name()
                .equalsIgnoreCase(name));
    }

    Statement parse(String sql) throws Obstacle {
        try {
            Statement statement = Parser.parse(Lexed.of(sql, syntax, false));
            if (statement instanceof Statement.Unparsed unparsed) {
                throw new Obstacle("a statement that it cannot parse: " + unparsed.problem());
            }
            return statement;
        } catch (KerfException e) {
            throw new Obstacle("a statement that it cannot parse: " + e.getMessage());
        }
    }

    /** Only for the places of its parts: each $1 becomes a name of the same length. */
    Statement outline(String sql) throws Obstacle {
        return parse(sql.replaceAll("(?<![\\w$])\\$(?=\\d)", "_"));
    }

    Code resolve(String sql) throws Obstacle {
        return noted(resolve(sql, false));
    }

    /** For a statement that the grammar covers only as a query: with other words in the place of its SELECT. */
    Code resolveAs(String words, String query) throws Obstacle {
        return noted(resolve(query, false).after(words));
    }

    /** For a query whose own labels matter. */
    Code labelled(String sql) throws Obstacle {
        return noted(resolve(sql, true));
    }

    private Code noted(Code code) {
        resolved.add(code);
        return code;
    }

    private Code resolve(String typed, boolean labelled) throws Obstacle {
        StringBuilder renamed = new StringBuilder(typed);
        List<Token> tokens = Token.all(typed, syntax);
        boolean any = false;
        for (int at = tokens.size() - 1; at >= 0; at--) {
            Token token = tokens.get(at);
            if (token.word().startsWith("$")
                    && !mysql
                    && !scopes.find(null, token.word().replace("$", NUMBERED)).isEmpty()) {
                renamed.replace(token.span().start(), token.span().start() + 1, " " + NUMBERED);
                any = true;
            }
            any |= (mysql && token.is("ROW_COUNT"))
                    || !scopes.find(null, token.value()).isEmpty();
        }
        String sql = renamed.toString();
        if (!any) {
            return Code.of(sql);
        }
        List<Node> nodes = parse(sql).descendants();
        List<Place> places = new ArrayList<>();
        From.Table only = nodes.get(0) instanceof Query query
                        && query.body() instanceof Select select
                        && select.from().size() == 1
                        && select.from().get(0) instanceof From.Table table
                ? table
                : null;
        // Where one more table of one row changes nothing.
        List<Expr> joinable = nodes.get(0) instanceof Query query
                        && query.body() instanceof Select select
                        && select.groupBy() == null
                        && (select.from().isEmpty()
                                ? select.span().equals(query.span())
                                        && select.children().size()
                                                == select.items().size()
                                : nodes.stream()
                                        .noneMatch(node -> seesAllRows(node)
                                                && !(only != null
                                                        && select.items().contains(node))))
                ? select.items().stream().map(Select.Item::expr).toList()
                : List.of();
        Code from = Code.of("");
        for (Node node : nodes) {
            Code.Use use = use(node, nodes);
            if (use != null) {
                if (mysql
                        && labelled
                        && nodes.stream()
                                .anyMatch(other -> other instanceof Select.Item item && types(node, item.expr()))) {
                    use = new Code.Use(use.variable(), "", Code.Use.SHOWN);
                    // A subquery would make a BOOLEAN a TINYINT, and a TEXT a MEDIUMTEXT.
                    String type = use.variable().type();
                    boolean bare = nodes.stream()
                            .anyMatch(other -> other instanceof Select.Item item
                                    && item.expr().equals(node));
                    // So would a union.
                    boolean united =
                            nodes.get(0) instanceof Query whole && whole.body() instanceof QueryBody.SetOperation;
                    if (bare && !united && type.matches("(bool|tinyint ?\\(1\\)|(tiny|medium)?text).*")) {
                        if (!joinable.contains(node)) {
                            throw new Obstacle(
                                    "a BOOLEAN or TEXT variable beside an aggregate, the star of a join, or in RETURNING. Select it apart, or cast it");
                        }
                        String alias = " kerf_" + places.size();
                        from = from.then(
                                new Code(List.of(from.uses().isEmpty() ? " FROM " : ", ", alias), List.of(use)));
                        places.add(new Place(node.span(), Code.of(alias + ".c0")));
                        continue;
                    }
                }
                places.add(new Place(node.span(), new Code(List.of("", ""), List.of(use))));
            }
        }
        for (Expr value : from.uses().isEmpty() ? List.<Expr>of() : joinable) {
            if (only != null && value instanceof Expr.Star star && star.table() == null) {
                places.add(new Place(
                        star.span(),
                        Code.of(" " + syntax.dialect().quote(only.knownAs().name()) + ".*")));
            }
        }
        // An expression is selected bare.
        List<Select.Item> items = nodes.stream()
                .filter(Select.Item.class::isInstance)
                .map(Select.Item.class::cast)
                .filter(item -> item.alias() == null
                        && !item.expr().expands()
                        && (labelled
                                || item.span().start() > "SELECT ".length()
                                || item.span().end() < sql.length()))
                .filter(item -> places.stream().anyMatch(place -> item.span().contains(place.span())))
                .toList();
        for (Select.Item item : items) {
            label(item, sql, labelled, places);
        }
        List<Token> words = Token.all(sql, syntax);
        int clause = Steps.find(words, 0, "FROM");
        if (!from.uses().isEmpty() && clause < words.size()) {
            places.add(new Place(words.get(clause).span(), from.then(Code.of(","))));
            from = Code.of("");
        }
        places.sort(Comparator.comparingInt(
                place -> place.span().start() + place.span().end()));
        Code code = Code.of("");
        int end = 0;
        for (Place place : places) {
            code = code.then(Code.of(sql.substring(end, place.span().start()))).then(place.code());
            end = place.span().end();
        }
        return code.then(Code.of(sql.substring(end))).then(from);
    }

    private static boolean seesAllRows(Node node) {
        return (node instanceof Select.Item item && item.expr() instanceof Expr.Star star && star.table() == null)
                || (node instanceof Expr.Call call
                        && call.function()
                                .matches("COUNT|SUM|AVG|MIN|MAX|GROUP_CONCAT|\\w+AGG|BIT_(AND|X?OR)|STD\\w*|VAR\\w+"));
    }

    /** Whether an operand has a say in a value's type. Other arguments must stay constants, as the digits of ROUND. */
    private static boolean types(Node operand, Node value) {
        List<Node> operands = value instanceof Query ? List.of() : value.children();
        int deciding = value instanceof Expr.Call call
                        && !call.function().matches("COALESCE|IF(NULL)?|CONCAT(_WS)?|GREATEST|LEAST|JSON_OBJECT")
                ? 1
                : operands.size();
        return operand.equals(value) || operands.stream().limit(deciding).anyMatch(each -> types(operand, each));
    }

    /** A variable gives its name to the column that selects it, which another query or a record may ask for. */
    private void label(Select.Item item, String sql, boolean shown, List<Place> places) {
        String label = item.expr() instanceof Expr.Column column
                ? column.name().name()
                : mysql && shown ? MySqlLabels.of(item.span().textIn(sql)) : null;
        if (label != null) {
            places.add(new Place(
                    Span.at(item.span().end()),
                    Code.of(" AS " + syntax.dialect().quote(label))));
        }
    }

    private Code.@Nullable Use use(Node node, List<Node> nodes) throws Obstacle {
        if (mysql && node instanceof Expr.Call call && call.function().equals("ROW_COUNT")) {
            return new Code.Use(Variable.ROW_COUNT, "", null);
        }
        if (!mysql && node instanceof Expr.Star star && star.table() != null) {
            refuseRow(star.table().last().name());
        }
        if (!(node instanceof Expr.Column column) || nodes.stream().anyMatch(other -> isTarget(column, other))) {
            return null;
        }
        String name = column.name().name();
        if (column.table() != null) {
            return qualified(column.table(), name, nodes);
        }
        List<Variable> found = scopes.find(null, name);
        if (found.isEmpty()) {
            return null;
        }
        if (mysql) {
            return new Code.Use(whole(found, name).variable(), "", plain(column, nodes));
        }
        if (nodes.stream()
                .anyMatch(other -> isKey(column, other) || (defines(other, name) && !isUnseen(other, column, nodes)))) {
            throw new Obstacle("a variable or parameter whose name also means something else: " + name);
        }
        return whole(found, name);
    }

    private static Code.Use whole(List<Variable> found, String name) throws Obstacle {
        if (found.size() > 1 || found.get(0).isRecord() || found.get(0).name().contains(".")) {
            throw new Obstacle("a whole row as a value: " + name);
        }
        return new Code.Use(found.get(0), "", null);
    }

    private void refuseRow(String name) throws Obstacle {
        List<Variable> found = scopes.find(null, name);
        if (!found.isEmpty()) {
            whole(found, name);
        }
    }

    /** A field of a record, or a variable after the label of its block. */
    private Code.@Nullable Use qualified(Name table, String name, List<Node> nodes) throws Obstacle {
        String first = table.parts().get(0).name();
        List<Variable> row = scopes.find(null, first);
        List<Variable> labelled = mysql
                ? List.of()
                : scopes.find(first, table.parts().size() > 1 ? table.last().name() : name);
        Code.Use use = labelled.isEmpty() ? null : whole(labelled, name);
        for (Variable variable : row) {
            if (variable.isRecord()
                    || (mysql
                            ? variable.name().equalsIgnoreCase(first + "." + name)
                            : variable.name().equals(first + "." + name))) {
                use = new Code.Use(variable, variable.isRecord() ? name : "", null);
            }
        }
        if (use != null && (table.parts().size() > 1 || nodes.stream().anyMatch(other -> isCalled(other, first)))) {
            throw new Obstacle("a variable or label whose name also means something else: " + first);
        }
        return use;
    }

    /** Whether a node has the column where no value can stand. */
    private static boolean isTarget(Expr.Column column, Node node) {
        return (node instanceof Dml.Assignment assignment
                        && assignment.columns().contains(column))
                || (node instanceof Dml.Insert insert && insert.columns().contains(column))
                || (node instanceof Expr.Call call
                        && call.function().matches("VALUES?")
                        && call.arguments().contains(column));
    }

    /** There PostgreSQL first looks among the query's own columns, which may be named after their functions. */
    private static boolean isKey(Expr.Column column, Node node) {
        return (node instanceof SortKey key && key.expr().equals(column))
                || (node instanceof Select select
                        && (select.distinctOn().contains(column)
                                || (select.groupBy() != null
                                        && select.groupBy().keys().contains(column))));
    }

    /** The rows of an INSERT do not see its table. */
    private static boolean isUnseen(Node table, Expr.Column column, List<Node> nodes) {
        return nodes.stream()
                .anyMatch(node -> node instanceof Dml.Insert insert
                        && insert.table().equals(table)
                        && insert.source() != null
                        && insert.source().span().contains(column.span()));
    }

    private static From.@Nullable Alias alias(Node node) {
        return node instanceof From item ? item.alias() : null;
    }

    private static boolean isCalled(Node node, String name) {
        From.Alias alias = alias(node);
        return alias != null
                ? alias.name().name().equals(name)
                : node instanceof From.Table table && table.knownAs().name().equals(name);
    }

    /** In PL/pgSQL such a name is an error, and in SQL it hides the parameter. */
    private boolean defines(Node node, String name) {
        From.Alias alias = alias(node);
        List<Identifier> given = alias != null
                ? alias.columns()
                : node instanceof With.Cte cte
                        ? cte.columns()
                        : node instanceof Select.Item item && item.alias() != null ? List.of(item.alias()) : List.of();
        return isCalled(node, name)
                || given.stream().anyMatch(each -> each.name().equals(name))
                || (node instanceof From.Table table
                        && tables.getOrDefault(table.name().last().name(), List.of()).stream()
                                .anyMatch(column -> column.name().equals(name)));
    }

    /** See {@link Code.Use}. LIMIT takes nothing but digits, and a column lends a literal its collation. */
    private @Nullable String plain(Expr.Column variable, List<Node> nodes) {
        boolean computes = nodes.stream().anyMatch(node -> node instanceof From.Derived || node instanceof With);
        for (Node node : nodes) {
            if (node instanceof Limit && node.span().contains(variable.span())) {
                return "";
            }
            if (!computes
                    && node instanceof Expr.Compare compare
                    && compare.children().contains(variable)
                    && (compare.left().equals(variable) ? compare.right() : compare.left()) instanceof Expr.Column other
                    && (other.table() != null
                            || scopes.find(null, other.name().name()).isEmpty())) {
                List<String> collations = columns(other.name().name())
                        .map(column -> column.collation() == null
                                ? "none"
                                : column.collation().name())
                        .distinct()
                        .toList();
                return collations.size() == 1 ? collations.get(0) : null;
            }
        }
        return null;
    }
}
