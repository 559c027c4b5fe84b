package io.kerf.engine.routine;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.write.RowKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A routine that writes or locks a sharded or broadcast table, or that no copies of its tables suit, and whose statements would
 * mean the same if its caller sent them.
 *
 * @param signature on PostgreSQL, its qualified name with the types of its parameters, as SQL
 * @param source one that has it
 * @param procedural whether its code is more than plain SQL
 * @param result its type; void for a procedure
 * @param set whether it returns any number of rows, whose columns are then among its outputs
 * @param rowType whether it returns rows of a table, whose columns are then its outputs
 * @param deterministic whether MariaDB may take a call of constants for a constant
 * @param tables those that its code uses, with their columns
 * @param keys the columns that find a row, for those tables that have such, and no second copy of it
 * @param callees the routines that its code calls and that may write
 * @param callsPlainly whether those assign to no argument, and leave the transaction alone
 * @param usesSession whether it may set what its caller reads of the session
 * @param mayWrite false if PostgreSQL would not let it
 * @param harmless whether the statement's code leaves no trace, so that it does not matter how often it is called
 */
public record Writer(
        String name,
        String signature,
        String source,
        String code,
        Syntax syntax,
        boolean procedure,
        boolean procedural,
        boolean strict,
        List<Parameter> parameters,
        String result,
        boolean set,
        boolean rowType,
        boolean deterministic,
        Map<String, List<ColumnSchema>> tables,
        Map<String, List<ColumnSchema>> keys,
        Set<String> written,
        Set<String> callees,
        boolean callsPlainly,
        boolean usesSession,
        boolean mayWrite,
        boolean harmless,
        Context context) {

    /** The name may be empty, and so may {@code fallback}, the SQL of its default. */
    public record Parameter(String name, String type, boolean input, boolean output, String fallback) {}

    /** What MySQL keeps with a routine. {@code definer} is empty for SQL SECURITY INVOKER. */
    public record Context(String sqlMode, String collation, String databaseCollation, String definer) {}

    private static final String SETOF = "SETOF ";
    private static final Pattern RESULT = Pattern.compile("\\n RETURNS ([^\\n]+)\\n");
    private static final Pattern MYSQL_HEAD = Pattern.compile(
            "(?: RETURNS ([^\\n]+))?\\n(?: {4}(?:\\w+ SQL(?: DATA)?|DETERMINISTIC|(SQL SECURITY INVOKER)|COMMENT '[^\\n]*)\\n)*+");
    private static final Pattern DEFINER = Pattern.compile("CREATE DEFINER=(\\S+) ");

    /** Those of a function's result. */
    public List<Parameter> columns() {
        List<Parameter> outputs = parameters.stream().filter(Parameter::output).toList();
        return outputs.isEmpty() ? List.of(new Parameter("", result, false, true, "")) : outputs;
    }

    public boolean isCalled(String routine) {
        return callees.stream().anyMatch(routine::equalsIgnoreCase);
    }

    /** Null for any other routine. {@code wanted} says that there is another reason to follow it. */
    static @Nullable Writer of(Reach reach, Body body, boolean wanted) {
        Definition definition = body.definition;
        boolean mysql = definition.syntax().dialect() == Dialect.MYSQL;
        boolean procedure = definition.routine().procedure();
        Matcher result = mysql ? MYSQL_HEAD.matcher(definition.body()) : RESULT.matcher(definition.head());
        Map<Body.Mention, Reach.Table> mentions = reach.mentions.getOrDefault(body, Map.of());
        List<Token> head = Token.all(definition.head(), definition.syntax());
        if (!(reach.writesSpread() || wanted)
                || !(mysql ? result.lookingAt() : procedure || result.find())
                || !definition.readable()
                || definition.bound()
                // Its statements would see what others of the statement write.
                || !(definition.mayWrite() || (reach.onlyReads() && (reach.usesTables(body) || body.executes())))
                || (procedure && definition.isPlainSql() && definition.head().contains("OUT "))
                || !definition.uncopyable().isEmpty()
                || head.stream().anyMatch(token -> token.is("DEFINER", "SET", "VARIADIC"))
                || Token.all(definition.types(), definition.syntax()).stream()
                        .anyMatch(token -> !reach.shardOf(token).isEmpty())
                // In SQL a column hides a parameter, where PL/pgSQL fails.
                || (definition.isPlainSql() && body.readsUnknown(mentions))
                || (mysql && !procedure && definition.parameters().stream().anyMatch(Definition.Parameter::output))
                || (mysql && leadsTo(reach, body, body, new HashSet<>()))) {
            return null;
        }
        Map<String, List<ColumnSchema>> tables = new HashMap<>();
        mentions.forEach((mention, table) ->
                table.scan().schema().ifPresent(schema -> tables.put(mention.name(), schema.columns())));
        Map<String, List<ColumnSchema>> keys = new HashMap<>();
        mentions.forEach((mention, table) -> table.scan()
                .schema()
                .filter(schema ->
                        !table.scan().replicated() && schema.indexes().stream().noneMatch(IndexSchema::deferrable))
                .filter(schema -> mentions.entrySet().stream()
                        .allMatch(other -> !other.getKey().name().equals(mention.name())
                                || other.getValue()
                                        .scan()
                                        .schema()
                                        .equals(table.scan().schema())))
                .flatMap(schema -> RowKey.of(Dialect.POSTGRESQL, schema))
                .ifPresent(key -> keys.put(
                        mention.name(), key.with(RowKey.placing(table.scan())).columns())));
        String returned = procedure ? "void" : result.group(1);
        List<Token> type = Token.all(returned.replaceFirst("^" + SETOF, ""), definition.syntax());
        List<ColumnSchema> row = mysql
                        || type.size() != 1
                        || returned.matches("(SETOF )?(text|date|name|json|uuid|record)")
                ? null
                : tables.get(reach.shardOf(type.get(0)).isEmpty() ? type.get(0).value() : reach.shardOf(type.get(0)));
        return new Writer(
                body.name(),
                Dialect.POSTGRESQL.quote(definition.routine().schema(), body.name()) + "(" + definition.types() + ")",
                definition.routine().source(),
                definition.body().substring(mysql ? result.end() : 0),
                definition.syntax(),
                procedure,
                !definition.isPlainSql(),
                head.stream().anyMatch(token -> token.is("STRICT")),
                !mysql
                        ? parameters(definition, head, returned, row)
                        : definition.parameters().stream()
                                .map(each -> new Parameter(
                                        each.name(),
                                        each.declared(),
                                        !each.type().isEmpty(),
                                        each.output(),
                                        ""))
                                .toList(),
                returned,
                returned.startsWith(SETOF) || returned.startsWith("TABLE("),
                row != null,
                mysql && result.group().contains(" DETERMINISTIC\n"),
                tables,
                keys,
                reach.written().stream().map(table -> table.scan().table()).collect(Collectors.toSet()),
                reach.calls.getOrDefault(body, Map.of()).values().stream()
                        .flatMap(List::stream)
                        .filter(callee -> callee.definition.mayWrite())
                        .map(Body::name)
                        .collect(Collectors.toSet()),
                !body.hasOutputArguments
                        && reach.bodies.stream().allMatch(other -> other == body || other.effect.isEmpty()),
                reach.bodies.stream()
                        .anyMatch(any -> !any.session.all().isEmpty() || (any.executes() && any.definition.mayWrite())),
                definition.mayWrite(),
                reach.onlyReads() && !reach.sharesCursors() && !procedure,
                mysql ? context(definition.shown(), result.group(2) != null) : new Context("", "", "", ""));
    }

    /** PostgreSQL lists outputs and defaults only in the head. */
    private static List<Parameter> parameters(
            Definition definition, List<Token> head, String returned, @Nullable List<ColumnSchema> row) {
        List<Parameter> all = new ArrayList<>();
        boolean table = false;
        for (int at = 0, depth = 0; at + 2 < head.size(); at++) {
            depth += head.get(at).anyNesting();
            table |= head.get(at).is("TABLE");
            Token mode = head.get(at + 1);
            if (depth == 1 && head.get(at).is("(", ",") && !mode.is(")")) {
                int first = at + (mode.is("IN", "OUT", "INOUT") ? 2 : 1);
                boolean named =
                        !head.get(first + 1).is(",", ")", "[", "DEFAULT", "PRECISION", "VARYING", "WITH", "WITHOUT");
                String[] declared = definition
                        .head()
                        .substring(head.get(first + (named ? 1 : 0)).span().start(), Definition.endOfItem(head, first))
                        .split(" DEFAULT ", 2);
                all.add(new Parameter(
                        named ? head.get(first).value() : "",
                        declared[0],
                        !table && !mode.is("OUT"),
                        table || mode.is("OUT", "INOUT"),
                        declared.length > 1 ? declared[1] : ""));
            }
        }
        for (ColumnSchema column :
                row == null || all.stream().anyMatch(Parameter::output) ? List.<ColumnSchema>of() : row) {
            boolean usual =
                    column.collation() == null || column.collation().name().equals("default");
            all.add(new Parameter(column.name(), column.type() + (usual ? "" : " with a collation"), false, true, ""));
        }
        if (returned.startsWith(SETOF) && all.stream().noneMatch(Parameter::output)) {
            all.add(new Parameter("", returned.substring(SETOF.length()), false, true, ""));
        }
        return all;
    }

    private static Context context(List<String> shown, boolean invoker) {
        Matcher definer = DEFINER.matcher(shown.get(2));
        String account = definer.lookingAt() ? definer.group(1).replaceAll("[`\"]", "") : "another account";
        return new Context(shown.get(1), shown.get(4), shown.get(5), invoker ? "" : account);
    }

    private static boolean leadsTo(Reach reach, Body from, Body target, Set<Body> seen) {
        return reach.calls.getOrDefault(from, Map.of()).values().stream()
                .flatMap(List::stream)
                .anyMatch(callee -> callee == target || (seen.add(callee) && leadsTo(reach, callee, target, seen)));
    }
}
