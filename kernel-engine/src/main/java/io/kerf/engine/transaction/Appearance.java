package io.kerf.engine.transaction;

import io.kerf.api.error.KerfException;
import io.kerf.engine.source.Source;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Each branch has a start and an id of its own. The client gets to see one of each, as of one transaction. */
public final class Appearance {
    private final List<Branch> branches;
    private @Nullable TransactionClock clock;
    /** The source whose own id the client has seen. */
    private @Nullable Source identified;

    Appearance(List<Branch> branches) {
        this.branches = branches;
    }

    /** Its source is the first that joined, or if none has, the first that is offered here. */
    public TransactionClock clock(Source offered) {
        if (clock == null) {
            clock = new TransactionClock(
                    branches.isEmpty() ? offered : branches.get(0).source());
        }
        return clock;
    }

    /** Lets a statement read a source's id for the transaction, unless that would show that there are several. */
    public void showsId(Source source, boolean ifWritten) throws KerfException {
        Source other = identified;
        for (Branch branch : branches) {
            if (ifWritten && branch.writes && branch.source() != source) {
                other = branch.source();
            }
        }
        if (other != null && other != source) {
            throw KerfException.refused(
                    "the id of this transaction on " + source,
                    "it has another on " + other + ". Select the id once and pass it as a value,"
                            + " or name the data source in a hint");
        }
        identified = source;
    }
}
