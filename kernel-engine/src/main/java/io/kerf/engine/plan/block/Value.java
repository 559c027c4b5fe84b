package io.kerf.engine.plan.block;

import org.jspecify.annotations.Nullable;

/** A value as its server writes it, and the type that a cast needs to read it back. */
record Value(@Nullable String text, String type) {}
