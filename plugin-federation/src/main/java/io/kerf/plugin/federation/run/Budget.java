package io.kerf.plugin.federation.run;

import io.kerf.api.error.KerfException;

/** Counts what one run has gathered. */
final class Budget implements AutoCloseable {
    /** What a value counts beyond its characters. */
    static final int VALUE_BYTES = 16;

    private static final int CHUNK = 1 << 16;

    private final Resources resources;
    private long rows;
    private long bytes;
    private long reserved;

    Budget(Resources resources) {
        this.resources = resources;
    }

    long bytesLeft() {
        return resources.maxBytes - bytes;
    }

    /** How many rows of this width are enough to pass a cap. */
    long rowsToPass(int columns) {
        return Math.min(resources.maxRows - rows, bytesLeft() / ((long) VALUE_BYTES * columns)) + 1;
    }

    void add(long rowBytes, String tables) throws KerfException {
        rows++;
        bytes += rowBytes;
        if (rows > resources.maxRows) {
            throw tooLarge(tables, resources.maxRows + " rows", "maxGatheredRows");
        }
        if (bytes > resources.maxBytes) {
            throw tooLarge(tables, resources.maxBytes + " bytes", "maxGatheredBytes");
        }
        if (bytes > reserved) {
            long more = Math.min(bytes + CHUNK, resources.maxBytes) - reserved;
            reserved += more;
            if (resources.heldBytes.addAndGet(more) > resources.maxSharedBytes) {
                throw KerfException.refused(
                        "to gather more of " + tables,
                        "the federated queries that are running hold " + resources.maxSharedBytes
                                + " bytes. Try again, or give Kerf a larger heap");
            }
        }
    }

    /** Takes back rows that are no longer held. */
    void release(long someRows, long theirBytes) {
        rows -= someRows;
        bytes -= theirBytes;
    }

    private static KerfException tooLarge(String tables, String cap, String setting) {
        return KerfException.refused(
                "to gather more of " + tables,
                "the query needs more than " + cap + " from the shards. Narrow it, or raise sqlFederation." + setting);
    }

    @Override
    public void close() {
        resources.heldBytes.addAndGet(-reserved);
        reserved = 0;
    }
}
