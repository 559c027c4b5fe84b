package io.kerf.engine.access;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Viewer;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** That the statements of one shape may run, for administrators or for all. A statement that may not has none. */
public final class Verdict {
    final Object epoch;
    private final boolean admin;

    /** The text that was judged. */
    private final Lexed typed;

    /** What runs in its place, if anything. */
    private final @Nullable Lexed edited;

    private final boolean personal;
    final boolean privileged;
    private final List<Check> checks;
    private final @Nullable String role;

    /** For what passes as it is, unseen. */
    Verdict(Object epoch, boolean admin, Lexed typed, boolean privileged) {
        this(epoch, admin, typed, null, false, privileged, List.of(), null);
    }

    Verdict(
            Object epoch,
            boolean admin,
            Lexed typed,
            @Nullable Lexed edited,
            boolean personal,
            boolean privileged,
            List<Check> checks,
            @Nullable String role) {
        this.epoch = epoch;
        this.admin = admin;
        this.typed = typed;
        this.edited = edited;
        this.personal = personal;
        this.privileged = privileged;
        this.checks = List.copyOf(checks);
        this.role = role;
    }

    /** Whether it holds for another text of its shape. */
    boolean covers(Lexed text) {
        return edited == null || typed.typed().equals(text.typed());
    }

    Lexed edited(Lexed text) {
        return edited == null ? text : edited;
    }

    void require(Lexed text, Check.@Nullable Values parameters) throws SQLException {
        for (int i = 0; i < checks.size(); i++) {
            checks.get(i).require(edited(text), parameters);
        }
        if (role != null && !admin) {
            throw Denial.OPERATION.needsAdmin(Dialect.POSTGRESQL, "SET ROLE");
        }
    }

    /**
     * The text to plan, which is nearly always the one given.
     *
     * @param parameters null if the statement is only described
     */
    public Lexed admit(Lexed text, Check.@Nullable Values parameters, Viewer client) throws SQLException {
        // Migration tools go back to the role that current_user has told them.
        if (client.user().equals(role)) {
            return text.rewritten("RESET ROLE");
        }
        require(text, parameters);
        return personal ? edited(text).seenBy(client) : edited(text);
    }
}
