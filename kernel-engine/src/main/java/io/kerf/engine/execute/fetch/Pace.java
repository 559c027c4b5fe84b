package io.kerf.engine.execute.fetch;

/**
 * Whether a plan's queries end so quickly that handing them to other threads would cost about as much as running them.
 * All of a plan's threads share it, and a lost update costs a run on the less suitable threads.
 */
public final class Pace {
    /** Less than a round trip to another machine takes. */
    private static final long QUICK_NANOS = 100_000;

    /** What the caller may fall behind before it gets help. */
    private static final long SLACK_NANOS = 200_000;

    private static final int FIRST_PROOF = 8;
    private static final int LONGEST_PROOF = 100_000;

    /** How many more runs must be quick before the caller runs one alone. */
    private int proof = FIRST_PROOF;

    public boolean isQuick() {
        return proof <= 0;
    }

    /** Of a run on several threads, by its quickest unit: the others may have waited for a core. */
    public void ranTogether(long quickestNanos) {
        proof = quickestNanos < QUICK_NANOS ? proof - 1 : Math.max(proof, FIRST_PROOF);
    }

    /**
     * Whether the caller may go on alone. If not, the proof grows with the time lost, so that a plan whose runs differ
     * widely loses little on average.
     */
    public boolean keepsUp(int units, long nanos) {
        long lost = nanos - units * QUICK_NANOS;
        if (lost <= SLACK_NANOS) {
            return true;
        }
        proof = (int) Math.min(LONGEST_PROOF, lost / SLACK_NANOS);
        return false;
    }
}
