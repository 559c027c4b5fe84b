package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.ShardNames;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The triggers, policies and extended statistics of a table with a rule. Each node gets its own. */
final class TableParts {

    private record Copy(Scan table, DataNode node, String name) {}

    private static final String FUNCTION = """
            SELECT l.lanname, p.prosrc FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
            WHERE p.oid = pg_catalog.to_regprocedure(?)""";

    private static final String TRIGGERS =
            "SELECT EVENT_OBJECT_TABLE, TRIGGER_NAME FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()";

    private static final String STATISTICS = """
            SELECT c.relname, s.stxname FROM pg_catalog.pg_statistic_ext s JOIN pg_catalog.pg_class c ON c.oid = s.stxrelid
            WHERE s.stxnamespace = pg_catalog.to_regnamespace(NULLIF(?, '')) OR (? = '' AND pg_catalog.pg_statistics_obj_is_visible(s.oid))""";

    private final Change change;
    private final Ddl.Other statement;
    private final Code code;
    private final String kind;
    private final boolean mysql;

    TableParts(Change change, Ddl.Other statement) {
        this.change = change;
        this.statement = statement;
        this.code = change.code(statement.span());
        this.kind = statement.kind();
        this.mysql = change.dialect() == Dialect.MYSQL;
    }

    /** False if the statement is about something else. */
    boolean plan() throws SQLException {
        int at = code.after(kind);
        Name name = code.name(at);
        if (name == null
                || !Set.of("TRIGGER", "POLICY", "STATISTICS").contains(kind)
                || change.dialect() == Dialect.H2) {
            return false;
        }
        int on = code.find(at + 1, kind.equals("STATISTICS") ? "FROM" : "ON");
        Name tableName = on < 0 ? null : code.name(on + 1);
        if (tableName == null) {
            return !statement.verb().equals("CREATE") && !kind.equals("POLICY") && onCopies(name);
        }
        if (!change.isSpread(change.lookUp(tableName)) && !kind.equals("STATISTICS")) {
            return false;
        }
        Scan table = change.table(tableName, false, true);
        Code rest = code.from(on + 1 + Code.length(tableName));
        String construct =
                "the " + kind.toLowerCase(Locale.ROOT) + " " + name.last().name();
        if (kind.equals("POLICY")) {
            int clause = IntStream.range(0, rest.size())
                    .filter(i -> rest.at(i).is("("))
                    .findFirst()
                    .orElse(rest.size());
            new RowCode(change, table, rest.from(clause), construct).check();
        } else if (kind.equals("TRIGGER") && statement.verb().equals("CREATE")) {
            checkTrigger(table, name, rest, construct);
        }
        // These names are the schema's, and not each table's own. MySQL shows a trigger with the quotes that it was
        // given.
        boolean suffixed = mysql || kind.equals("STATISTICS");
        if (suffixed) {
            rename(table, mysql ? name.span() : name.last().span(), name.last());
        }
        if (mysql && tableName.last().quoted()) {
            change.edits()
                    .replace(
                            tableName.last().span(),
                            SqlText.EMPTY.perNode(table, node -> Dialect.MYSQL.quote(node.table())));
        }
        change.sendPerNode(table, Map.of());
        if (mysql) {
            change.nodes().forEach((unit, node) -> change.objects().put(unit, nameOn(table, node, name.last())));
        }
        return true;
    }

    private String nameOn(Scan table, DataNode node, Identifier name) {
        return node.table().equalsIgnoreCase(table.table())
                ? name.name()
                : ShardNames.of(name.name(), change.syntax().fold(node.table()), change.dialect());
    }

    private void rename(Scan table, Span span, Identifier name) throws SQLException {
        change.edits()
                .replace(
                        span,
                        SqlText.EMPTY.perNode(
                                table,
                                node -> mysql && !name.quoted()
                                        ? change.syntax().identifier(nameOn(table, node, name))
                                        : change.dialect().quote(nameOn(table, node, name))));
    }

    private void checkTrigger(Scan table, Name name, Code rest, String construct) throws SQLException {
        int each = rest.find(0, "ROW");
        int execute = mysql ? rest.size() : rest.find(0, "EXECUTE");
        if (each < 0
                || each > execute
                || !rest.at(each - 1).is("EACH", "FOR")
                || rest.at(0).is("REFERENCING", "FROM")) {
            throw new RowCode(change, table, rest, construct)
                    .refused("only a trigger FOR EACH ROW that sees no other row can be right there");
        }
        if (!mysql) {
            new RowCode(change, table, new Code(rest.tokens().subList(each + 1, execute), rest.sql()), construct)
                    .check();
            checkFunction(table, rest.from(execute + 2), construct);
            return;
        }
        for (Copy copy : copies(name)) {
            if (!copy.table().table().equalsIgnoreCase(table.table())) {
                throw new SQLException("Trigger '" + name.last().name() + "' already exists", "HY000", 1359);
            }
        }
        Identifier neighbour =
                rest.at(each + 1).is("FOLLOWS", "PRECEDES") ? rest.at(each + 2).name() : null;
        new RowCode(change, table, rest.from(each + (neighbour == null ? 1 : 3)), construct).check();
        if (neighbour != null) {
            rename(table, neighbour.span(), neighbour);
        }
    }

    private void checkFunction(Scan table, Code call, String construct) throws SQLException {
        Name function = call.name(0);
        if (function == null) {
            return; // The database will reject it.
        }
        for (List<String> found : change.rows(Change.sourceOf(table), FUNCTION, change.text(function.span()) + "()")) {
            RowCode body = new RowCode(change, table, Code.of(found.get(1), change.syntax()), construct);
            String target =
                    change.text(call.at(Code.length(function) + 1).span()).replaceAll("['\"]", "");
            boolean builtIn = found.get(1).matches("tsvector_update_trigger_\\w+|suppress_redundant_updates_trigger")
                    || (found.get(1).equals("moddatetime") && !table.replicated());
            if (found.get(0).equals("plpgsql")) {
                body.check();
                body.checkReturns();
            } else if (!builtIn || body.isKey(target)) {
                throw body.refused("Kerf cannot read a function in the language " + found.get(0));
            }
        }
    }

    /** For a statement that names no table. */
    private boolean onCopies(Name name) throws SQLException {
        if (!mysql && !kind.equals("STATISTICS")) {
            return false;
        }
        List<Copy> copies = copies(name);
        Token next = code.at(code.after(kind) + Code.length(name));
        if (copies.size() > 1 && (next.is(",", "RENAME") || code.has("SET", "SCHEMA"))) {
            throw KerfException.refused(
                    "this " + statement.verb() + " " + kind,
                    "each shard has its own. Drop them one at a time, and create them anew");
        }
        Span span = mysql ? name.span() : name.last().span();
        for (Copy copy : copies) {
            change.send(
                    copy.node().source(),
                    change.template(span, change.dialect().quote(copy.name())),
                    change.firstNodes());
        }
        if (copies.isEmpty()) {
            String source = change.catalog().sources().get(0);
            change.send(source, change.template(span, change.text(name.last().span())), change.firstNodes());
        }
        return true;
    }

    private List<Copy> copies(Name name) throws SQLException {
        Identifier qualifier = name.qualifier();
        if (mysql && qualifier != null && !change.placer().isLogicalDatabase(qualifier)) {
            throw KerfException.refused(
                    "a trigger of the database " + qualifier.name(), "run it directly on its server");
        }
        String schema = qualifier == null ? "" : change.text(qualifier.span());
        String wanted = name.last().name();
        List<Copy> copies = new ArrayList<>();
        for (String source : change.catalog().sources()) {
            for (List<String> row :
                    mysql ? change.rows(source, TRIGGERS) : change.rows(source, STATISTICS, schema, schema)) {
                if (row.get(1).equals(wanted)
                        || ShardNames.isFormOf(row.get(1), wanted, row.get(0), change.dialect())) {
                    Identifier table = new Identifier(
                            name.span(), change.syntax().fold(change.placer().logicalTable(row.get(0))), false);
                    copies.add(new Copy(change.lookUp(name, table), new DataNode(source, row.get(0)), row.get(1)));
                }
            }
        }
        return copies;
    }

    /** A MySQL trigger's name holds that of its shard, and cannot be changed. */
    static void refuseRenaming(Change change, Scan table, DataNode node) throws SQLException {
        for (List<String> row : change.rows(node.source(), TRIGGERS + " AND EVENT_OBJECT_TABLE = ?", node.table())) {
            if (!row.get(0).equalsIgnoreCase(table.table())) {
                throw KerfException.refused(
                        "renaming " + table.table(),
                        "MySQL cannot rename its triggers. Drop them first, and create them afterwards");
            }
        }
    }
}
