package io.kerf.engine.result;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Array;
import java.sql.SQLException;
import java.util.Calendar;

/** Copies what the application may change or use up after it has set a parameter. */
public final class Snapshots {
    /** As a length: up to the end of the stream. */
    public static final long ALL = Long.MAX_VALUE;

    private Snapshots() {}

    /** A copy of a date, a calendar or an array; any other value as it is. */
    @SuppressWarnings("JavaUtilDate") // JDBC's dates and times have no other common type.
    public static Object of(Object value) {
        if (value instanceof java.util.Date date) {
            return date.clone();
        }
        if (value instanceof Calendar calendar) {
            return calendar.clone();
        }
        if (value instanceof Object[] elements) {
            Object[] copy = elements.clone();
            for (int i = 0; i < copy.length; i++) {
                if (copy[i] != null) {
                    copy[i] = of(copy[i]);
                }
            }
            return copy;
        }
        if (value.getClass().isArray()) {
            int length = Array.getLength(value);
            Object copy = Array.newInstance(value.getClass().getComponentType(), length);
            System.arraycopy(value, 0, copy, 0, length);
            return copy;
        }
        return value;
    }

    public static byte[] read(InputStream stream, long length) throws SQLException {
        Errors.requireNotNegative(length, "length of a stream");
        try {
            return stream.readNBytes((int) Math.min(length, Integer.MAX_VALUE));
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    public static String read(Reader reader, long length) throws SQLException {
        Errors.requireNotNegative(length, "length of a stream");
        StringBuilder text = new StringBuilder();
        char[] buffer = new char[(int) Math.min(length, 4096)];
        try {
            while (text.length() < length) {
                int count = reader.read(buffer, 0, (int) Math.min(buffer.length, length - text.length()));
                if (count < 0) {
                    break;
                }
                text.append(buffer, 0, count);
            }
        } catch (IOException e) {
            throw unreadable(e);
        }
        return text.toString();
    }

    private static KerfException unreadable(IOException cause) {
        return new KerfException(ErrorCode.UNREADABLE_STREAM, "Cannot read the parameter's stream: " + cause, cause);
    }
}
