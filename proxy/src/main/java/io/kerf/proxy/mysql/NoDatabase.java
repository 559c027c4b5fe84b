package io.kerf.proxy.mysql;

import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Until a client has chosen a database, a statement must name the one that its tables are in. */
final class NoDatabase {
    static final Set<String> BEFORE_DATABASE = Set.of("FROM", "IN", "DATABASE", "SCHEMA", "EXISTS");
    private static final Set<String> SHOWS_TABLES =
            Set.of("TABLES", "TABLE", "COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS", "TRIGGERS", "EVENTS", "VIEW");

    private static final Set<String> DEFINING = Set.of("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "LOCK", "LOAD");

    private NoDatabase() {}

    /** Moves the client's session to the database that the statement names, and fails if it needs one and names none. */
    static void admit(String sql, Verb verb, boolean prepared, Client client) throws SQLException {
        if (verb == Verb.TRANSACTION) {
            client.aboutToControl(sql);
        }
        boolean qualified = false;
        boolean showsTables = false;
        String named = null;
        String previous = "";
        for (Scanner token = new Scanner(sql, client.syntax()); !token.atEnd(); ) {
            String name = token.name();
            String word = token.word();
            token.next();
            boolean isDatabase =
                    token.is(".") || (BEFORE_DATABASE.contains(previous) && (verb == Verb.SHOW || verb == Verb.OTHER));
            if (name != null && isDatabase) {
                boolean own = client.databases().stream().anyMatch(name::equalsIgnoreCase);
                named = named == null && own ? name : named;
                qualified |= own || token.is(".") || previous.equals("DATABASE") || previous.equals("SCHEMA");
            }
            showsTables |= verb == Verb.SHOW && SHOWS_TABLES.contains(word);
            previous = word;
        }
        Statement statement = Parser.parse(Lexed.of(sql, client.syntax(), prepared));
        Scanner start = new Scanner(sql, client.syntax());
        boolean defines = statement instanceof Ddl || DEFINING.contains(start.word());
        boolean ofAccounts = start.accept("GRANT") || start.accept("REVOKE");
        start.next();
        boolean needsOne = showsTables
                || verb == Verb.CALL
                || (defines && !ofAccounts && !start.is("USER") && !start.is("ROLE"))
                || ((verb == Verb.DESCRIBE || verb.changesRows()) && statement instanceof Statement.Unparsed);
        if ((needsOne && !qualified) || readsBareTable(statement)) {
            throw Client.noDatabase();
        }
        if (named != null) {
            client.moveTo(named);
        }
    }

    static boolean readsBareTable(Statement statement) {
        Set<String> noTables = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        noTables.add("DUAL");
        List<String> bare = new ArrayList<>();
        for (Node node : statement.descendants()) {
            if (node instanceof With.Cte cte) {
                noTables.add(cte.name().name());
            } else if (node instanceof From.Table table && table.name().parts().size() == 1) {
                bare.add(table.name().last().name());
            }
        }
        return !noTables.containsAll(bare);
    }
}
