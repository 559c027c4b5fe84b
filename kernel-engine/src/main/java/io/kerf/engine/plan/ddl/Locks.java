package io.kerf.engine.plan.ddl;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.execute.TableLocks;
import io.kerf.engine.execute.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** LOCK TABLES and UNLOCK TABLES, and PostgreSQL's LOCK. Every client takes the sources in one order. */
final class Locks {

    private final Change change;
    private final Ddl.LockTables statement;
    private boolean spread;

    Locks(Change change, Ddl.LockTables statement) {
        this.change = change;
        this.statement = statement;
    }

    void plan() throws SQLException {
        List<Scan> tables = new ArrayList<>();
        for (Name name : statement.tables()) {
            Scan table = change.table(name, false, false);
            if (change.isSpread(table) && table.schema().isEmpty()) {
                throw Change.noSuchTable(table.table());
            }
            tables.add(table);
            spread |= change.isSpread(table) || change.isDivided(table);
        }
        boolean mysql = change.dialect() == Dialect.MYSQL;
        if (mysql && spread && statement.writes()) {
            requireDump(Change.sourceOf(tables.get(0)));
            return;
        }
        for (String source : change.catalog().sources()) {
            Set<String> items = new LinkedHashSet<>();
            for (Scan table : tables) {
                List<String> names = change.actualNames(table);
                String mode = !mysql
                        ? ""
                        : spread ? " READ" : " " + change.text(statement.modes().get(table.index()));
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
            if (!items.isEmpty()) {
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

    /** A dump locks only to load faster. It is told by the two settings that it starts with. */
    private void requireDump(String source) throws SQLException {
        String query =
                "SELECT 1 FROM DUAL WHERE NOT @@foreign_key_checks AND INSTR(@@sql_mode, 'NO_AUTO_VALUE_ON_ZERO')";
        if (change.rows(source, query).isEmpty()) {
            throw KerfException.refused(
                    "LOCK TABLES ... WRITE with a sharded or broadcast table",
                    "a connection with table locks cannot commit atomically with others. Use a transaction with SELECT"
                            + " ... FOR UPDATE, or GET_LOCK. To load a dump, keep the SET statements at its start");
        }
    }

    Outcome run(Call call) throws SQLException {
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
            locks.load(call);
        } else {
            locks.lockForReading(change.units(), call);
        }
        return new Outcome.Count(0);
    }
}
