package io.kerf.benchmark;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** A connection to each source that a subject sees. Closing them closes their statements. */
final class Held implements AutoCloseable {
    private final Subject subject;
    private final Connection[] connections;

    Held(Subject subject) throws SQLException {
        this.subject = subject;
        connections = new Connection[subject.sources().size()];
        for (int source = 0; source < connections.length; source++) {
            connections[source] = subject.sources().get(source).open();
        }
    }

    Subject subject() {
        return subject;
    }

    Connection to(int shard) {
        return connections[subject.source(shard)];
    }

    /** One statement for each shard. */
    PreparedStatement[] prepare(String sql, String table) throws SQLException {
        String[] texts = subject.texts(sql, table);
        PreparedStatement[] statements = new PreparedStatement[texts.length];
        for (int shard = 0; shard < texts.length; shard++) {
            statements[shard] = to(shard).prepareStatement(texts[shard]);
        }
        return statements;
    }

    void executeOnEach(String sql, String table) throws SQLException {
        String[] texts = subject.texts(sql, table);
        for (int shard = 0; shard < texts.length; shard++) {
            Server.execute(to(shard), texts[shard]);
        }
    }

    void begin() throws SQLException {
        for (Connection connection : connections) {
            connection.setAutoCommit(false);
        }
    }

    void commit() throws SQLException {
        for (Connection connection : connections) {
            connection.commit();
        }
    }

    @Override
    public void close() throws SQLException {
        for (Connection connection : connections) {
            connection.close();
        }
    }
}
