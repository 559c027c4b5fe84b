package io.kerf.engine.execute.fetch;

import io.kerf.api.error.KerfException;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Lease;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What JDBC does not tell of the rows that a driver holds, read from the fields of the usual ones. With any
 * other driver, each result counts as still arriving.
 */
public final class Buffers {
    private static final String LIMIT = "maxResultBuffer";

    private static final ClassValue<Map<String, Field>> FIELDS = new ClassValue<>() {
        @Override
        protected Map<String, Field> computeValue(Class<?> type) {
            Map<String, Field> fields = new HashMap<>();
            for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
                for (Field field : owner.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                        fields.putIfAbsent(field.getName(), field);
                    }
                }
            }
            return fields;
        }
    };

    /** A call of the driver that may take rows off the socket. */
    @FunctionalInterface
    public interface Fetch<T> {
        T run() throws SQLException;
    }

    private Buffers() {}

    private static @Nullable Object field(@Nullable Object owner, String name) {
        Field field = owner == null ? null : FIELDS.get(owner.getClass()).get(name);
        try {
            return field == null ? null : field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** How many rows a new result has, or -1 unless all of them have arrived. */
    public static int count(ResultSet results) {
        if (field(results, "rows") instanceof List<?> rows) {
            return FIELDS.get(results.getClass()).containsKey("cursor") && field(results, "cursor") == null
                    ? rows.size()
                    : -1;
        }
        if (field(field(results, "rowData"), "rows") instanceof List<?> rows) {
            return rows.size();
        }
        return Boolean.TRUE.equals(field(results, "loaded")) && field(results, "dataSize") instanceof Integer rows
                ? rows
                : -1;
    }

    /** The mean bytes of the rows that PostgreSQL's driver has last fetched, or 0. */
    static long width(ResultSet results) {
        if (!(field(results, "rows") instanceof List<?> rows) || rows.isEmpty()) {
            return 0;
        }
        long bytes = 0;
        for (Object row : rows) {
            if (field(row, "data") instanceof byte[][] values) {
                for (byte[] value : values) {
                    bytes += ResultSize.VALUE_OVERHEAD + (value == null ? 0 : value.length);
                }
            }
        }
        return bytes / rows.size();
    }

    /** Makes a fetch from PostgreSQL fail before it has taken more than so many bytes, if that is not 0. */
    public static <T> T within(long bytes, Lease lease, Fetch<T> fetch) throws SQLException {
        Object stream = bytes == 0 || lease.vendor() != Vendor.POSTGRESQL
                ? null
                : field(field(lease.connection(), "queryExecutor"), "pgStream");
        if (stream == null || !(field(stream, LIMIT) instanceof Long own) || own != -1) {
            return fetch.run();
        }
        limit(stream, bytes);
        try {
            return fetch.run();
        } catch (SQLException e) {
            if (!String.valueOf(e.getMessage()).contains(LIMIT)) {
                throw e;
            }
            // The driver has stopped within a row. That is no fault of the source.
            lease.abort();
            throw KerfException.refused(
                    "rows this wide",
                    "one fetch from " + lease.source() + " has more than " + (bytes >> 20)
                            + " MiB, which the Java heap cannot spare. Select less of the long values, or raise -Xmx");
        } finally {
            limit(stream, own);
        }
    }

    private static void limit(Object stream, long bytes) {
        try {
            Objects.requireNonNull(FIELDS.get(stream.getClass()).get(LIMIT)).setLong(stream, bytes);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
