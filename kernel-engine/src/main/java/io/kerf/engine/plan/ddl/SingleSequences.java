package io.kerf.engine.plan.ddl;

import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** PostgreSQL's sequences that serve a single table away from the default source. They lie with that table. */
final class SingleSequences {

    private static final String DEFINITION = """
            SELECT format('%I.%I', n.nspname, c.relname), format('AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s',
              s.seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN seqcycle THEN 'CYCLE' END),
              c.relowner::regrole
            FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE s.seqrelid = to_regclass(?) AND c.relacl IS NULL""";

    private SingleSequences() {}

    /** For ALTER SEQUENCE … OWNED BY, by which a dump says whose it is. False if it need not move. */
    static boolean follow(Change change, Ddl.Other statement) throws SQLException {
        Code code = change.code(statement.span());
        int owned = code.find(0, "OWNED", "BY");
        Name sequence = code.name(code.after("SEQUENCE"));
        Name column = owned < 0 ? null : code.name(owned + 2);
        if (!statement.verb().equals("ALTER") || sequence == null || column == null || column.qualifier() == null) {
            return false;
        }
        Scan table = change.lookUp(
                new Name(column.span(), column.parts().subList(0, column.parts().size() - 1)));
        if (change.isSpread(table) || table.schema().isEmpty()) {
            return false;
        }
        String home = Change.sourceOf(table);
        if (!move(change, change.text(sequence.span()), home)) {
            return false;
        }
        change.sendTo(List.of(home));
        return true;
    }

    /** Adds the units that bring a sequence to a source; false if it is there, or not on one source alone. */
    static boolean move(Change change, String sequence, String home) throws SQLException {
        List<String> holders = new ArrayList<>();
        List<String> found = List.of();
        for (String source : change.catalog().sources()) {
            for (List<String> row : change.rows(source, DEFINITION, sequence)) {
                holders.add(source);
                found = row;
            }
        }
        if (holders.size() != 1 || holders.contains(home)) {
            return false;
        }
        String name = found.get(0);
        List<String> state = change.rows(holders.get(0), "SELECT last_value, is_called::text FROM " + name)
                .get(0);
        // It fails if a table there draws from it.
        change.sendText(holders.get(0), "DROP SEQUENCE " + name);
        String body =
                "BEGIN CREATE SEQUENCE %1$s %2$s; PERFORM setval(%3$s, %4$s, %5$s); ALTER SEQUENCE %1$s OWNER TO %6$s; END"
                        .formatted(
                                name,
                                found.get(1),
                                change.syntax().literal(name),
                                state.get(0),
                                state.get(1),
                                found.get(2));
        change.sendText(home, "DO " + change.syntax().literal(body));
        return true;
    }
}
