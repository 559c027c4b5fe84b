package io.kerf.engine.session;

import io.kerf.engine.access.Check;
import io.kerf.engine.access.Gate;
import io.kerf.engine.access.Rights;
import io.kerf.engine.access.Verdict;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Viewer;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Takes the statements of one client of a proxy through the gate. What Kerf itself sends on their behalf is not judged. */
final class Admission {
    private final Rights rights;
    private final Viewer client;

    Admission(Caller caller) {
        rights = caller.rights();
        client = new Viewer(caller.user(), caller.host(), rights.admin(), rights.databases());
    }

    Viewer viewer() {
        return client;
    }

    /** The text to plan. The call is null if it is only described. */
    Lexed admit(Gate gate, Lexed text, @Nullable Call call) throws SQLException {
        return gate.judge(text, rights).admit(text, values(call), client);
    }

    /** The same for a text that was prepared, which keeps its verdict. */
    Lexed admit(Gate gate, Prepared prepared, @Nullable Call call) throws SQLException {
        Verdict verdict = prepared.verdict(rights.admin());
        if (verdict == null || !gate.upholds(verdict)) {
            verdict = gate.judge(prepared.text(), rights);
            prepared.verdict(rights.admin(), verdict);
        }
        return verdict.admit(prepared.text(), values(call), client);
    }

    private static Check.@Nullable Values values(@Nullable Call call) {
        return call == null ? null : call::parameter;
    }
}
