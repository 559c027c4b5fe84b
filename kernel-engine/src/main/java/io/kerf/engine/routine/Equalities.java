package io.kerf.engine.routine;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The equalities that a table's row has to meet, in one select of a routine, to have any part in its result. */
final class Equalities {
    record Column(Body.Mention mention, Scan table, ColumnSchema schema) {}

    /** The column equals a parameter, which the code never changes. */
    record Given(Column column, int parameter) {}

    record Joined(Column column, Column other) {}

    private record Item(String alias, Body.Mention mention, Scan table) {}

    /**
     * @param scope the tables that it can name; any other name is an outer query's
     * @param only the one table that it filters, if it is a left join's
     */
    private record Condition(
            Expr expr, List<Item> scope, @Nullable Item only) {}

    private static final String PARAMETER = "kerf_p";
    private static final Pattern ENDS = Pattern.compile(
            ";|GROUP|ORDER|LIMIT|HAVING|WINDOW|UNION|EXCEPT|INTERSECT|INTO|LOOP|DO|FETCH|OFFSET|RETURNING");
    private static final Pattern BEFORE_VALUE =
            Pattern.compile("[-+*/<>=!|]+|IF|ELSE?IF|WHERE|AND|OR|NOT|ON|BETWEEN|RETURN|LIMIT|OFFSET|SELECT|WHEN|CASE");

    final List<Given> given = new ArrayList<>();
    final List<Joined> joined = new ArrayList<>();

    private final Reach reach;
    private final Body body;
    private final Map<Integer, Integer> tokenByOffset = new HashMap<>();
    private final List<Item> items = new ArrayList<>();
    private final List<Condition> conditions = new ArrayList<>();

    /** {@code from} is the index of the select's FROM. It finds none where it does not understand. */
    Equalities(Reach reach, Body body, int from) throws SQLException {
        this.reach = reach;
        this.body = body;
        StringBuilder sql = new StringBuilder("SELECT 1");
        int depth = 0;
        int at = from;
        for (; at < body.tokens.size(); at++) {
            Token token = body.at(at);
            depth += token.nesting();
            if (depth < 0
                    || (depth == 0
                            && !body.at(at - 1).is(".")
                            && ENDS.matcher(token.word()).matches())) {
                break;
            }
            at += isOwnName(body, at) && parameterAt(body, at + 2) >= 0 ? 2 : 0;
            int parameter = parameterAt(body, at);
            tokenByOffset.put(sql.append(' ').length(), at);
            sql.append(parameter < 0 ? body.text(at) : PARAMETER + parameter);
        }
        // PL/pgSQL takes INTO anywhere, even within a condition.
        boolean cut = body.at(at).is("INTO")
                && body.tokens.stream()
                        .skip(at)
                        .takeWhile(token -> !token.is(";"))
                        .anyMatch(token -> token.is("OR", "IS", "="));
        if (!cut
                && Parser.parse(Lexed.of(sql.toString(), body.definition.syntax(), false)) instanceof Query query
                && query.body() instanceof Select select
                && select.from().stream().allMatch(this::add)) {
            Stream.ofNullable(select.where()).forEach(where -> conditions.add(new Condition(where, items, null)));
            conditions.forEach(condition -> read(condition.expr(), condition));
        }
    }

    /** As in {@code f.a}, by which PostgreSQL writes a parameter. */
    private static boolean isOwnName(Body body, int at) {
        return body.definition.bound()
                && body.at(at).names(body.name())
                && body.at(at + 1).is(".")
                // Unless a table goes by that name too.
                && IntStream.range(0, body.tokens.size())
                        .noneMatch(other -> body.at(other).names(body.name())
                                && !body.at(other + 1).is("."));
    }

    private static int parameterAt(Body body, int at) {
        List<Definition.Parameter> parameters = body.definition.parameters();
        boolean mysql = body.definition.syntax().dialect() == Dialect.MYSQL;
        boolean bare = body.definition.bound()
                ? isOwnName(body, at - 2)
                : !body.at(at - 1).is(".");
        Token token = body.at(at);
        for (int i = 0; i < parameters.size(); i++) {
            String name = parameters.get(i).name();
            if ((bare && token.names(name) && (mysql || token.value().equals(name)))
                    || (!mysql && body.text(at).equals("$" + (i + 1)))) {
                return i;
            }
        }
        return -1;
    }

    /** Whether each mention of a parameter stands where nothing is assigned or declared. */
    private static boolean isConstant(Body body, int parameter) {
        if (body.definition.bound()) {
            return true;
        }
        String name = body.definition.parameters().get(parameter).name();
        boolean calls = body.hasOutputArguments || body.tokens.stream().anyMatch(token -> token.is("CALL"));
        boolean cursors = body.tokens.stream().anyMatch(token -> token.is("CURSOR"));
        int depth = 0;
        for (int at = 0; at < body.tokens.size(); at++) {
            Token before = body.at(at - 1);
            depth += before.nesting();
            // A cursor declares parameters of its own.
            boolean listed = before.is("(", ",")
                    && depth > 0
                    && !calls
                    && !(cursors && body.at(at + 1).isName());
            boolean value = listed || BEFORE_VALUE.matcher(before.word()).matches();
            if (body.at(at).is("VARIABLE_CONFLICT", "ALIAS")
                    || (parameterAt(body, at) == parameter && !value)
                    || (body.at(at).names(body.name())
                            && body.at(at + 2).names(name)
                            && body.at(at + 1).is("."))) {
                return false;
            }
        }
        return !body.definition.head().contains("variable_conflict");
    }

    /** The caller's own parameter that it passes as an argument, or -1. */
    static int passed(Body caller, Body.Call call, int position) {
        int at = call.at() + 2;
        for (int i = 0; call.at() >= 0 && !caller.asFields.contains(call); i++, at += 2) {
            at += isOwnName(caller, at) ? 2 : 0;
            if (caller.at(at).is(")")
                    || !caller.at(at + 1).is(",", ")")
                    || (i < position && caller.at(at + 1).is(")"))) {
                break;
            }
            if (i == position) {
                int own = parameterAt(caller, at);
                // In PostgreSQL a column may hide it.
                boolean hidden = caller.definition.isPlainSql()
                        && caller.at(at).isName()
                        && caller.tokens.stream().anyMatch(token -> token.is("FROM"));
                return own >= 0 && !hidden && isConstant(caller, own) ? own : -1;
            }
        }
        return -1;
    }

    private boolean add(From from) {
        if (from instanceof From.Join join) {
            int first = items.size();
            boolean left = join.kind() == From.Join.Kind.LEFT;
            if (join.alias() != null
                    || (left ? !(join.right() instanceof From.Table) : join.kind() != From.Join.Kind.INNER)
                    || !add(join.left())
                    || !add(join.right())) {
                return false;
            }
            List<Item> scope = List.copyOf(items.subList(first, items.size()));
            Item only = left ? items.get(items.size() - 1) : null;
            Stream.ofNullable(join.on()).forEach(on -> conditions.add(new Condition(on, scope, only)));
            return true;
        }
        if (!(from instanceof From.Table table)
                || table.sampled()
                || (table.alias() != null && !table.alias().columns().isEmpty())) {
            return false;
        }
        int at = tokenByOffset.getOrDefault(table.name().last().span().start(), -1);
        for (Map.Entry<Body.Mention, Reach.Table> use :
                reach.mentions.getOrDefault(body, Map.of()).entrySet()) {
            if (use.getKey().at() == at && use.getValue().scan().schema().isPresent() && !mayBeCte(at)) {
                Identifier alias = table.knownAs();
                return items.add(
                        new Item(alias.name(), use.getKey(), use.getValue().scan()));
            }
        }
        return false;
    }

    private boolean mayBeCte(int table) {
        return IntStream.range(0, body.tokens.size())
                .anyMatch(at -> body.at(at).names(body.at(table).value())
                        && body.at(at - 1).is("WITH", "RECURSIVE", ",")
                        && (body.at(at + 1).is("(")
                                || (body.at(at + 1).is("AS") && body.at(at + 2).is("(", "NOT", "MATERIALIZED"))));
    }

    private void read(Expr condition, Condition whole) {
        if (condition instanceof Expr.And and) {
            and.operands().forEach(operand -> read(operand, whole));
        } else if (condition instanceof Expr.Compare compare && compare.operator() == Comparison.EQUAL) {
            read(compare.left(), compare.right(), whole);
            read(compare.right(), compare.left(), whole);
        }
    }

    private void read(Expr one, Expr other, Condition whole) {
        Item only = whole.only();
        Column column = column(one, whole.scope());
        if (column == null || (only != null && !only.mention().equals(column.mention()))) {
            return;
        }
        Column partner = column(other, whole.scope());
        if (partner != null) {
            ColumnSchema own = column.schema();
            if (own.family() == TypeFamily.INTEGER
                    ? partner.schema().family() == TypeFamily.INTEGER
                    : own.type().equals("uuid") && partner.schema().type().equals("uuid")) {
                joined.add(new Joined(column, partner));
            }
        } else if (other instanceof Expr.Column name) {
            int at = tokenByOffset.getOrDefault(name.span().start(), -1);
            int parameter = name.table() == null ? parameterAt(body, at) : -1;
            if (parameter >= 0 && isConstant(body, parameter) && !isHidden(at)) {
                given.add(new Given(column, parameter));
            }
        }
    }

    /** In PostgreSQL a column goes before a parameter of its name. */
    private boolean isHidden(int at) {
        return body.definition.syntax().dialect() == Dialect.POSTGRESQL
                && !body.definition.bound()
                && body.at(at).isName()
                && ((body.definition.isPlainSql() && mayHaveOuterColumns(at))
                        || reach.tables.stream()
                                .flatMap(table -> table.scan().schema().stream())
                                .anyMatch(table ->
                                        table.column(body.at(at).value()).isPresent()));
    }

    /** Whether a FROM stands within fewer parentheses than the token, while the code can name columns of no table. */
    private boolean mayHaveOuterColumns(int token) {
        int depth = 0;
        int own = 0;
        int outermost = Integer.MAX_VALUE;
        boolean invents = false;
        for (int at = 0; at < body.tokens.size(); at++) {
            depth += body.at(at).nesting();
            own = at == token ? depth : own;
            outermost = body.at(at).is("FROM") ? Math.min(outermost, depth) : outermost;
            invents |=
                    body.at(at).names(body.at(token).value()) && body.at(at - 1).is("(", ",", ".");
        }
        return outermost < own && (invents || body.readsUnknown(reach.mentions.getOrDefault(body, Map.of())));
    }

    private @Nullable Column column(Expr expr, List<Item> scope) {
        if (!(expr instanceof Expr.Column name)
                || (name.table() != null && name.table().parts().size() > 1)
                || isVariable(name.table() == null ? name.name() : name.table().last())) {
            return null;
        }
        List<Column> found = scope.stream()
                .filter(item ->
                        name.table() == null || name.table().last().name().equals(item.alias()))
                .flatMap(item -> item.table().schema().orElseThrow().columns().stream()
                        .filter(column -> body.definition.syntax().dialect() == Dialect.MYSQL
                                ? column.name().equalsIgnoreCase(name.name().name())
                                : column.name().equals(name.name().name()))
                        .map(column -> new Column(item.mention(), item.table(), column)))
                .toList();
        return found.size() == 1 ? found.get(0) : null;
    }

    /** In MySQL a variable goes before a column of its name. */
    private boolean isVariable(Identifier name) {
        boolean declaring = false;
        for (int at = 0; body.definition.syntax().dialect() == Dialect.MYSQL && at < body.tokens.size(); at++) {
            if (body.at(at).names(name.name())
                    && (declaring
                            || (body.at(at - 1).is("FOR") && body.at(at + 1).is("IN")))) {
                return true;
            }
            declaring = body.at(at).is("DECLARE") || (declaring && !body.at(at).is(";", "FOR", "DEFAULT"));
        }
        return false;
    }
}
