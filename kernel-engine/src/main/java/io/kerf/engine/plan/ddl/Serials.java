package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.write.ActualTable;
import io.kerf.engine.write.Serial;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * DDL on the PostgreSQL sequences that columns of sharded and broadcast tables own. Each node has a sequence of its own, as
 * after SERIAL. A name that the client gives goes to the first node of each source.
 */
final class Serials {
    private static final String NAME = "(?:\"[^\"]++\"|[\\p{L}\\w$]++)";
    private static final Pattern NAMED =
            Pattern.compile("(?is)\\bSEQUENCE\\s++(?:IF\\s++EXISTS\\s++)?+(%s(?:\\.%<s)?+)(?!\\s*+,)".formatted(NAME));
    private static final Pattern OWNED = Pattern.compile(
            "(?is)\\bOWNED\\s++BY\\s++(?:NONE\\b|(?:(%s)\\.)?(%<s)\\.(%<s)(?![.\"\\w]))".formatted(NAME));
    private static final Pattern IDENTITY =
            Pattern.compile("(?is)(\\(\\s*+)?\\bSEQUENCE\\s++NAME\\s++%s(?:\\.%<s)?+(\\s*+\\))?".formatted(NAME));
    private static final Pattern DROPS_DEFAULT = Pattern.compile("(?is)\\bDROP\\s+SEQUENCE\\b.*\\bCASCADE\\b");
    private static final Pattern RENAME = Pattern.compile("(?i)\\bRENAME\\s+TO\\b");
    /** In bytes, before "_seq". */
    private static final int LONGEST_STEM = 59;

    private final Change change;
    private final String defaultSource;

    Serials(Change change, String defaultSource) {
        this.change = change;
        this.defaultSource = defaultSource;
    }

    /** False, with nothing sent, if the statement is about something else. */
    boolean plan(Ddl statement) throws SQLException {
        if (change.dialect() != Dialect.POSTGRESQL || !change.placer().spreadsAny()) {
            return false;
        }
        String sql = change.text(0, statement.span().end());
        if (statement instanceof Ddl.AlterTable alter
                && alter.table().last().name().endsWith("_seq")) {
            return toEach(alter.table().span(), sql);
        }
        Matcher named = NAMED.matcher(sql);
        if (!(statement instanceof Ddl.Other other
                && (other.kind().equals("SEQUENCE") || other.verb().matches("GRANT|REVOKE"))
                && named.find(statement.span().start()))) {
            return false;
        }
        Span name = new Span(named.start(1), named.end(1));
        Matcher owned = OWNED.matcher(sql);
        if (!owned.find(name.end())) {
            return !other.verb().equals("CREATE") && toEach(name, sql);
        }
        Serial owner = owned.group(2) == null
                ? null
                : Serial.of(
                        owned.group(1) == null ? null : Serial.unquote(owned.group(1)),
                        Serial.unquote(owned.group(2)),
                        Serial.unquote(owned.group(3)),
                        change.context());
        Serial present = Serial.find(named.group(1), change.context());
        if (present != null && (owner == null || !isSameColumn(present, owner))) {
            throw KerfException.refused(
                    "another owner for " + named.group(1),
                    "it counts for " + present.table().table()
                            + ", which lies on several shards. Drop it, and create another");
        }
        if (owner == null) {
            return false;
        }
        Span clause = new Span(owned.start(), owned.end());
        if (other.verb().equals("CREATE") && present == null) {
            adopt(owner, named.group(1), change.between(name, clause) + " " + sql.substring(clause.end()), true);
        } else if (hasOptions(sql, name, clause)) {
            throw KerfException.refused(
                    "OWNED BY together with other options", "the table lies on several shards. Use two statements");
        } else if (present == null) {
            adopt(owner, named.group(1), options(named.group(1)), false);
        }
        return true;
    }

    private static boolean isSameColumn(Serial one, Serial other) {
        return one.table().table().equalsIgnoreCase(other.table().table())
                && one.column().equals(other.column());
    }

    private static boolean hasOptions(String sql, Span name, Span owner) {
        return !(sql.substring(name.end(), owner.start()) + sql.substring(owner.end())).isBlank();
    }

    private boolean toEach(Span name, String sql) throws SQLException {
        Serial serial = Serial.find(change.text(name), change.context());
        if (serial == null) {
            return false;
        }
        if (DROPS_DEFAULT.matcher(sql).find()) {
            NewKeys.requireKept(serial.table(), serial.column());
        }
        boolean renames = RENAME.matcher(sql).find(name.end());
        for (ActualTable node : serial.nodes()) {
            String sequence = serial.sequence(node);
            if (sequence != null && (!renames || serial.isFirstOnSource(node))) {
                change.send(node.source(), change.template(name, sequence), change.firstNodes());
            }
        }
        return true;
    }

    /** Those that make another sequence go on as this one of the default source would. */
    private String options(String name) throws SQLException {
        String sql = """
                SELECT format('AS %%s INCREMENT %%s MINVALUE %%s MAXVALUE %%s START %%s RESTART %%s',
                    seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart,
                    last_value + CASE WHEN is_called THEN seqincrement ELSE 0 END)
                FROM pg_sequence, %s WHERE seqrelid = %s::regclass""".formatted(name, change.syntax().literal(name));
        return change.inSession(defaultSource, connection -> Sql.text(connection, sql));
    }

    private void adopt(Serial owner, String name, String options, boolean creates) throws SQLException {
        String column = Dialect.POSTGRESQL.quote(owner.column().name());
        Syntax syntax = change.syntax();
        for (ActualTable node : owner.nodes()) {
            boolean first = owner.isFirstOnSource(node);
            String own = first ? name : nameFor(node, owner.column().name());
            String table = syntax.literal(node.sql()) + "::regclass";
            String body = """
                    DECLARE kerf_old text; kerf_draw text; BEGIN CREATE SEQUENCE %1$s %2$s %3$s;
                    EXECUTE format('ALTER SEQUENCE %%s OWNER TO %%s', %4$s,
                        (SELECT relowner::regrole FROM pg_class WHERE oid = %5$s));
                    ALTER SEQUENCE %2$s OWNED BY %6$s.%7$s;
                    kerf_old := (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute
                        ON attrelid = adrelid AND attnum = adnum WHERE adrelid = %5$s AND attname = %8$s);
                    kerf_draw := format('nextval(%%L::regclass)', to_regclass(%9$s));
                    IF strpos(kerf_old, kerf_draw) > 0 THEN EXECUTE format('ALTER TABLE %%s ALTER %%I SET DEFAULT %%s',
                        %5$s, %8$s, replace(kerf_old, kerf_draw, format('nextval(%%L)', %4$s))); END IF; END""".formatted(
                            creates ? "" : "IF NOT EXISTS",
                            own,
                            creates ? options : "; ALTER SEQUENCE " + own + " " + options,
                            syntax.literal(own),
                            table,
                            node.sql(),
                            column,
                            syntax.literal(owner.column().name()),
                            syntax.literal(name));
            change.sendText(node.source(), "DO " + syntax.literal(body));
        }
        if (!creates && owner.nodes().stream().noneMatch(node -> node.source().equals(defaultSource))) {
            change.sendText(defaultSource, "DROP SEQUENCE " + name);
        }
    }

    /** As SERIAL would name it, but long names must stay apart. */
    private static String nameFor(ActualTable node, String column) {
        String name = node.name() + "_" + column;
        if (name.getBytes(StandardCharsets.UTF_8).length > LONGEST_STEM) {
            name = name.substring(0, LONGEST_STEM / 5) + "_" + Integer.toHexString(name.hashCode());
        }
        return Dialect.POSTGRESQL.quote(node.schema(), name + "_seq");
    }

    /** Lets each node's default draw from its own sequence, if that is what the name means. */
    boolean useOwn(Scan table, String name, Span literal, boolean alone) throws SQLException {
        Serial serial = Serial.find(name, change.context());
        if (serial == null || !serial.table().table().equalsIgnoreCase(table.table())) {
            return false;
        }
        if (!alone && serial.column().defaultValue() == ColumnSchema.Default.COUNTER) {
            throw KerfException.refused(
                    "this use of " + name, "Kerf counts in its place, so it would start over. Create another sequence");
        }
        Map<String, String> own = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (ActualTable node : serial.nodes()) {
            own.put(
                    new DataNode(node.source(), node.name()).toString(),
                    Objects.requireNonNullElse(serial.sequence(node), name));
        }
        Map<DataNode, String> literals = new HashMap<>();
        for (DataNode node : table.placement().nodes()) {
            literals.put(node, change.syntax().literal(own.getOrDefault(node.toString(), name)));
        }
        change.edits()
                .replace(literal, SqlText.EMPTY.perNode(table, node -> Objects.requireNonNull(literals.get(node))));
        return true;
    }

    /** Leaves an identity's SEQUENCE NAME to the first node of each source. */
    void nameIdentities(Scan table, Span statement) throws SQLException {
        Matcher clause = IDENTITY.matcher(change.text(0, statement.end())).region(statement.start(), statement.end());
        List<DataNode> nodes = table.placement().nodes();
        while (clause.find()) {
            String whole = clause.group();
            String without =
                    (clause.group(1) == null) == (clause.group(2) == null) ? "" : clause.group(1) != null ? "(" : ")";
            change.edits()
                    .replace(
                            new Span(clause.start(), clause.end()),
                            SqlText.EMPTY.perNode(
                                    table,
                                    node -> nodes.get(Change.nodeOn(table, node.source()))
                                                    .equals(node)
                                            ? whole
                                            : without));
        }
    }
}
