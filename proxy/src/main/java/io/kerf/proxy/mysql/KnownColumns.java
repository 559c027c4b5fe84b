package io.kerf.proxy.mysql;

import java.util.Arrays;

/** The columns that a client has from a prepared statement's last result. MariaDB's clients need not be sent them again. */
final class KnownColumns {
    private static final ColumnCache.Defined[] NONE = {};

    /** Whether they are for {@link QueryColumns} to correct. */
    final boolean corrected;

    private ColumnCache.Defined[] columns = NONE;

    KnownColumns(boolean corrected) {
        this.corrected = corrected;
    }

    /** Forgets them until {@link #keep}, since a client may drop them after an error. */
    boolean take(ColumnCache.Defined[] next) {
        ColumnCache.Defined[] last = columns;
        columns = NONE;
        for (int i = 0; i < next.length; i++) {
            if (last.length != next.length || !Arrays.equals(last[i].packet(), next[i].packet())) {
                return false;
            }
        }
        return true;
    }

    void keep(ColumnCache.Defined[] sent) {
        columns = sent;
    }
}
