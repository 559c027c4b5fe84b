package io.kerf.engine.jdbc;

import io.kerf.api.run.Operand;
import io.kerf.engine.result.MemoryBlob;
import io.kerf.engine.result.MemoryClob;
import io.kerf.engine.result.Snapshots;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLXML;
import org.jspecify.annotations.Nullable;

/** Makes a parameter's object afresh for each shard, where the application's own could be read only once, or change. */
@FunctionalInterface
interface Replay {
    @Nullable
    Object on(PreparedStatement statement) throws SQLException;

    /** What routing sees when the value is sent as this type. */
    default @Nullable Object routingValue(int type, int scale) {
        return Operand.UNKNOWN;
    }

    /** A value that every shard can share. */
    record Plain(@Nullable Object value) implements Replay {
        @Override
        public @Nullable Object on(PreparedStatement statement) {
            return value;
        }

        @Override
        public @Nullable Object routingValue(int type, int scale) {
            return value == null ? null : RoutingValues.as(value, type, scale);
        }
    }

    static boolean isNeeded(@Nullable Object value) {
        // The usual values first: testing for an interface is slow when it fails.
        if (value instanceof Number || value instanceof String) {
            return false;
        }
        return value instanceof InputStream
                || value instanceof Reader
                || value instanceof Blob
                || value instanceof Clob
                || value instanceof Array
                || value instanceof SQLXML;
    }

    static Replay of(@Nullable Object value) throws SQLException {
        if (!isNeeded(value)) {
            return new Plain(value == null ? null : Snapshots.of(value));
        }
        if (value instanceof InputStream stream) {
            byte[] bytes = Snapshots.read(stream, Snapshots.ALL);
            return statement -> new ByteArrayInputStream(bytes);
        }
        if (value instanceof Reader reader) {
            String text = Snapshots.read(reader, Snapshots.ALL);
            return statement -> new StringReader(text);
        }
        // Before Blob: the Clob of MariaDB's driver is both.
        if (value instanceof Clob clob) {
            String text = Snapshots.read(clob.getCharacterStream(), Snapshots.ALL);
            return statement -> new MemoryClob(text);
        }
        if (value instanceof Blob blob) {
            byte[] bytes = Snapshots.read(blob.getBinaryStream(), Snapshots.ALL);
            return statement -> new MemoryBlob(bytes);
        }
        if (value instanceof SQLXML xml) {
            String text = xml.getString();
            return statement -> {
                SQLXML copy = statement.getConnection().createSQLXML();
                copy.setString(text);
                return copy;
            };
        }
        if (value instanceof MemoryArray array) {
            MemoryArray copy = array.copy();
            return statement -> copy.on(statement.getConnection());
        }
        return statement -> value;
    }
}
