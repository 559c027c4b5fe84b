package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.engine.routine.Calls;

/** What stored code has that Kerf cannot follow. It is found before any of the code runs. */
final class Obstacle extends Exception {
    private static final long serialVersionUID = 1;

    Obstacle(String construct) {
        super(construct);
    }

    KerfException refusal(Calls calls) {
        return calls.refused(calls.reason() + ": Kerf cannot, since the code has " + getMessage());
    }
}
