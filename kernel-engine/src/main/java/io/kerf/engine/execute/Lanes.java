package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.engine.execute.fetch.Pace;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Stop;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The connections of one statement, each with the units that it runs in turn. Closing drops them. */
final class Lanes implements AutoCloseable {

    /** How the lanes depend on each other. */
    enum Policy {
        /** All at once. One failure cancels the rest. */
        TOGETHER,
        /**
         * As above, but after the first has finished. Statements that want the same rows on several sources, as all
         * writes to a broadcast table do, then queue on the first source instead of locking each other out.
         */
        FIRST_ALONE,
        /** All at once, and each to its end. */
        INDEPENDENT;

        static Policy of(Effect effect) {
            return effect == Effect.READ ? TOGETHER : FIRST_ALONE;
        }
    }

    /** What to do in each lane, on whichever thread. */
    interface Job {
        void run(Lease lease, int[] positions) throws SQLException;
    }

    private final class Lane implements Runnable {
        final Lease lease;
        final int[] positions;
        long nanos;
        volatile boolean ended;

        Lane(Lease lease, int[] positions) {
            this.lease = lease;
            this.positions = positions;
        }

        @Override
        public void run() {
            long start = System.nanoTime();
            try {
                if (guarded) {
                    client.guard(lease.source());
                }
                Objects.requireNonNull(job).run(lease, positions);
            } catch (SQLException e) {
                fail(Failures.isConnectionLoss(e) ? client.borrower.explain(e) : e);
            }
            nanos = System.nanoTime() - start;
            ended = true;
        }
    }

    private final Client client;
    private final boolean guarded;
    private final List<Lease> leases = new ArrayList<>();
    private final List<Lane> lanes = new ArrayList<>();
    private @Nullable Job job;
    private boolean cancelsOnFailure;
    private @Nullable SQLException failure;

    private Lanes(Client client, boolean guarded) {
        this.client = client;
        this.guarded = guarded;
    }

    /**
     * Waits for one connection on each source, in the order of the sources so that statements cannot deadlock each
     * other, and only then takes more where they are free.
     */
    static Lanes open(Client client, List<Unit> units, Effect effect, int perSource) throws SQLException {
        client.activity.sending(units.size());
        List<Source> all = client.executors.sources.pooled();
        int[] counts = new int[all.size()];
        for (Unit unit : units) {
            counts[unit.source().index()]++;
        }
        List<Source> used = new ArrayList<>();
        for (Source source : all) {
            if (counts[source.index()] > 0) {
                used.add(source);
            }
        }
        Lanes lanes = new Lanes(client, client.isAtomic() && effect.writes());
        try {
            if (client.inTransaction() && effect.writes()) {
                client.transaction().admitWriters(used);
            }
            for (Source source : used) {
                lanes.leases.add(Leases.take(client, source, effect));
            }
            for (int i = 0; i < used.size(); i++) {
                lanes.fill(lanes.leases.get(i), units, counts[used.get(i).index()], perSource);
            }
            return lanes;
        } catch (SQLException | RuntimeException | Error e) {
            lanes.close();
            throw e;
        }
    }

    private void fill(Lease first, List<Unit> units, int count, int perSource) throws SQLException {
        List<Lease> own = new ArrayList<>(List.of(first));
        while (!first.isBound() && own.size() < Math.min(count, perSource)) {
            Lease another = Leases.another(client, first.source());
            if (another == null) {
                break;
            }
            leases.add(another);
            own.add(another);
        }
        int width = own.size();
        int[][] positions = new int[width][];
        for (int lane = 0; lane < width; lane++) {
            positions[lane] = new int[(count - lane + width - 1) / width];
            lanes.add(new Lane(own.get(lane), positions[lane]));
        }
        for (int position = 0, n = 0; n < count; position++) {
            if (units.get(position).source() == first.source()) {
                positions[n % width][n / width] = position;
                n++;
            }
        }
    }

    /** Returns the first failure, with those of other lanes suppressed, when no lane is running any more. */
    @Nullable
    SQLException run(Policy policy, Job work) {
        job = work;
        Pace pace = policy == Policy.TOGETHER ? client.pace : null;
        int done = 0;
        if (policy == Policy.FIRST_ALONE) {
            lanes.get(done++).run();
        } else if (pace != null && pace.isQuick()) {
            done = runWhileQuick(pace);
        }
        List<Lane> rest = failure() == null ? lanes.subList(done, lanes.size()) : List.of();
        if (rest.size() == 1) {
            rest.get(0).run();
        } else if (!rest.isEmpty()) {
            Borrower borrower = client.borrower;
            cancelsOnFailure = policy != Policy.INDEPENDENT;
            client.visits.lanes = this;
            try {
                client.executors.workers.runAll(rest, () -> borrower.interrupt(borrower.run(), Stop.CANCEL));
            } finally {
                client.visits.lanes = null;
            }
            borrower.forgiveSibling();
            if (pace != null && done == 0) {
                pace.ranTogether(quickestUnit());
            }
        }
        return failure();
    }

    /** Any thread may ask, while they run. */
    boolean needs(Lease lease) {
        for (Lane lane : lanes) {
            if (lane.lease == lease && !lane.ended) {
                return true;
            }
        }
        return false;
    }

    /** Returns how many lanes the caller has run. */
    private int runWhileQuick(Pace pace) {
        int done = 0;
        int units = 0;
        long nanos = 0;
        do {
            Lane lane = lanes.get(done++);
            lane.run();
            units += lane.positions.length;
            nanos += lane.nanos;
        } while (pace.keepsUp(units, nanos) && done < lanes.size() && failure() == null);
        return done;
    }

    private long quickestUnit() {
        long quickest = Long.MAX_VALUE;
        for (Lane lane : lanes) {
            quickest = Math.min(quickest, lane.nanos / lane.positions.length);
        }
        return quickest;
    }

    private synchronized @Nullable SQLException failure() {
        return failure;
    }

    private synchronized void fail(SQLException e) {
        if (failure == null) {
            failure = e;
            if (cancelsOnFailure) {
                client.borrower.interrupt(client.borrower.run(), Stop.SIBLING);
            }
        } else if (!failure.equals(e)) {
            failure.addSuppressed(e);
        }
    }

    @Override
    public void close() {
        leases.forEach(client.borrower::drop);
    }
}
