package io.kerf.proxy.mysql.driver;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.kerf.engine.source.driver.Guarded;
import io.kerf.engine.source.driver.StatementCache;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Has the sources prepare lookups by key, which they then need not parse again. A server limits the prepared statements
 * of all its clients together, so each connection gets only a few, and sends the others as text. Any thread.
 */
public final class Lookups implements StatementCache.Way {
    private static final int PER_CONNECTION = 32;
    private static final int TOO_MANY_STATEMENTS = 1461;

    private final LoadingCache<Connection, Set<String>> admitted =
            Caffeine.newBuilder().executor(Runnable::run).weakKeys().build(connection -> ConcurrentHashMap.newKeySet());

    @Override
    public PreparedStatement prepare(Connection connection, String sql) throws SQLException {
        Set<String> texts = admitted.get(connection);
        String lookup = sql.replace(Guarded.HINT, "");
        if (texts.size() < PER_CONNECTION) {
            texts.add(lookup);
        }
        try {
            if (texts.contains(lookup)) {
                return OnServer.FORWARD.prepare(connection, sql);
            }
        } catch (SQLException e) {
            if (e.getErrorCode() != TOO_MANY_STATEMENTS) {
                throw e;
            }
        }
        return connection.prepareStatement(sql);
    }
}
