package io.kerf.engine.plan;

/** A plan that learns what it does only as it runs, and may have done a part of that when it fails. */
public interface OpaquePlan extends Plan {
    @Override
    default Preview preview(Run run) {
        return Preview.NOTHING;
    }

    @Override
    default boolean repeatable() {
        return false;
    }
}
