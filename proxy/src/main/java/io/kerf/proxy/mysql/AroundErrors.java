package io.kerf.proxy.mysql;

import io.kerf.engine.source.Failures;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the shards list beside the errors of a statement. They forget it before a client can ask. Any thread may use it. */
final class AroundErrors {
    private static final Logger LOG = LoggerFactory.getLogger(AroundErrors.class);

    /** The state of a statement that was stopped, whose connection may yet be cut. */
    private static final String STOPPED = "70100";

    private final Map<Integer, List<Diagnostics.Entry>> byCode = new HashMap<>();

    /** Call this before the connection sends anything else. */
    void ask(Statement statement, SQLException error) {
        if (error.getErrorCode() <= 0
                || Failures.isConnectionLoss(error)
                || Failures.state(error).equals(STOPPED)) {
            return;
        }
        try {
            List<Diagnostics.Entry> entries = Diagnostics.on(statement.getConnection());
            synchronized (this) {
                byCode.put(error.getErrorCode(), entries);
            }
        } catch (SQLException e) {
            LOG.debug("The warnings beside an error cannot be read", e);
        }
    }

    /** Those of the shard that has given this error, with the error among them. Empty if none has. */
    synchronized List<Diagnostics.Entry> take(int code) {
        List<Diagnostics.Entry> entries = byCode.getOrDefault(code, List.of());
        byCode.clear();
        return entries;
    }
}
