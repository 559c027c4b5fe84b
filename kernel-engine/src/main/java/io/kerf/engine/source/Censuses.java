package io.kerf.engine.source;

import org.jspecify.annotations.Nullable;

/** What is known of one source's stored code, from its catalog. */
final class Censuses {
    final Census<PlainReads> plainReads = new Census<>(PlainReads::new);
    final Census<StoredCode> code = new Census<>(StoredCode::new);
    final Census<Setters> setters = new Census<>(Setters::new);
    final Census<Boolean> codeCountsRows;

    /** Made when it is first needed, to spare start-up its classes. Two threads may each make one. */
    private volatile @Nullable Census<SequenceCode> sequenceCode;

    Censuses(LeasePool pool) {
        codeCountsRows = new Census<>(link -> StoredCode.countsRows(pool::withSideConnection));
    }

    Census<SequenceCode> sequenceCode() {
        Census<SequenceCode> known = sequenceCode;
        if (known == null) {
            known = new Census<>(SequenceCode::new);
            sequenceCode = known;
        }
        return known;
    }
}
