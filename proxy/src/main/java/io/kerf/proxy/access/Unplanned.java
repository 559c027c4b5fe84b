package io.kerf.proxy.access;

import io.kerf.api.error.KerfException;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.session.Session;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;

/** A statement that Kerf has not run, as sources can check it. */
public final class Unplanned {
    private Unplanned() {}

    /** Throws if the client may not send it. */
    public static List<Unit> standIns(Session session, String sql, Syntax syntax) throws SQLException {
        session.requireAllowed(Lexed.of(sql, syntax, true));
        Prepared prepared = session.prepare(sql);
        try {
            return session.standIns(prepared);
        } catch (KerfException noPlan) {
            return session.plainStandIns(prepared);
        }
    }
}
