package io.kerf.api.observe;

import org.jspecify.annotations.Nullable;

/**
 * Whether a data source has just answered.
 *
 * @param nanos how long the answer or the failure took
 * @param problem null if it has answered; it holds no password
 */
public record SourceHealth(
        String source, long nanos, @Nullable String problem) {
    /** Whether it has answered. */
    public boolean isUp() {
        return problem == null;
    }
}
