package io.kerf.engine.session;

import io.kerf.engine.access.Verdict;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.execute.watch.Tally;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.RenderedUnits;
import org.jspecify.annotations.Nullable;

/** The text of a prepared statement, shared by every connection that prepares it. */
public final class Prepared {

    /** The plan that the text had last, so that a run needs no look-up. */
    record Compiled(
            Lexed text,
            Plan plan,
            Yield yields,
            @Nullable RenderedUnits rendered,
            long generation,
            @Nullable String schema,
            @Nullable String path,
            Freshness freshness,
            @Nullable Tally tally,
            long hiddenWeight) {}

    private final Lexed text;
    private volatile @Nullable Compiled compiled;
    private volatile @Nullable Verdict forAll;
    private volatile @Nullable Verdict forAdmins;

    Prepared(Lexed text) {
        this.text = text;
    }

    public String sql() {
        return text.typed();
    }

    public int parameterCount() {
        return text.parameterCount();
    }

    @Nullable
    Verdict verdict(boolean admin) {
        return admin ? forAdmins : forAll;
    }

    void verdict(boolean admin, Verdict given) {
        if (admin) {
            forAdmins = given;
        } else {
            forAll = given;
        }
    }

    Lexed text() {
        return text;
    }

    @Nullable
    Compiled compiled() {
        return compiled;
    }

    void compiled(@Nullable Compiled current) {
        compiled = current;
    }
}
