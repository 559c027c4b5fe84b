package io.kerf.engine.plan.block;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The cursors that one run of PL/pgSQL keeps to itself. Each has all the rows of the moment when it was opened; one that locks checks them as it goes. */
final class Portals {
    static final class Portal {
        private final Selected result;
        private final boolean scrolls;

        /** The current row, from 1; or the place before or after all of them. */
        private int position;

        private boolean open = true;

        private final @Nullable LockingQuery locking;
        /** Its {@link LockingQuery#rows} as they were at OPEN. */
        private final String sql;
        /** The row that it has locked last. */
        private @Nullable List<Value> current;

        private Portal(Selected result, Block.Open step, String sql) {
            this.result = result;
            this.scrolls = step.scrolling().equals("SCROLL");
            this.locking = step.locking();
            this.sql = sql;
        }
    }

    private final Map<Variable, Portal> all = new HashMap<>();

    void requireClosed(Variable cursor) throws SQLException {
        Portal portal = all.get(cursor);
        if (portal != null && portal.open) {
            throw new SQLException("cursor \"" + cursor.name() + "\" already in use", "42P03");
        }
    }

    void open(Block.Open step, Walk walk) throws SQLException {
        LockingQuery locking = step.locking();
        all.put(
                step.cursor(),
                new Portal(walk.select(step.query()), step, locking == null ? "" : walk.sql(locking.rows())));
    }

    void close(Variable cursor) throws SQLException {
        opened(cursor).open = false;
    }

    /** Makes a refcursor NULL. */
    void forget(Variable cursor) {
        all.remove(cursor);
    }

    List<Portal> known() {
        return List.copyOf(all.values());
    }

    /** A rollback closes those that are newer than its savepoint. */
    void closeAllBut(List<Portal> kept) {
        all.values().forEach(portal -> portal.open &= kept.contains(portal));
    }

    /** On the server a cursor outlives its routine, and one with a name can be reached by that. */
    void requireNoneLeft() throws SQLException {
        for (Map.Entry<Variable, Portal> each : all.entrySet()) {
            if (each.getValue().open && !each.getKey().type().equals(PostgresCursors.UNBOUND)) {
                throw Obstacle.met("a cursor that stays open after its routine. CLOSE "
                        + each.getKey().name());
            }
        }
    }

    static long offset(Block.Fetch step, Walk walk) throws SQLException {
        String offset = step.offset() == null
                ? "" + step.sign()
                : walk.variables.get(step.offset()).text();
        if (offset == null) {
            throw new SQLException("relative or absolute cursor position is null", "22004");
        }
        return Long.parseLong(offset);
    }

    /** Tells whether it has come to a row. */
    boolean fetch(Block.Fetch step, Walk walk) throws SQLException {
        Variables variables = walk.variables;
        Portal portal = opened(step.cursor());
        int end = portal.result.rows().size() + 1;
        long by = offset(step, walk);
        long to = by + (!step.absolute() ? portal.position : by < 0 ? end : 0);
        if (!portal.scrolls && (by <= 0 || to <= portal.position)) {
            throw Obstacle.met("a cursor without SCROLL that does not move forward, which only some plans allow");
        }
        LockingQuery locking = portal.locking;
        if (locking != null) {
            if (by != 1 || step.absolute()) {
                throw Obstacle.met("a cursor that locks, and moves by more than to its next row");
            }
            List<Value> row = null;
            while (row == null && portal.position < end - 1) {
                row = locking.lock(portal.result.rows().get(portal.position++), portal.sql, walk);
            }
            portal.current = row;
            variables.assign(
                    step.targets(),
                    new Selected(
                            locking.shown(portal.result.names()),
                            locking.shown(portal.result.nulls()),
                            row == null ? List.of() : List.of(locking.shown(row))),
                    0);
            return row != null;
        }
        portal.position = (int) Math.max(0, Math.min(to, end));
        variables.assign(step.targets(), portal.result, portal.position == 0 ? end : portal.position - 1);
        return portal.position > 0 && portal.position < end;
    }

    void current(Block.Current step, Walk walk) throws SQLException {
        Portal portal = opened(step.cursor());
        LockingQuery locking = portal.locking;
        List<Value> row = portal.current;
        if (locking == null) {
            throw Obstacle.met("WHERE CURRENT OF a cursor that does not lock, which only some plans allow");
        }
        if (!locking.table().equals(step.table()) || row == null) {
            throw new SQLException(
                    "cursor \"" + step.cursor().name() + "\" "
                            + (locking.table().equals(step.table())
                                    ? "is not positioned on a row"
                                    : "does not have a FOR UPDATE/SHARE reference to table \"" + step.table() + "\""),
                    "24000");
        }
        // The server would follow it to its new key, and know it from a new row with the old one.
        if (!locking.isUnchanged(row, walk)) {
            throw Obstacle.met("WHERE CURRENT OF a row that has been written since its FETCH. Use the row's key");
        }
        List<Value> key = locking.hidden(row);
        walk.variables.assign(List.of(step.key()), new Selected(locking.key(), key, List.of(key)), 0);
    }

    private Portal opened(Variable cursor) throws SQLException {
        Portal portal = all.get(cursor);
        if (portal == null && cursor.type().equals(PostgresCursors.UNBOUND)) {
            throw new SQLException("cursor variable \"" + cursor.name() + "\" is null", "22004");
        }
        if (portal == null || !portal.open) {
            throw new SQLException("cursor \"" + cursor.name() + "\" does not exist", "34000");
        }
        return portal;
    }
}
