package io.kerf.engine.logical;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.ShardNames;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.catalog.StoredViews;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** SHOW and DESCRIBE. A list becomes a query of information_schema, and a description goes to one of the table's sources. */
final class ShowStatements {
    private static final String TABLE_STATUS = "TABLE_NAME Name,ENGINE Engine,VERSION Version,ROW_FORMAT Row_format"
            + ",TABLE_ROWS Rows,AVG_ROW_LENGTH Avg_row_length,DATA_LENGTH Data_length,MAX_DATA_LENGTH Max_data_length"
            + ",INDEX_LENGTH Index_length,DATA_FREE Data_free,AUTO_INCREMENT Auto_increment,CREATE_TIME Create_time"
            + ",UPDATE_TIME Update_time,CHECK_TIME Check_time,TABLE_COLLATION Collation,CHECKSUM Checksum"
            + ",CREATE_OPTIONS Create_options,TABLE_COMMENT Comment";
    private static final String INDEX = "TABLE_NAME Table,NON_UNIQUE Non_unique,INDEX_NAME Key_name"
            + ",SEQ_IN_INDEX Seq_in_index,COLUMN_NAME Column_name,COLLATION Collation,CARDINALITY Cardinality"
            + ",SUB_PART Sub_part,PACKED Packed,NULLABLE Null,INDEX_TYPE Index_type,COMMENT Comment"
            + ",INDEX_COMMENT Index_comment";
    private static final String CHARSETS = ",CHARACTER_SET_CLIENT character_set_client"
            + ",COLLATION_CONNECTION collation_connection,DATABASE_COLLATION Database Collation";
    private static final String TRIGGERS = "TRIGGER_NAME Trigger,EVENT_MANIPULATION Event,EVENT_OBJECT_TABLE Table"
            + ",ACTION_STATEMENT Statement,ACTION_TIMING Timing,CREATED Created,SQL_MODE sql_mode,DEFINER Definer"
            + CHARSETS;
    private static final String ROUTINES = "ROUTINE_SCHEMA Db,ROUTINE_NAME Name,ROUTINE_TYPE Type,DEFINER Definer"
            + ",LAST_ALTERED Modified,CREATED Created,SECURITY_TYPE Security_type,ROUTINE_COMMENT Comment" + CHARSETS;
    private static final String EVENTS = "EVENT_SCHEMA Db,EVENT_NAME Name,DEFINER Definer,TIME_ZONE Time zone"
            + ",EVENT_TYPE Type,EXECUTE_AT Execute at,INTERVAL_VALUE Interval value,INTERVAL_FIELD Interval field"
            + ",STARTS Starts,ENDS Ends,STATUS Status,ORIGINATOR Originator" + CHARSETS;
    private static final Pattern VIEW_HEAD = Pattern.compile("(?s).*? VIEW `(?:[^`]|``)+` (?:\\(.*?\\) )?AS ");

    private final Reading reading;
    private final Binder binder;
    private final String sql;
    private final List<Identifier> words;
    private final int end;
    private int at;

    ShowStatements(Reading reading, Binder binder, String sql, Statement.Unparsed statement) {
        this.reading = reading;
        this.binder = binder;
        this.sql = sql;
        this.words = statement.words();
        this.end = statement.span().end();
    }

    /** Null for a statement about the server, and for any other kind of statement. */
    @Nullable
    Expansion expand() throws SQLException {
        if (reading.dialect() == Dialect.MYSQL && take("DESCRIBE", "DESC", "EXPLAIN")) {
            return at == words.size()
                            || take(
                                    "SELECT",
                                    "FORMAT",
                                    "ANALYZE",
                                    "EXTENDED",
                                    "FOR",
                                    "PARTITIONS",
                                    "WITH",
                                    "INSERT",
                                    "UPDATE",
                                    "DELETE",
                                    "REPLACE")
                    ? null
                    : describe(false);
        }
        if (reading.dialect() == Dialect.POSTGRESQL || !take("SHOW")) {
            return null;
        }
        take("EXTENDED");
        boolean full = take("FULL");
        if (take("COLUMNS", "FIELDS")) {
            return take("FROM", "IN") ? describe(true) : null;
        }
        if (reading.dialect() == Dialect.H2) {
            return take("TABLES") ? h2Tables() : null;
        }
        if (take("TABLES")) {
            String label = "TABLE_NAME Tables_in_" + reading.placer.databaseName();
            return list(label + (full ? ",TABLE_TYPE Table_type" : ""), "TABLES", "", 0, true);
        }
        if (take("DATABASES", "SCHEMAS")) {
            return list("SCHEMA_NAME Database", "SCHEMATA", "", 0, true);
        }
        if (take("INDEX", "INDEXES", "KEYS")) {
            return take("FROM", "IN") ? indexes() : null;
        }
        if (take("TRIGGERS")) {
            return list(TRIGGERS, "TRIGGERS", "", 2, false);
        }
        if (take("EVENTS")) {
            return list(EVENTS, "EVENTS", "", 1, false);
        }
        if (take("CREATE")) {
            return definition();
        }
        if (take("OPEN")) {
            throw KerfException.refused(
                    sql.substring(words.get(0).span().start(), end),
                    "it speaks of one server and its actual tables. Ask each server directly");
        }
        String kind = at < words.size() ? words.get(at).name().toUpperCase(Locale.ROOT) : "";
        if (!take("TABLE", "PROCEDURE", "FUNCTION", "PACKAGE")) {
            return null;
        }
        kind += kind.equals("PACKAGE") && take("BODY") ? " BODY" : "";
        if (!take("STATUS")) {
            return null;
        }
        return kind.equals("TABLE")
                ? list(
                        TABLE_STATUS
                                + (reading.syntax.mariaDb()
                                        ? ",MAX_INDEX_LENGTH Max_index_length,TEMPORARY Temporary"
                                        : ""),
                        "TABLES",
                        "",
                        0,
                        false)
                : list(ROUTINES, "ROUTINES", " WHERE ROUTINE_TYPE = '" + kind + "'", 1, false);
    }

    private boolean take(String... keywords) {
        boolean found = at < words.size()
                && !words.get(at).quoted()
                && Stream.of(keywords).anyMatch(words.get(at).name()::equalsIgnoreCase);
        at += found ? 1 : 0;
        return found;
    }

    private Identifier word() throws KerfException {
        if (at == words.size()) {
            throw new KerfException(ErrorCode.CANNOT_PARSE, "A name is missing at the end of this statement");
        }
        return words.get(at++);
    }

    private Name name() throws KerfException {
        List<Identifier> parts = new ArrayList<>(List.of(word()));
        while (at < words.size()
                && sql.substring(taken(), words.get(at).span().start()).strip().equals(".")) {
            parts.add(word());
        }
        return new Name(new Span(parts.get(0).span().start(), taken()), parts);
    }

    private int taken() {
        return words.get(at - 1).span().end();
    }

    /** The table, whose database may follow its name. The words that name it are taken. */
    private Scan table(boolean thenDatabase) throws SQLException {
        Name name = name();
        if (thenDatabase && take("FROM", "IN")) {
            Identifier database = word();
            name = new Name(new Span(name.span().start(), taken()), List.of(database, name.last()));
        }
        return binder.table(name, false, false);
    }

    /** The first node that exists, as the database spells it. */
    private DataNode node(Scan table) throws SQLException {
        List<DataNode> nodes = table.placement().nodes();
        String actual = table.schema().map(TableSchema::name).orElse(null);
        if (actual == null && reading.placer.isSpread(table.table()) && table.schemaName() == null) {
            throw new KerfException(ErrorCode.UNKNOWN_TABLE, "Table " + table.table() + " does not exist");
        }
        return nodes.stream()
                .filter(node -> node.table().equalsIgnoreCase(actual))
                .map(node -> new DataNode(node.source(), Objects.requireNonNull(actual)))
                .findFirst()
                .orElse(nodes.get(0));
    }

    private Expansion.Description describe(boolean thenDatabase) throws SQLException {
        return on(table(thenDatabase), null);
    }

    private Expansion.Description on(Scan table, Expansion.@Nullable Renaming renaming) throws SQLException {
        DataNode node = node(table);
        Dialect dialect = reading.dialect();
        String schema = table.schemaName();
        String name = dialect.quote(node.table());
        if (schema != null) {
            name = dialect == Dialect.H2 ? name + " FROM " + dialect.quote(schema) : dialect.quote(schema) + "." + name;
        }
        Span typed = table.name().span();
        return new Expansion.Description(
                node.source(),
                sql.substring(words.get(0).span().start(), typed.start()) + name + sql.substring(typed.end(), end),
                renaming);
    }

    private @Nullable Expansion indexes() throws SQLException {
        Scan table = table(true);
        if (table.schemaName() != null || !reading.placer.isSpread(table.table())) {
            return on(table, null);
        }
        String name = reading.syntax.literal(reading.names().table(node(table).table()));
        String columns =
                INDEX + (reading.syntax.mariaDb() ? ",IGNORED Ignored" : ",IS_VISIBLE Visible,EXPRESSION Expression");
        return list(columns, "STATISTICS", " WHERE TABLE_NAME COLLATE utf8mb3_bin = " + name, -1, false);
    }

    private @Nullable Expansion definition() throws SQLException {
        int kind = at;
        if (take("TABLE", "VIEW", "SEQUENCE")) {
            Scan table = table(false);
            String actual = node(table).table();
            String database =
                    Dialect.MYSQL.quote(reading.actualDatabase(node(table).source()));
            String logical = Dialect.MYSQL.quote(reading.placer.databaseName());
            BigInteger next = table.placement().nodes().size() > 1
                    ? Counts.nextValues(reading).get(LogicalNames.lower(table.table()))
                    : null;
            return on(
                    table,
                    table.schemaName() != null
                            ? null
                            : (column, value) -> {
                                if (column != 1) {
                                    return column == 0 ? reading.names().table(value) : value;
                                }
                                Matcher head = VIEW_HEAD.matcher(value);
                                boolean stored = StoredViews.queryIn(value).isPresent() && head.lookingAt();
                                return (stored ? head.group() : "")
                                        + reading.names()
                                                .definition(counting(value, next), actual)
                                                .replace(database + ".", logical + ".");
                            });
        }
        if (take("DATABASE", "SCHEMA")) {
            Identifier name = words.get(words.size() - 1);
            if (!reading.placer.isLogicalDatabase(name)) {
                return null;
            }
            String actual = reading.actualDatabase(reading.home);
            return new Expansion.Description(
                    reading.home,
                    sql.substring(words.get(0).span().start(), name.span().start()) + Dialect.MYSQL.quote(actual),
                    (column, value) -> value.replaceFirst(
                            Pattern.quote(actual), Matcher.quoteReplacement(reading.placer.databaseName())));
        }
        return take("FUNCTION", "PROCEDURE", "TRIGGER", "EVENT")
                ? routine(words.get(kind).name().toUpperCase(Locale.ROOT))
                : null;
    }

    /** A table's definition with the next value of its counter, from which a restored dump goes on. */
    private static String counting(String definition, @Nullable BigInteger next) {
        return next == null || next.equals(BigInteger.ONE)
                ? definition
                : definition.replaceFirst(
                        "(?m)^(\\) ENGINE=\\w+)( AUTO_INCREMENT=[0-9]+)?", "$1 AUTO_INCREMENT=" + next);
    }

    private @Nullable Expansion routine(String kind) throws SQLException {
        Name name = name();
        Identifier database = name.qualifier();
        if (database != null && !reading.placer.isLogicalDatabase(database)) {
            return null;
        }
        String view = kind.equals("TRIGGER") || kind.equals("EVENT") ? kind : "ROUTINE";
        Expansion trigger = kind.equals("TRIGGER") ? shardTrigger(name.last().name()) : null;
        if (trigger != null) {
            return trigger;
        }
        String query = "SELECT 1 FROM information_schema.%1$sS WHERE %1$s_SCHEMA = DATABASE() AND %1$s_NAME = %2$s"
                .formatted(view, reading.syntax.literal(name.last().name()));
        for (String source : reading.sources()) {
            if (!reading.rows(source, query).isEmpty()) {
                return new Expansion.Description(
                        source,
                        "SHOW CREATE " + kind + " "
                                + Dialect.MYSQL.quote(name.last().name()),
                        null);
            }
        }
        return null;
    }

    private @Nullable Expansion shardTrigger(String name) throws SQLException {
        String query =
                "SELECT TRIGGER_NAME, EVENT_OBJECT_TABLE FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()";
        for (String source : reading.sources()) {
            for (Reading.Row row : reading.rows(source, query)) {
                if (ShardNames.isFormOf(row.text(0), name, row.text(1), Dialect.MYSQL)) {
                    return new Expansion.Description(
                            source,
                            "SHOW CREATE TRIGGER " + Dialect.MYSQL.quote(row.text(0)),
                            (column, value) -> column == 0
                                    ? name
                                    : column == 2 ? reading.names().definition(value, row.text(1)) : value);
                }
            }
        }
        return null;
    }

    private Expansion h2Tables() throws KerfException {
        String schema = take("FROM") ? word().name() : reading.syntax.fold("PUBLIC");
        return new Expansion.Text(
                "SELECT TABLE_NAME, TABLE_SCHEMA FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = "
                        + reading.syntax.literal(schema) + " ORDER BY TABLE_NAME",
                false,
                false);
    }

    /**
     * Null for another database.
     *
     * @param columns each with its label
     * @param key the column that LIKE tests and that gives the order; -1 for none
     * @param labelsPattern whether the label of that column repeats the pattern
     */
    private Expansion.@Nullable Text list(String columns, String relation, String where, int key, boolean labelsPattern)
            throws KerfException {
        if (take("FROM", "IN") && !reading.placer.isLogicalDatabase(word())) {
            return null;
        }
        boolean like = key >= 0 && take("LIKE");
        String filter = like || take("WHERE") ? sql.substring(taken(), end).strip() : "";
        if (filter.isEmpty() && !sql.substring(taken(), end).isBlank()) {
            throw new KerfException(
                    ErrorCode.CANNOT_PARSE,
                    "Kerf cannot parse this SHOW from "
                            + sql.substring(taken(), end).strip());
        }
        StringJoiner items = new StringJoiner(", ");
        List<String> labels = new ArrayList<>();
        for (String column : columns.split(",", -1)) {
            int space = column.indexOf(' ');
            String label = column.substring(space + 1);
            if (like && labelsPattern && labels.size() == key && filter.length() > 1) {
                label += " (" + filter.substring(1, filter.length() - 1) + ")";
            }
            labels.add(Dialect.MYSQL.quote(label));
            items.add(Dialect.MYSQL.quote(column.substring(0, space)) + " AS " + labels.get(labels.size() - 1));
        }
        String sorted = key < 0 ? "" : "CONVERT(" + labels.get(key) + " USING utf8mb4) COLLATE utf8mb4_bin";
        return new Expansion.Text(
                "SELECT * FROM (SELECT " + items + " FROM information_schema." + relation + where + ") shown"
                        + (filter.isEmpty() ? "" : " WHERE " + (like ? sorted + " LIKE " : "") + filter)
                        + (key < 0 ? "" : "\nORDER BY " + sorted),
                false,
                false);
    }
}
