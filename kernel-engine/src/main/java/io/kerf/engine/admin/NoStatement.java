package io.kerf.engine.admin;

import io.kerf.api.run.Execution;
import io.kerf.api.run.HintSet;
import io.kerf.api.run.Operand;
import org.jspecify.annotations.Nullable;

/** The run in which a stored key is placed: it has no values, no client and no hints. */
public final class NoStatement implements Execution {
    @Override
    public @Nullable Object parameter(int index) {
        return null;
    }

    @Override
    public Object literal(int slot) {
        return Operand.UNKNOWN;
    }

    @Override
    public boolean inTransaction() {
        return false;
    }

    @Override
    public HintSet hints() {
        return HintSet.NONE;
    }
}
