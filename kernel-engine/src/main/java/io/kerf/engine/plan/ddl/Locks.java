package io.kerf.engine.plan.ddl;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.TableLocks;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Claims;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** LOCK TABLES and UNLOCK TABLES, and PostgreSQL's LOCK. Every client takes the sources in one order. */
final class Locks {

    private static final Pattern WRITE = Pattern.compile("(?i)\\bWRITE\\b");

    private final Change change;
    private final Ddl.LockTables statement;
    private final List<Scan> tables = new ArrayList<>();
    private boolean spread;

    Locks(Change change, Ddl.LockTables statement) {
        this.change = change;
        this.statement = statement;
    }

    void plan() throws SQLException {
        for (Name name : statement.tables()) {
            Scan table = change.table(name, false, false);
            if (change.isSpread(table) && table.schema().isEmpty()) {
                throw Change.noSuchTable(table.table());
            }
            tables.add(table);
            spread |= change.isSpread(table) || change.isDivided(table);
        }
        boolean mysql = change.dialect() == Dialect.MYSQL;
        boolean byRows = mysql && spread && statement.writes();
        for (String source : change.catalog().sources()) {
            Set<String> items = new LinkedHashSet<>();
            for (Scan table : tables) {
                if (byRows && table.keyed() == null && change.isDivided(table)) {
                    throw KerfException.refused(
                            "LOCK TABLES ... WRITE with the view " + table.table(),
                            "it reads several shards. Name its tables");
                }
                List<String> names = change.actualNames(table);
                String given = mysql ? " " + change.text(statement.modes().get(table.index())) : "";
                String mode = byRows
                        ? (WRITE.matcher(given).find() ? " FOR UPDATE" : " LOCK IN SHARE MODE")
                        : mysql && spread ? " READ" : given;
                List<DataNode> nodes = table.placement().nodes();
                List<DataNode> existing =
                        nodes.size() > 1 && table.keyed() != null ? change.existingNodes(table) : nodes;
                for (int node = 0; node < names.size(); node++) {
                    if (nodes.get(node).source().equals(source)
                            && (existing.isEmpty() || existing.contains(nodes.get(node)))) {
                        items.add(names.get(node) + mode);
                    }
                }
            }
            if (byRows) {
                for (String item : items) {
                    change.sendText(source, "SELECT COUNT(*) FROM " + item);
                }
            } else if (!items.isEmpty()) {
                String list = String.join(", ", items);
                change.sendText(
                        source,
                        mysql
                                ? "LOCK TABLES " + list
                                : "LOCK TABLE " + list + " "
                                        + change.text(statement.modes().get(0)));
            }
        }
    }

    /** A dump is told by the two settings that it starts with. */
    private void requireDump(String source) throws SQLException {
        String query =
                "SELECT 1 FROM DUAL WHERE NOT @@foreign_key_checks AND INSTR(@@sql_mode, 'NO_AUTO_VALUE_ON_ZERO')";
        if (change.rows(source, query).isEmpty()) {
            throw KerfException.refused(
                    "LOCK TABLES ... WRITE with a sharded or broadcast table under auto-commit",
                    "Kerf can hold that lock only within one transaction. Send SET autocommit = 0 first, and COMMIT just"
                            + " before UNLOCK TABLES. To load a dump, keep the SET statements at its start");
        }
    }

    /** The locks on rows and gaps keep out the writers, but on an empty table not another such lock. */
    private void takeRows(Sources sources, Call call) throws SQLException {
        Map<String, Claims> claims = new TreeMap<>();
        for (Scan table : tables) {
            if (WRITE.matcher(change.text(statement.modes().get(table.index()))).find()) {
                claims.put(table.table().toLowerCase(Locale.ROOT), Claims.beside(table, sources));
            }
        }

        for (Map.Entry<String, Claims> table : claims.entrySet()) {
            table.getValue().take(List.of(List.of("table", table.getKey())), call);
        }
        for (Unit unit : change.units()) {
            call.reading(() -> call.executor().one(unit, Effect.LOCK, call)).close();
        }
    }

    Outcome run(Sources sources, Call call) throws SQLException {
        plan();
        TableLocks locks = call.executor().tableLocks();
        if (change.dialect() != Dialect.MYSQL) {
            for (Unit unit : change.units()) {
                call.executor().one(unit, Effect.LOCK, call).close();
            }
        } else if (statement.tables().isEmpty()) {
            locks.unlock(call);
        } else if (!spread) {
            locks.lock(change.units(), call);
        } else if (statement.writes()) {
            if (call.executor().autoCommit()) {
                requireDump(Change.sourceOf(tables.get(0)));
            }
            locks.lockRows(through -> takeRows(sources, through), call);
        } else {
            locks.lockForReading(change.units(), call);
        }
        return new Outcome.Count(0);
    }
}
