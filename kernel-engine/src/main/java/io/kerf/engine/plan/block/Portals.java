package io.kerf.engine.plan.block;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The cursors of one run of PL/pgSQL. Each has all the rows of the moment when it was opened. */
final class Portals {
    static final class Portal {
        private final Selected result;
        private final boolean scrolls;

        /** The current row, from 1; or the place before or after all of them. */
        private int position;

        private boolean open = true;

        private Portal(Selected result, boolean scrolls) {
            this.result = result;
            this.scrolls = scrolls;
        }
    }

    private final Map<Variable, Portal> all = new HashMap<>();

    void requireClosed(Variable cursor) throws SQLException {
        Portal portal = all.get(cursor);
        if (portal != null && portal.open) {
            throw new SQLException("cursor \"" + cursor.name() + "\" already in use", "42P03");
        }
    }

    void open(Block.Open step, Selected result) {
        all.put(step.cursor(), new Portal(result, step.scrolls()));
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

    /** Tells whether it has come to a row. */
    boolean fetch(Block.Fetch step, Variables variables) throws SQLException {
        Portal portal = opened(step.cursor());
        String offset = step.offset() == null
                ? "" + step.sign()
                : variables.get(step.offset()).text();
        if (offset == null) {
            throw new SQLException("relative or absolute cursor position is null", "22004");
        }
        int end = portal.result.rows().size() + 1;
        long by = Long.parseLong(offset);
        long to = by + (!step.absolute() ? portal.position : by < 0 ? end : 0);
        if (!portal.scrolls && (by <= 0 || to <= portal.position)) {
            throw Obstacle.met("a cursor without SCROLL that does not move forward, which only some plans allow");
        }
        portal.position = (int) Math.max(0, Math.min(to, end));
        variables.assign(step.targets(), portal.result, portal.position == 0 ? end : portal.position - 1);
        return portal.position > 0 && portal.position < end;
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
