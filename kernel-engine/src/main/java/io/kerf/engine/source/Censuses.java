package io.kerf.engine.source;

import io.kerf.engine.source.driver.Guarded;
import java.sql.SQLException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** What is known of one source's stored code, from its catalog. */
final class Censuses {
    final Census<Inventory> inventory = new Census<>(Inventory::read);
    final Census<StoredCode> code = new Census<>(StoredCode::new);
    final Census<Setters> setters = new Census<>(Setters::new);
    final Census<Boolean> codeCountsRows;

    /** Made when it is first needed, to spare start-up its classes. Two threads may each make one. */
    private volatile @Nullable Census<SequenceCode> sequenceCode;

    private volatile @Nullable Boolean viewsRejectHints;

    Censuses(LeasePool pool) {
        codeCountsRows = new Census<>(link -> StoredCode.countsRows(pool::withSideConnection));
    }

    /** Null if it is time to read them. While they have no code, the pool is marked as plain. */
    @Nullable
    Setters freshSetters(LeasePool pool, Sources sources) {
        int schemaChanges = sources.schemaChanges();
        Census.Reading<Setters> reading = setters.ifFresh(schemaChanges);
        if (reading != null && reading.value().isEmpty() && pool.plainAt != schemaChanges) {
            pool.plainAt = schemaChanges;
            Future<?> unused = sources.threads().after(reading.freshMillis(), () -> pool.plainAt = -1);
        }
        return reading == null ? null : reading.value();
    }

    /** MariaDB's do. MySQL is asked, once: its information_schema consists of views. */
    boolean viewsRejectHints(Link link) throws SQLException {
        Boolean known = viewsRejectHints;
        if (known == null) {
            known = link.syntax().mariaDb() || Guarded.isRejectedOn(link.connection(), "information_schema.schemata");
            viewsRejectHints = known;
        }
        return known;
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
