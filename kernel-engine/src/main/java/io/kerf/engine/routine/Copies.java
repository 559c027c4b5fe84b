package io.kerf.engine.routine;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.Routine;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.bind.Searches;
import io.kerf.engine.catalog.TableWatch;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a connection needs to run code whose tables lie elsewhere: temporary tables under the logical names. PostgreSQL's
 * code may name a schema or be bound to a shard, and keeps its plans, so it is copied into pg_temp too.
 */
public final class Copies {
    /**
     * A table to copy.
     *
     * @param sql its logical name
     * @param inPlace whether the client's own connection has it whole
     * @param defined whether the code needs its defaults or full-text indexes
     * @param model then its actual table on the source, as SQL; null if a temporary table cannot be like that
     */
    public record Table(
            String name,
            String sql,
            TableSchema schema,
            boolean inPlace,
            Narrowing.Filter filter,
            boolean defined,
            @Nullable String model) {}

    private record Routines(String create, List<String> drops) {}

    private static final Pattern OWN_PATH = Pattern.compile("(\\n SET search_path TO [^\\n]*)'pg_temp'");

    private static final Pattern MODEL = Pattern.compile("\\n\\) ENGINE=(InnoDB|MyISAM|Aria)\\b");
    /** What a temporary table cannot have, or would compute anew in another session. */
    private static final Pattern NO_MODEL = Pattern.compile(
            "(?s)\\n  FULLTEXT .*\\n\\) ENGINE=InnoDB|PARTITION BY|SYSTEM VERSIONING|PERIOD FOR|GENERATED ALWAYS"
                    + "|ROW_FORMAT=COMPRESSED|KEY_BLOCK_SIZE|(next|last|set)val\\(|@[`\"]");
    /** Stands for the time of the client's statement. */
    private static final String NOW = "kerf_time_of_the_call";

    private static final Map<String, String> CLOCKS = Map.of(
            "NOW",
            "timestamptz",
            "TRANSACTION_TIMESTAMP",
            "timestamptz",
            "CURRENT_TIMESTAMP",
            "timestamptz",
            "LOCALTIMESTAMP",
            "timestamp",
            "CURRENT_DATE",
            "date");

    private final String source;
    private final List<Table> tables = new ArrayList<>();
    private final Map<Span, String> renamed = new LinkedHashMap<>();
    private final Set<String> called = new HashSet<>();
    private final List<Routines> routines = new ArrayList<>();

    Copies(Reach reach, Bound bound, Map<CallSites.Site, List<Body>> sites, String source) throws SQLException {
        this.source = source;
        Dialect dialect = bound.dialect();
        Narrowing narrowing = new Narrowing(reach, bound, sites);
        Map<String, List<Reach.Table>> byName = reach.tables.stream()
                .filter(table -> table.scan().schema().isPresent())
                .collect(Collectors.groupingBy(table -> table.scan().table(), LinkedHashMap::new, Collectors.toList()));
        for (List<Reach.Table> same : byName.values()) {
            Scan scan = same.get(0).scan();
            requireOneSchema(
                    scan.table(),
                    same.stream()
                            .map(table -> Objects.requireNonNullElse(
                                    table.scan().schemaName(), reach.overloads.usualSchema())));
            Set<String> uses = reach.definitionUses(same);
            tables.add(new Table(
                    scan.table(),
                    Narrowing.sql(scan, dialect),
                    scan.schema().orElseThrow(),
                    same.get(0).isWholeOn(source),
                    // Relevance depends on all rows.
                    uses.contains("MATCH") ? Narrowing.ALL : narrowing.of(same),
                    !uses.isEmpty(),
                    uses.isEmpty() ? null : model(scan, bound, source, uses.contains("DEFAULT"))));
        }
        sites.keySet()
                .forEach(site -> called.add(Overloads.lower(site.name().last().name())));
        if (dialect == Dialect.POSTGRESQL) {
            copyRoutines(reach, bound, sites);
        }
    }

    /** LIKE keeps six of its digits. */
    private static boolean hasFloatDefault(Scan table) {
        return table.schema().orElseThrow().columns().stream()
                .anyMatch(column ->
                        column.type().startsWith("float") && column.defaultValue() == ColumnSchema.Default.CONSTANT);
    }

    /** A table's node on a source, as SQL; null if no temporary table can be like that, with its defaults if those matter. */
    public static @Nullable String model(Scan table, Bound bound, String source, boolean defaults) throws SQLException {
        for (DataNode node : table.placement().nodes()) {
            if (node.source().equals(source)) {
                if (bound.dialect() == Dialect.POSTGRESQL) {
                    return Dialect.POSTGRESQL.quote(table.schemaName(), node.table());
                }
                String definition = Searches.definition(bound, table.schemaName(), node);
                return MODEL.matcher(definition).find()
                                && !NO_MODEL.matcher(definition).find()
                                && !(defaults && hasFloatDefault(table))
                        ? Dialect.MYSQL.quote(table.schemaName(), node.table())
                        : null;
            }
        }
        return null;
    }

    private static void requireOneSchema(String name, Stream<String> schemas) throws KerfException {
        if (schemas.distinct().count() > 1) {
            throw KerfException.refused(
                    "this call across shards", name + " may be that of several schemas. Name one, and use no other");
        }
    }

    private void copyRoutines(Reach reach, Bound bound, Map<CallSites.Site, List<Body>> sites) throws KerfException {
        // Another connection does not see what this transaction has defined.
        boolean uncommitted = !(bound.catalog() instanceof TableWatch.Factory);
        Set<String> names = reach.bodies.stream()
                .filter(body -> body.definition.readable())
                .filter(body -> uncommitted
                        || reach.usesTables(body)
                        || !body.definition.routine().source().equals(source))
                .map(Body::name)
                .collect(Collectors.toSet());
        List<Body> bodies = reach.bodies.stream()
                .filter(body -> names.contains(body.name()))
                .toList();
        for (Body body : bodies) {
            requireOneSchema(
                    body.name() + "()",
                    bodies.stream()
                            .filter(other -> other.name().equals(body.name()))
                            .map(other -> other.definition.routine().schema()));
            if (!body.definition.uncopyable().isEmpty()) {
                throw KerfException.refused(body.name() + "() across shards", body.definition.uncopyable());
            }
            Placer placer = bound.placer();
            if (uncommitted
                    && Token.all(body.definition.head(), body.definition.syntax()).stream()
                            .anyMatch(token -> token.isName() && placer.isSpread(placer.logicalTable(token.value())))) {
                throw KerfException.refused(
                        body.name() + "() here",
                        "it has a table's type, which this transaction may have changed. Commit first");
            }
        }
        sites.forEach((site, reached) -> {
            if (names.contains(reached.get(0).name())) {
                renamed.put(site.name().span(), temporary(reached.get(0).name()));
            }
        });
        Set<Body> direct = sites.values().stream().flatMap(List::stream).collect(Collectors.toSet());
        for (boolean all : new boolean[] {false, true}) {
            Set<String> copied = tables(all).stream().map(Table::name).collect(Collectors.toSet());
            routines.add(staging(reach, bound.lexed().syntax(), bodies, names, copied, direct));
        }
    }

    private static String temporary(String name) {
        return "pg_temp." + Dialect.POSTGRESQL.quote(name);
    }

    private Routines staging(
            Reach reach, Syntax syntax, List<Body> bodies, Set<String> names, Set<String> tables, Set<Body> direct) {
        StringBuilder code = new StringBuilder("BEGIN PERFORM set_config('check_function_bodies', 'off', true); ");
        for (String table : tables) {
            code.append("IF %s::regclass <> %s::regclass THEN RAISE 'Kerf needs pg_temp first in search_path'; END IF; "
                    .formatted(syntax.literal(Dialect.POSTGRESQL.quote(table)), syntax.literal(temporary(table))));
        }
        List<String> drops = new ArrayList<>();
        for (Body body : bodies) {
            // The statement itself knows a table's type only as that of a shard.
            Set<String> types = direct.contains(body) ? Set.of() : tables;
            String sql = head(reach, body, names, types) + body(reach, body, names, tables) + body.definition.tail();
            code.append("EXECUTE ").append(syntax.literal(sql)).append("; ");
            String copy = temporary(body.name()) + "(" + retyped(reach, body, body.definition.types(), types) + ")";
            Routine routine = body.definition.routine();
            if (routine.source().equals(source)) {
                String original = Dialect.POSTGRESQL.quote(routine.schema(), routine.name()) + "("
                        + body.definition.types() + ")";
                code.append(
                        "IF NOT has_function_privilege(to_regprocedure(%s), 'EXECUTE') THEN REVOKE ALL ON ROUTINE %s FROM PUBLIC, CURRENT_USER; END IF; "
                                .formatted(syntax.literal(original), copy));
            }
            drops.add("DROP ROUTINE IF EXISTS " + copy + " CASCADE");
        }
        return new Routines("DO " + syntax.literal(code + "END"), drops);
    }

    private static String head(Reach reach, Body body, Set<String> routines, Set<String> types) {
        StringBuilder edited = new StringBuilder(body.definition.head());
        body.inDefaults.forEach((span, call) -> {
            if (routines.contains(call.name())
                    && reach.calls.getOrDefault(body, Map.of()).containsKey(call)) {
                edited.replace(span.start(), span.end(), temporary(call.name()));
            }
        });
        String head = edited.toString();
        int list = Token.all(head, body.definition.syntax()).stream()
                .filter(token -> token.is("("))
                .findFirst()
                .orElseThrow()
                .span()
                .start();
        return head.substring(0, head.indexOf(' ', "CREATE OR REPLACE ".length()) + 1)
                + temporary(body.name())
                + retyped(reach, body, OWN_PATH.matcher(head.substring(list)).replaceFirst("$1'kerf_none'"), types);
    }

    /** Gives a signature the types of these tables' copies in place of their shards'. */
    private static String retyped(Reach reach, Body body, String signature, Set<String> tables) {
        StringBuilder sql = new StringBuilder(signature);
        List<Token> tokens = Token.all(signature, body.definition.syntax());
        for (int at = tokens.size() - 1; at >= 0; at--) {
            Token token = tokens.get(at);
            String table = reach.shardOf(token);
            if (tables.contains(table)) {
                Token first = at > 1 && tokens.get(at - 1).is(".") ? tokens.get(at - 2) : token;
                sql.replace(first.span().start(), token.span().end(), temporary(table));
            }
        }
        return sql.toString();
    }

    private static String body(Reach reach, Body body, Set<String> routines, Set<String> tables) {
        // The token that each text replaces, with its qualifier.
        Map<Integer, String> edits = new TreeMap<>();
        reach.calls.getOrDefault(body, Map.of()).forEach((call, callees) -> {
            if (call.at() >= 0 && routines.contains(callees.get(0).name())) {
                String name = temporary(callees.get(0).name());
                // The server does not look for a field's function in pg_temp.
                edits.put(
                        call.at(),
                        body.asFields.contains(call) ? "(" + name + "(" + body.text(call.at() - 2) + ".*))" : name);
            }
        });
        reach.mentions.getOrDefault(body, Map.of()).forEach((mention, table) -> {
            String name = table.scan().table();
            for (int at = 0; tables.contains(name) && at < body.tokens.size(); at++) {
                boolean qualified = body.at(at - 1).is(".");
                if (body.at(at).isName() && body.at(at).value().equals(mention.name())) {
                    if (qualified && body.at(at - 2).value().equals(mention.schema())) {
                        edits.put(at, temporary(name));
                    } else if (!qualified && !name.equals(mention.name())) {
                        edits.put(at, Dialect.POSTGRESQL.quote(name));
                    }
                }
            }
        });
        for (int at = 0; at < body.tokens.size(); at++) {
            String type = CLOCKS.get(body.at(at).word());
            boolean call = body.at(at).is("NOW", "TRANSACTION_TIMESTAMP");
            if (type != null
                    && call == body.at(at + 1).is("(")
                    && !body.at(at - 1).is(".", "AS")) {
                edits.put(
                        at,
                        "(SELECT CAST(timestamptz '%s' AS %s) AS \"%s\")"
                                .formatted(NOW, type, body.at(at).value()));
                if (call) {
                    edits.put(at + 1, "");
                    edits.put(at + 2, "");
                }
            }
        }
        spellOutRow(reach, body, edits);
        Definition definition = body.definition;
        StringBuilder sql = new StringBuilder();
        int done = 0;
        for (Map.Entry<Integer, String> edit : edits.entrySet()) {
            int at = edit.getKey();
            sql.append(
                            definition.body(),
                            done,
                            body.at(body.at(at - 1).is(".") ? at - 2 : at)
                                    .span()
                                    .start())
                    .append(edit.getValue());
            done = body.at(at).span().end();
        }
        return sql.append(definition.body().substring(done)).toString();
    }

    /** A function that returns a shard's type takes a copy's columns, but not its whole row. */
    private static void spellOutRow(Reach reach, Body body, Map<Integer, String> edits) {
        String head = body.definition.head();
        if (Token.all(head.substring(Math.max(0, head.indexOf("\n RETURNS "))), body.definition.syntax()).stream()
                        .allMatch(token -> reach.shardOf(token).isEmpty())
                || !body.definition.isPlainSql()) {
            return;
        }
        reach.mentions.getOrDefault(body, Map.of()).forEach((mention, table) -> {
            int item = mention.from() - 1;
            String name = body.at(item).value();
            int alias = mention.at() + (body.at(mention.at() + 1).is("AS") ? 2 : 1);
            if (body.at(item - 1).is("SELECT")
                    && (item == 1 || body.at(item - 2).is(";"))
                    && mention.at() <= mention.from() + 3
                    && (body.at(alias).names(name) || mention.name().equals(name))
                    && table.scan()
                            .schema()
                            .filter(schema -> schema.column(name).isEmpty())
                            .isPresent()) {
                edits.put(item, body.text(item) + ".*");
            }
        });
    }

    /** The one that runs the code. */
    public String source() {
        return source;
    }

    /** With {@code all}, for a connection that sees nothing of the client's transaction. */
    public List<Table> tables(boolean all) {
        return tables.stream().filter(table -> all || !table.inPlace()).toList();
    }

    /** What follows the copies of those tables, and precedes their end. */
    public FinalQuery.Staging routines(boolean all, String now) {
        Routines made = routines.isEmpty() ? null : routines.get(all ? 1 : 0);
        return made == null
                ? new FinalQuery.Staging(List.of(), List.of())
                : new FinalQuery.Staging(List.of(made.create().replace(NOW, now)), made.drops());
    }

    /** Whether {@link #routines} needs the time. */
    public boolean readsClock() {
        return !routines.isEmpty() && routines.get(0).create().contains(NOW);
    }

    /** The names in the statement that must become those of copies. */
    public Map<Span, String> renamed() {
        return renamed;
    }

    /** False if this part of the statement surely calls none of the code. */
    public boolean areNeededBy(String sql) {
        String text = Overloads.lower(sql);
        return called.stream().anyMatch(name -> text.contains(name) || !name.matches("\\w+"));
    }
}
