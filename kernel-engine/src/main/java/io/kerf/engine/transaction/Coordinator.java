package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** What the transactions of one Kerf share. With several sources it recovers and watches locks in the background. */
public final class Coordinator implements AutoCloseable {
    final Sources sources;
    final Ledgers ledgers;
    final Recovery recovery;
    final boolean bestEffort;

    private final String instance = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    private final AtomicLong transactions = new AtomicLong();
    private final Map<Source, Ledger> deciders = new ConcurrentHashMap<>();

    /** @param bestEffort whether sources commit one after the other, without preparing */
    public Coordinator(Sources sources, boolean bestEffort) {
        this.sources = sources;
        this.bestEffort = bestEffort;
        this.ledgers = new Ledgers(sources);
        this.recovery = new Recovery(sources, ledgers);
        if (sources.all().size() > 1) {
            recovery.start();
            new LockCycles(sources).start();
        }
    }

    public Transaction begin(Borrower borrower, ClientSettings settings, Characteristics characteristics)
            throws SQLException {
        return new Transaction(this, sources.dialect(), borrower, settings, characteristics);
    }

    /** Ids of one Kerf ascend, so that its decisions are appended to the index. */
    String nextTransactionId(Source decider) throws SQLException {
        return instance
                + BranchId.mark(sources.outermost(decider.name()).name())
                + HexFormat.of().toHexDigits(transactions.incrementAndGet(), 12);
    }

    void decidesOn(Source source, Ledger ledger) {
        if (!ledger.equals(deciders.get(source))) {
            deciders.put(source, ledger);
        }
    }

    /** Whether all of them can take part in an atomic commit. */
    public boolean canCommitAtomically(Collection<Source> writers) throws SQLException {
        for (Source source : writers) {
            if (bestEffort || ledgers.usable(source) == null) {
                return false;
            }
        }
        return true;
    }

    /** What would keep transactions from being atomic, for {@code kerf check}. It makes Kerf's tables if it may. */
    public List<String> inspect() {
        List<String> findings = new ArrayList<>();
        for (Source source : sources.all()) {
            try {
                Dialect dialect = sources.withConnection(source, connection -> sources.dialect());
                boolean writes = !sources.withConnection(source, c -> Ledgers.isReadOnly(c, dialect));
                if (writes && !bestEffort && sources.areSeveral() && !sources.isReplica(source)) {
                    if (dialect == Dialect.MYSQL && sources.withConnection(source, Coordinator::losesCommits)) {
                        findings.add("A crash of " + source + " can leave a transaction half committed: it has"
                                + " innodb_flush_log_at_trx_commit = 0. Set it to 1.");
                    }
                    String obstacle = ledgers.obstacle(source);
                    if (!obstacle.isEmpty()) {
                        findings.add(
                                "Writes to several data sources will be refused: " + source + " " + obstacle + ".");
                    }
                }
            } catch (SQLException e) {
                findings.add(String.valueOf(e.getMessage()));
            }
        }
        return findings;
    }

    private static boolean losesCommits(Connection mysql) throws SQLException {
        return Sql.text(mysql, "SELECT @@innodb_flush_log_at_trx_commit").equals("0");
    }

    @Override
    public void close() {
        recovery.close(Map.copyOf(deciders), instance);
    }
}
