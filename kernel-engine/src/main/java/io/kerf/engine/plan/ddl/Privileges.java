package io.kerf.engine.plan.ddl;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.words.Code;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Users, roles, GRANT and REVOKE. What belongs to a server runs once on each, and what belongs to an object wherever that is. */
final class Privileges {
    private static final Set<String> ACCOUNTS = Set.of("USER", "ROLE", "GROUP");
    private static final Set<String> OF_SERVER = Set.of("TABLESPACE", "PARAMETER");
    private static final Set<String> EVERYWHERE = Set.of("SCHEMA", "ALL", "TYPE", "DOMAIN", "LANGUAGE", "FOREIGN");
    private static final Set<String> ROUTINES = Set.of("FUNCTION", "PROCEDURE", "ROUTINE");

    private final Change change;
    private final Ddl.Other statement;
    private final List<Identifier> words;

    Privileges(Change change, Ddl.Other statement) {
        this.change = change;
        this.statement = statement;
        this.words = statement.words();
    }

    static boolean covers(Ddl.Other statement) {
        return Set.of("GRANT", "REVOKE", "FLUSH").contains(statement.verb())
                || ACCOUNTS.contains(statement.kind())
                || statement.kind().equals("OWNED")
                || statement.kind().equals("LARGE");
    }

    private int indexOf(int from, String... keywords) {
        return IntStream.range(from, words.size())
                .filter(i -> List.of(keywords).contains(Code.keyword(words.get(i))))
                .findFirst()
                .orElse(-1);
    }

    /** @param home where large objects are */
    void plan(String home) throws SQLException {
        boolean grants = statement.verb().equals("GRANT") || statement.verb().equals("REVOKE");
        int on = grants && !statement.kind().equals("PROXY") ? indexOf(1, "ON") : -1;
        if (statement.kind().equals("LARGE")
                || (on >= 0 && indexOf(on, "LARGE") == on + 1 && indexOf(on, "OBJECT") == on + 2)) {
            change.sendTo(List.of(home));
        } else if (on >= 0) {
            onObjects(on);
        } else if (statement.kind().equals("OWNED") || indexOf(2, "MAPPING") == 2) {
            change.sendTo(change.catalog().sources());
        } else {
            change.sendTo(Instances.oneSourceEach(change.catalog()));
        }
    }

    private void onObjects(int on) throws SQLException {
        int end = indexOf(on + 1, statement.verb().equals("GRANT") ? "TO" : "FROM");
        if (end < 0) {
            throw new KerfException(ErrorCode.CANNOT_PARSE, "This " + statement.verb() + " names no user");
        }
        Span objects =
                new Span(words.get(on).span().end(), words.get(end).span().start());
        List<Identifier> named = words.subList(on + 1, end);
        String kind = named.size() > 1 && !joined(named.get(0), named.get(1)) ? Code.keyword(named.get(0)) : "";
        boolean wholeDatabase = change.dialect() == Dialect.MYSQL
                ? change.text(objects).strip().endsWith("*")
                : kind.equals("DATABASE");
        if (wholeDatabase) {
            onDatabase(objects, named, kind);
        } else if (OF_SERVER.contains(kind)) {
            change.sendTo(Instances.oneSourceEach(change.catalog()));
        } else if (EVERYWHERE.contains(kind)) {
            change.sendTo(change.catalog().sources());
        } else if (ROUTINES.contains(kind)) {
            onRoutine(named.subList(1, named.size()));
        } else {
            onTables(kind.equals("TABLE") || kind.equals("SEQUENCE") ? named.subList(1, named.size()) : named);
        }
    }

    /** Whether a dot or a comma lies between two words, so that the first is a name. */
    private boolean joined(Identifier one, Identifier next) {
        return !change.between(one.span(), next.span()).isBlank();
    }

    private void onDatabase(Span objects, List<Identifier> named, String kind) throws SQLException {
        boolean mysql = change.dialect() == Dialect.MYSQL;
        if (mysql && change.text(objects).strip().equals("*")) {
            change.sendTo(change.catalog().sources());
        } else if (named.stream().noneMatch(change.placer()::isLogicalDatabase)) {
            change.sendTo(Instances.oneSourceEach(change.catalog()));
        } else if (named.size() > (kind.isEmpty() ? 1 : 2)) {
            throw KerfException.refused("this list of databases", "give the logical one a statement of its own");
        } else {
            for (String source : change.catalog().sources()) {
                String actual = change.catalog().withConnection(source, Privileges::database);
                // In a database's name MySQL takes these for wildcards, which would grant more than was asked for.
                String name = change.dialect()
                        .quote(mysql ? actual.replace("_", "\\_").replace("%", "\\%") : actual);
                change.send(source, change.template(named.get(named.size() - 1).span(), name), change.firstNodes());
            }
        }
    }

    /** Connector/J can be set to call a database a schema. */
    static String database(Connection connection) throws SQLException {
        String catalog = connection.getCatalog();
        return catalog == null || catalog.equals("def") ? connection.getSchema() : catalog;
    }

    private void onRoutine(List<Identifier> named) throws SQLException {
        Name name = names(named).get(0);
        Identifier database = change.dialect() == Dialect.MYSQL ? name.qualifier() : null;
        if (database != null && !change.placer().isLogicalDatabase(database)) {
            change.sendTo(Instances.oneSourceEach(change.catalog()));
            return;
        }
        List<String> holders = SchemaObjects.holders(change, "ROUTINE", name);
        Span replaced = database == null ? name.last().span() : name.span();
        RoutineNames types = new RoutineNames(change, change.code(statement.span()));
        for (String source : holders.isEmpty() ? change.catalog().sources() : holders) {
            if (!types.isEmpty()) {
                types.send(source);
                continue;
            }
            change.send(
                    source, change.template(replaced, change.text(name.last().span())), change.firstNodes());
        }
    }

    private List<Name> names(List<Identifier> named) throws KerfException {
        List<Name> names = new ArrayList<>();
        int start = 0;
        for (int i = 1; i <= named.size(); i++) {
            if (i == named.size()
                    || !change.between(named.get(i - 1).span(), named.get(i).span())
                            .strip()
                            .equals(".")) {
                Span span = new Span(
                        named.get(start).span().start(), named.get(i - 1).span().end());
                names.add(new Name(span, named.subList(start, i)));
                start = i;
            }
        }
        if (names.isEmpty()) {
            throw new KerfException(ErrorCode.CANNOT_PARSE, "This " + statement.verb() + " names nothing after ON");
        }
        return names;
    }

    private void onTables(List<Identifier> named) throws SQLException {
        List<Name> names = names(named);
        Span list = new Span(
                names.get(0).span().start(), names.get(names.size() - 1).span().end());
        for (int i = 1; i < names.size(); i++) {
            if (!change.between(names.get(i - 1).span(), names.get(i).span())
                    .strip()
                    .equals(",")) {
                throw KerfException.refused(
                        statement.verb() + " ON " + change.text(list),
                        "Kerf cannot tell which data sources it is meant for");
            }
        }
        List<Scan> tables = new ArrayList<>();
        for (Name name : names) {
            tables.add(change.table(name, false, false));
        }
        for (Scan table : tables) {
            List<String> actual = change.actualNames(table);
            for (int node = 0; node < actual.size(); node++) {
                change.send(
                        table.placement().nodes().get(node).source(),
                        change.template(list, actual.get(node)),
                        change.firstNodes());
            }
        }
    }
}
