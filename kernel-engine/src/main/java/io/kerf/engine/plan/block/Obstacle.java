package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.engine.routine.Calls;

/** What stored code has that Kerf cannot follow. It is found before any of the code runs. */
final class Obstacle extends Exception {
    private static final long serialVersionUID = 1;

    Obstacle(String construct) {
        super(construct);
    }

    /** The refusal of what shows only while the code runs. */
    static KerfException met(String what) {
        return KerfException.refused("this call of stored code", "it meets " + what);
    }

    KerfException refusal(Calls calls) {
        return calls.refused(calls.reason() + ": Kerf cannot, since the code has " + getMessage());
    }
}
