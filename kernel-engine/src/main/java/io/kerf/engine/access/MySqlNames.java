package io.kerf.engine.access;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Span;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * In MySQL any name with a dot may lead to another database. So each must prove to be a column, or start with the
 * logical database, or be a part of the catalog that Kerf answers.
 */
final class MySqlNames {
    static final String CATALOG = "information_schema";

    /** The planner keeps the rows of those in the first lines to the logical database. The rest are about no database. */
    private static final Set<String> RELATIONS = Review.words("""
            schemata schemata_extensions tables tables_extensions columns columns_extensions statistics partitions views
            view_table_usage view_routine_usage table_constraints table_constraints_extensions key_column_usage
            referential_constraints check_constraints triggers events routines parameters sequences periods
            key_period_usage files table_privileges column_privileges schema_privileges st_geometry_columns
            engines character_sets collations collation_character_set_applicability keywords sql_functions plugins
            global_variables session_variables user_variables global_status session_status spatial_ref_sys
            st_spatial_reference_systems st_units_of_measure""");

    private static final Set<String> SERVER_RELATIONS =
            Review.words("global_variables session_variables global_status session_status");
    private static final Set<String> SYSTEM_DATABASES = Review.words("mysql sys performance_schema information_schema");
    private static final Pattern SERVER_FUNCTIONS = Pattern.compile("des_(en|de)crypt|(master|source)_(pos|gtid)_wait"
            + "|binlog_gtid_pos|wait_(for_executed_gtid_set|until_sql_thread_after_gtids)|roles_graphml|ps_thread_id"
            + "|wsrep_(last_\\w+_gtid|sync_wait_upto_gtid)|spider_\\w+_sql|keyring_key_\\w+|group_replication_\\w+");

    private final Review review;
    private final Set<Span> columns = new HashSet<>();
    private final Set<Span> tables = new HashSet<>();

    /** Whether it only describes tables, with no room for a subquery. */
    private final boolean described;

    private MySqlNames(Review review) {
        this.review = review;
        described = review.at(0).is("SHOW", "DESCRIBE", "DESC") && review.find(0, "(") == review.tokens.size();
        review.all(Expr.Column.class).forEach(column -> columns.add(column.span()));
        review.all(Expr.Star.class).forEach(star -> columns.add(star.span()));
        review.all(From.Table.class).forEach(table -> tables.add(table.name().span()));
    }

    static void judge(Review review) throws SQLException {
        new MySqlNames(review).judge();
    }

    private void judge() throws SQLException {
        for (From.Function function : review.all(From.Function.class)) {
            // The server has no other, so it would read this as a keyword and tables in parentheses.
            if (!(function.calls().get(0) instanceof Expr.Call call
                    && call.function().equals("JSON_TABLE"))) {
                review.needsAdmin(Denial.OPERATION, "a function in the place of a table");
            }
        }
        for (int i = 0; i < review.tokens.size(); i++) {
            Token token = review.at(i);
            if (token.is("INTO") && review.at(i + 1).is("OUTFILE", "DUMPFILE")) {
                review.outside(Denial.OPERATION, "INTO " + review.at(i + 1).word());
            } else if (token.is("{")
                    && !(review.isQueryOrWrite() && review.at(i + 1).is("D", "T", "TS", "FN", "OJ", "ESCAPE"))) {
                review.needsAdmin(Denial.OPERATION, "this escape in braces");
            } else if (token.is(".") && !review.at(i - 1).isName()) {
                review.needsAdmin(Denial.OPERATION, "a name that starts with a dot");
            } else if (token.is("CURRENT_USER")) {
                review.personal = true;
            } else if (token.isName() && !review.at(i - 1).is(".")) {
                name(i);
            }
        }
    }

    private void name(int first) throws SQLException {
        Token token = review.at(first);
        if (review.at(first + 1).is(".")) {
            qualified(first, review.afterName(first));
        } else if (isSequence(first)) {
            review.refuseHidden(token.value());
        } else if (review.at(first + 1).is("(")) {
            review.personal |= token.is("DATABASE", "SCHEMA", "USER", "SESSION_USER", "SYSTEM_USER");
            requireSafeFunction(review, token);
        }
    }

    private boolean isSequence(int first) {
        Token before = review.at(first - 1);
        return (before.is("FOR") && review.at(first - 2).is("VALUE"))
                || (before.is("(") && review.at(first - 2).is("NEXTVAL", "LASTVAL", "SETVAL"));
    }

    private void qualified(int first, int end) throws SQLException {
        Span span = new Span(
                review.at(first).span().start(), review.at(end - 1).span().end());
        boolean column = (columns.contains(span) || review.at(end - 1).is("*")) && !isSequence(first);
        if (column && end - first == 3) {
            return;
        }
        String database = review.at(first).value();
        boolean planned = column
                ? end - first == 5 && !review.at(end - 1).is("NEXTVAL", "CURRVAL")
                : end - first == 3 && tables.contains(span);
        if (database.equalsIgnoreCase(review.placer.databaseName())) {
            // Where the planner would leave it, the server would look for a database of its own with this name.
            if (!planned || !review.isQueryOrWrite()) {
                review.replace(
                        new Span(span.start(), review.at(first + 2).span().start()), " ");
            }
        } else if (SYSTEM_DATABASES.contains(database.toLowerCase(Locale.ROOT))) {
            system(database.toLowerCase(Locale.ROOT), review.at(first + 2).value(), planned);
        } else {
            requireOwnDatabase(review, database);
        }
    }

    private void system(String database, String table, boolean planned) throws SQLException {
        String relation = table.toLowerCase(Locale.ROOT);
        boolean read = planned && (review.isQueryOrWrite() || review.statement instanceof Control.SetVariables);

        boolean allowed = database.equals(CATALOG)
                ? (read && RELATIONS.contains(relation)) || described
                : database.equals("performance_schema") && read && SERVER_RELATIONS.contains(relation);
        review.personal = true;
        if (!allowed) {
            review.needsAdmin(
                    Denial.TABLE, database + "." + table + (RELATIONS.contains(relation) ? " outside a query" : ""));
        }
    }

    static void requireOwnDatabase(Review review, String database) throws SQLException {
        if (database.equalsIgnoreCase(review.placer.databaseName())) {
            return;
        }
        if (review.rights.databases().stream().anyMatch(database::equalsIgnoreCase)) {
            throw KerfException.refused(
                    "the name of the logical database " + database + " here",
                    "the current one is " + review.placer.databaseName()
                            + ", and only a query, write or SHOW with all its tables in one database can leave it, outside a transaction. Send USE "
                            + database + " first, as a statement by itself");
        }
        review.outside(Denial.DATABASE, "the database '" + database + "'");
    }

    static void requireSafeFunction(Review review, Token name) throws SQLException {
        String function = Review.folded(name.value());
        if (function.equals("load_file")) {
            review.outside(Denial.OPERATION, "LOAD_FILE()");
        } else if (SERVER_FUNCTIONS.matcher(function).matches()
                || review.servers.names().isRestrictedFunction(function)) {
            review.needsAdmin(Denial.FUNCTION, "the function " + name.value() + "()");
        }
    }
}
