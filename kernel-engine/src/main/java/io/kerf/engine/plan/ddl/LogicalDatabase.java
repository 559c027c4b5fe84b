package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;

/** Statements on a database. The configuration says which make up the logical one, so none is created or dropped. */
final class LogicalDatabase {

    private LogicalDatabase() {}

    static boolean covers(Ddl.Other statement, Dialect dialect) {
        return statement.kind().equals("DATABASE") || (statement.kind().equals("SCHEMA") && dialect == Dialect.MYSQL);
    }

    static void plan(Change change, Ddl.Other statement) throws SQLException {
        Code code = change.code(statement.span());
        Identifier name = code.at(code.after(statement.kind())).name();
        boolean logical = name != null && change.placer().isLogicalDatabase(name);
        if (name != null && logical && statement.verb().equals("CREATE") && !code.has("OR", "REPLACE")) {
            if (!code.has("IF", "NOT", "EXISTS")) {
                boolean mysql = change.dialect() == Dialect.MYSQL;
                throw new SQLException(
                        "Database " + name.name() + " already exists", mysql ? "HY000" : "42P04", mysql ? 1007 : 0);
            }
        } else if (name != null
                && logical
                && statement.verb().matches("ALTER|COMMENT")
                && !code.has("RENAME")
                && !code.has("UPGRADE")) {
            for (String source : change.catalog().sources()) {
                String actual = change.catalog().withConnection(source, Privileges::database);
                change.send(
                        source, change.template(name.span(), change.dialect().quote(actual)), change.firstNodes());
            }
        } else {
            throw KerfException.refused(
                    statement.verb() + " " + statement.kind(),
                    "the configuration says which databases make up the logical one, "
                            + change.placer().databaseName() + ". Run it directly on each server");
        }
    }
}
