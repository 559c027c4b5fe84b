package io.kerf.engine.access;

import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Statement;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Set;

/** The DDL that needs no administrator: what stays in the database, and holds no code that Kerf cannot read. */
final class Definitions {
    private static final String[] MODIFIERS = ("OR REPLACE TEMP TEMPORARY GLOBAL LOCAL UNLOGGED UNIQUE FULLTEXT SPATIAL"
                    + " VECTOR MATERIALIZED RECURSIVE SQL SECURITY INVOKER ONLINE IGNORE")
            .split(" ", -1);
    private static final Set<String> COMMENTED = Review.words("""
            TABLE COLUMN INDEX VIEW MATERIALIZED SEQUENCE CONSTRAINT TYPE DOMAIN SCHEMA TRIGGER FUNCTION PROCEDURE
            STATISTICS EXTENSION LARGE""");
    /** The first words for what else the servers can define. Any other word there is a typo. */
    private static final Set<String> OTHER_OBJECTS = Review.words("""
            ACCESS AGGREGATE CAST COLLATION CONVERSION DATABASE DEFAULT DOMAIN EVENT EXTENSION FOREIGN FUNCTION GROUP
            INSTANCE LANGUAGE LARGE LOGFILE OPERATOR OWNED PACKAGE POLICY PREPARE PROCEDURAL PROCEDURE PUBLICATION RESOURCE
            ROLE ROUTINE RULE SCHEMA SERVER STATISTICS SUBSCRIPTION SYSTEM TABLESPACE TEXT TRANSFORM TRIGGER TRUSTED
            TYPE UNDO USER""");

    /** Options of engines that lead to other files, tables or servers. */
    private static final Set<String> FOREIGN_OPTIONS =
            Review.words("CONNECTION FILE_NAME XFILE_NAME SRCDEF TABNAME DBNAME OPTION_LIST TABLE_LIST");

    private final Review review;
    private final Token verb;
    private final int kind;

    /** The index of the object's name. */
    private final int name;

    private Definitions(Review review) {
        this.review = review;
        verb = review.at(0);
        kind = kindAt(review);
        name = review.skip(kind + 1, "IF", "NOT", "EXISTS");
    }

    private static int kindAt(Review review) {
        int at = 1;
        while (true) {
            at = review.skip(at, MODIFIERS);
            if (!review.at(at).is("ALGORITHM", "DEFINER")) {
                return review.at(at).is("CONSTRAINT") ? at + 1 : at;
            }
            at += review.at(at + 1).is("=") ? 3 : 1;
            at += review.at(at).kind() == Token.Kind.VARIABLE
                    ? 1
                    : review.at(at).is("(") ? 2 : 0;
        }
    }

    static void judge(Review review) throws SQLException {
        if (review.at(0).is("COMMENT")) {
            if (!COMMENTED.contains(review.at(2).word())) {
                review.needsAdmin(Denial.OPERATION, review.head(3));
            }
        } else {
            new Definitions(review).judge();
        }
    }

    private void judge() throws SQLException {
        Token object = review.at(kind);
        boolean mysql = review.dialect == Dialect.MYSQL;
        boolean ordinary = object.is("TABLE", "TABLES", "INDEX", "VIEW", "SEQUENCE");
        boolean known = OTHER_OBJECTS.contains(object.word());
        if (review.statement instanceof Statement.Unparsed unparsed) {
            if (known) {
                review.needsAdmin(Denial.OPERATION, verb.word() + " " + object.word());
            } else {
                review.cannotParse(unparsed.problem());
            }
            return;
        }
        if (!ordinary && !known) {
            review.cannotParse("unexpected " + review.head(kind + 1));
            return;
        }
        boolean allowed = ordinary
                || (verb.is("DROP") && object.is("FUNCTION", "PROCEDURE", "TRIGGER"))
                || (mysql ? allowsMySql(object) : allowsPostgres(object));
        if (!allowed) {
            review.needsAdmin(Denial.OPERATION, verb.word() + " " + object.word());
        } else if (mysql) {
            storage(object);
        }
    }

    private boolean allowsMySql(Token object) {
        // A dump of a database starts so. The planner does nothing for it.
        boolean own = verb.is("CREATE")
                && object.is("DATABASE", "SCHEMA")
                && name == kind + 4
                && review.at(name).value().equalsIgnoreCase(review.placer.databaseName());
        if (own && review.placer.passThrough()) {
            review.replace(review.statement.span(), "DO 0");
        }
        return own || (verb.is("DROP") && object.is("EVENT"));
    }

    private void storage(Token object) throws SQLException {
        if (object.is("FUNCTION")) {
            // Without a database, this name may mean a loadable function of the whole server.
            MySqlNames.requireSafeFunction(review, review.at(name));
        }
        if (object.is("VIEW")
                && !review.text.syntax().backslashEscapes()
                && review.text.sql().contains("\\")) {
            review.needsAdmin(Denial.OPERATION, "a backslash in a view under NO_BACKSLASH_ESCAPES");
        }
        int query = review.statement instanceof Ddl.CreateTable create && create.query() != null
                ? create.query().span().start()
                : Integer.MAX_VALUE;
        for (int i = name; i < review.tokens.size() && !object.is("VIEW"); i++) {
            Token option = review.at(i);
            Token before = review.at(i - 1);
            boolean assigned = review.at(i + 1).is("=");
            Token value = review.at(i + (assigned ? 2 : 1));
            if (option.is("ENGINE") && !review.servers.names().isLocalEngine(value.value())) {
                review.needsAdmin(Denial.OPERATION, "the engine " + value.value() + ", which reaches other data,");
            } else if ((option.is("DIRECTORY")
                            && before.is("DATA", "INDEX")
                            && (assigned || !value.isName())
                            && !value.is("(", ","))
                    || (option.is("TABLESPACE") && before.is("IMPORT", "DISCARD"))) {
                review.needsAdmin(Denial.OPERATION, before.word() + " " + option.word());
            } else if (option.depth() == 0
                    && option.span().start() < query
                    && ((option.is("UNION") && (assigned || value.is("(")))
                            || (FOREIGN_OPTIONS.contains(
                                            Review.folded(option.value()).toUpperCase(Locale.ROOT))
                                    && (assigned || value.kind() == Token.Kind.STRING)))) {
                review.needsAdmin(Denial.OPERATION, "the table option " + option.value());
            }
        }
    }

    private boolean allowsPostgres(Token object) throws SQLException {
        int after = review.afterName(name);
        if (object.is("SCHEMA")) {
            return allowsSchema(after);
        }
        if (object.is("TYPE", "DOMAIN")) {
            return allowsType(object, after);
        }
        // A trigger only names a function that exists.
        return object.is("TRIGGER", "STATISTICS", "LARGE");
    }

    private boolean allowsSchema(int after) throws SQLException {
        if (verb.is("CREATE")) {
            // More could follow, such as GRANT.
            return review.tokens.size() <= (review.at(after).is("AUTHORIZATION") ? after + 2 : after);
        }
        boolean removes = verb.is("DROP") || review.at(after).is("RENAME");
        for (int i = name; removes && !review.placer.passThrough() && i < review.tokens.size(); i++) {
            if (review.servers.names().isHomeSchema(review.at(i).value())) {
                review.needsAdmin(
                        Denial.OPERATION,
                        verb.word() + " SCHEMA " + review.at(i).value() + ", which holds Kerf's own tables,");
            }
        }
        return true;
    }

    /** Base and range types name functions, and a built-in type is not the database's own. */
    private boolean allowsType(Token object, int after) throws SQLException {
        String type = review.at(after - 1).value();
        String newName = review.at(after).is("RENAME") ? review.at(after + 2).value() : type;
        boolean builtIn = after - name > 1
                ? review.at(after - 3).value().equals(PostgresNames.CATALOG)
                : !verb.is("CREATE") && review.servers.names().isBuiltInType(type);
        // A check of a setting's name relies on what these casts do.
        if (builtIn || PostgresNames.TEXT_TYPES.contains(newName)) {
            return false;
        }
        if (object.is("DOMAIN") || verb.is("DROP")) {
            return true;
        }
        return verb.is("CREATE")
                ? review.at(after).is("AS") && review.at(after + 1).is("ENUM", "(")
                : !(review.at(after).is("SET") && review.at(after + 1).is("("));
    }
}
