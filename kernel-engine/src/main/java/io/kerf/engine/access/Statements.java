package io.kerf.engine.access;

import io.kerf.api.sql.Control;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Statement;
import io.kerf.engine.parse.MergeSyntax;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Pattern;

/** The kinds of statement that need no administrator. Their names are judged apart. */
final class Statements {
    private static final Pattern MYSQL_SHOW = Pattern.compile("SHOW (EXTENDED )?(FULL )?(TABLES|TABLE STATUS|COLUMNS"
            + "|FIELDS|INDEX|INDEXES|KEYS|DATABASES|SCHEMAS|TRIGGERS|EVENTS|(PROCEDURE|FUNCTION|PACKAGE|PACKAGE BODY) STATUS"
            + "|CREATE (TABLE|VIEW|SEQUENCE|PROCEDURE|FUNCTION|TRIGGER|EVENT|DATABASE|SCHEMA))( .*)?");
    private static final Pattern MYSQL_SHOW_SERVER =
            Pattern.compile("SHOW (((GLOBAL|SESSION|LOCAL) )?(VARIABLES|STATUS)"
                    + "|WARNINGS|ERRORS|COUNT|CHARSET|CHAR(ACTER)? SET|COLLATION|(STORAGE )?ENGINES|PRIVILEGES)( .*)?");
    private static final Pattern MYSQL_OTHERS =
            Pattern.compile("(CALL|DO|HELP|(UN)?LOCK TABLES?|(CHECK|CHECKSUM) TABLE|GET (CURRENT )?DIAGNOSTICS)( .*)?");
    private static final Pattern POSTGRES_OTHERS =
            Pattern.compile("(CALL|LOCK|LISTEN|UNLISTEN|NOTIFY|DISCARD|DEALLOCATE"
                    + "|DECLARE|FETCH|MOVE|CLOSE|CLUSTER|REFRESH MATERIALIZED VIEW|REINDEX (TABLE|INDEX))( .*)?");
    private static final Set<String> ADMINISTRATION = Review.words("""
            GRANT REVOKE REASSIGN SECURITY FLUSH RESET PURGE INSTALL UNINSTALL SHUTDOWN RESTART CHANGE STOP BINLOG BACKUP
            CACHE CLONE XA KILL HANDLER LOAD COPY IMPORT CHECKPOINT PREPARE EXECUTE DO REPAIR REINDEX SHOW RENAME""");
    private static final Pattern RESTRICTED =
            Pattern.compile("(SET (GLOBAL|PERSIST\\w*|PASSWORD|ROLE|DEFAULT|STATEMENT|RESOURCE)"
                    + "|START (SLAVE|REPLICA|ALL|GROUP_REPLICATION)|BEGIN NOT|(COMMIT|ROLLBACK) PREPARED|(UN)?LOCK INSTANCE"
                    + "|SIGNAL|RESIGNAL|IF|CASE|WHILE|REPEAT|LOOP|FOR|DECLARE|DEALLOCATE)( .*)?");
    private static final Pattern RESTRICTED_SHOW =
            Pattern.compile("SHOW (GRANTS|CREATE|MASTER|SLAVE|REPLICAS?|ALL|BINARY|BINLOG"
                    + "|RELAYLOG|ENGINE|OPEN|PROFILES?|EXPLAIN|ANALYZE|FUNCTION|PROCEDURE|PACKAGE|PLUGINS|FULL|PROCESSLIST|LOCALES"
                    + "|AUTHORS|CONTRIBUTORS|\\w+_\\w+)( .*)?");

    private Statements() {}

    static void judge(Review review) throws SQLException {
        Statement statement = review.statement;
        boolean mysql = review.dialect == Dialect.MYSQL;
        Token verb = review.at(0);
        String head = review.head(5);
        if (review.isQueryOrWrite() || review.tokens.isEmpty()) {
            return;
        }
        if (statement instanceof Control.SetVariables set) {
            Variables.judge(review, set);
        } else if (statement instanceof Control.Use use) {
            MySqlNames.requireOwnDatabase(review, use.database().name());
        } else if (statement instanceof Control) {
            return;
        } else if (verb.is("CREATE", "ALTER", "DROP", "COMMENT")) {
            Definitions.judge(review);
        } else if (statement instanceof Ddl && verb.is("TRUNCATE", "RENAME", "ANALYZE", "OPTIMIZE", "VACUUM")) {
            return;
        } else if (mysql && MYSQL_SHOW.matcher(head).matches()) {
            show(review);
        } else if (mysql && verb.is("DESCRIBE", "DESC", "EXPLAIN") && review.afterName(1) + 1 >= review.tokens.size()) {
            review.personal = true;
        } else if (!mysql && verb.is("SHOW")) {
            Variables.show(review);
        } else if (!mysql && MergeSyntax.of(review.text) != null) {
            // As in a CALL, each of its names is judged as a table and as a function.
            return;
        } else if (!(mysql ? MYSQL_OTHERS : POSTGRES_OTHERS).matcher(head).matches()
                && !(mysql && MYSQL_SHOW_SERVER.matcher(head).matches())) {
            refuse(review);
        }
    }

    /** Denies a kind of statement that is known, and takes any other that Kerf cannot parse for a syntax error. */
    static void refuse(Review review) throws SQLException {
        Token verb = review.at(0);
        if (verb.is("SHOW") && !RESTRICTED_SHOW.matcher(review.head(3)).matches()) {
            review.cannotParse("unexpected " + review.head(2));
        } else if (review.statement instanceof Statement.Unparsed unparsed
                && !ADMINISTRATION.contains(verb.word())
                && !RESTRICTED.matcher(review.head(3)).matches()) {
            review.cannotParse(unparsed.problem());
        } else {
            review.needsAdmin(
                    Denial.OPERATION,
                    review.head(verb.is("SHOW", "RENAME", "LOAD", "REINDEX", "SET", "START", "BEGIN") ? 2 : 1));
        }
    }

    /** A SHOW of the objects of a database, which may be named after FROM or IN. */
    private static void show(Review review) throws SQLException {
        review.personal = true;
        int subject = review.skip(1, "EXTENDED", "FULL");
        if (review.at(subject).is("CREATE")) {
            if (review.at(subject + 1).is("DATABASE", "SCHEMA")) {
                MySqlNames.requireOwnDatabase(
                        review, review.at(review.tokens.size() - 1).value());
            }
            return;
        }
        int from = review.at(subject).is("COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS")
                ? review.afterName(subject + 2)
                : review.skip(subject + 1, "BODY", "STATUS");
        if (review.at(from).is("FROM", "IN")) {
            String database = review.at(from + 1).value();
            if (!database.equalsIgnoreCase(MySqlNames.CATALOG)) {
                MySqlNames.requireOwnDatabase(review, database);
            }
            from += 2;
        }
        if (from < review.tokens.size() && !review.at(from).is("LIKE", "WHERE")) {
            review.cannotParse("unexpected " + review.at(from).value());
        }
    }
}
