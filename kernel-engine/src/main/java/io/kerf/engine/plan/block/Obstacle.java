package io.kerf.engine.plan.block;

/** What stored code has that Kerf cannot follow. It is found before any of the code runs. */
final class Obstacle extends Exception {
    private static final long serialVersionUID = 1;

    Obstacle(String construct) {
        super(construct);
    }
}
