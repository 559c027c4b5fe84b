package io.kerf.proxy.mysql;

import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.mysql.driver.OnServer;
import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.FieldType;
import io.kerf.proxy.mysql.packet.Payload;
import io.kerf.proxy.mysql.text.ClientCharset;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the parameters of one prepared statement, and keeps their types and long data between its executions. */
final class ParameterValues {
    static final Parameters.Setter BYTES = (statement, position, value) -> statement.setBytes(position, (byte[]) value);

    private static final Parameters.Setter NULL =
            (statement, position, value) -> statement.setNull(position, Types.NULL);
    private static final Parameters.Setter TEXT =
            (statement, position, value) -> statement.setString(position, (String) value);
    private static final Parameters.Setter LONG = (statement, position, value) ->
            statement.setLong(position, ((Number) Objects.requireNonNull(value)).longValue());
    private static final Parameters.Setter INT = (statement, position, value) ->
            statement.setInt(position, ((Number) Objects.requireNonNull(value)).intValue());
    private static final Parameters.Setter OBJECT = PreparedStatement::setObject;

    private static final int UNSIGNED = 0x8000;
    private static final Pattern DECIMAL =
            Pattern.compile("[-+]?(?:[0-9]{1,100}(?:\\.[0-9]{0,100})?|\\.[0-9]{1,100})(?:[eE][-+]?[0-9]{1,2})?");

    private final int count;
    private int @Nullable [] types;
    private Map<Integer, ByteArrayOutputStream> longData = Map.of();
    private long longDataSize;
    private @Nullable SQLException deferred;

    ParameterValues(int count) {
        this.count = count;
    }

    private static SQLException wrongArguments(String command) {
        return new SQLException("Incorrect arguments to " + command, "HY000", 1210);
    }

    /** Returns how many bytes it has kept. */
    int append(int index, Payload message, long room) {
        int size = message.remaining();
        if (index >= count) {
            deferred = wrongArguments("mysqld_stmt_send_long_data");
        } else if (size > room) {
            deferred = new SQLException(
                    "The long data of parameters is longer than the proxy's limit for a packet", "HY000", 1105);
        }
        if (deferred != null) {
            return 0;
        }
        longData = longData.isEmpty() ? new HashMap<>() : longData;
        longData.computeIfAbsent(index, absent -> new ByteArrayOutputStream())
                .write(message.array(), message.position(), size);
        longDataSize += size;
        return size;
    }

    /** Returns how many bytes it had. */
    long dropLongData() {
        long size = longDataSize;
        longData = Map.of();
        longDataSize = 0;
        deferred = null;
        return size;
    }

    /** @param exact whether the source is to prepare the statement, whatever the values */
    Parameters read(Payload in, ClientCharset charset, boolean exact) throws SQLException {
        Parameters parameters = new Parameters(count);
        parameters.prepareBy(exact ? OnServer.FORWARD : null);
        int nulls = in.skip((count + 7) / 8);
        if (count > 0 && in.int1() != 0) {
            int[] sent = new int[count];
            for (int i = 0; i < count; i++) {
                sent[i] = in.int2();
            }
            types = sent;
        }
        if (deferred != null) {
            throw deferred;
        }
        for (int i = 0; i < count; i++) {
            if (types == null) {
                throw wrongArguments("mysqld_stmt_execute");
            }
            ByteArrayOutputStream data = longData.isEmpty() ? null : longData.get(i);
            if (data != null) {
                string(parameters, i, types[i] & 0xFF, data.toByteArray(), charset);
            } else if ((in.array()[nulls + i / 8] >> i % 8 & 1) != 0) {
                parameters.set(i, null, NULL);
            } else {
                value(parameters, i, types[i], in, charset);
            }
        }
        return parameters;
    }

    private static void value(Parameters parameters, int index, int flagged, Payload in, ClientCharset charset)
            throws SQLException {
        int type = flagged & 0xFF;
        switch (type) {
            case FieldType.NULL -> parameters.set(index, null, NULL);
            case FieldType.TINY,
                    FieldType.SHORT,
                    FieldType.YEAR,
                    FieldType.LONG,
                    FieldType.INT24,
                    FieldType.LONGLONG -> {
                int size = FieldType.size(type);
                long bits = in.integer(size);
                boolean unsigned = (flagged & UNSIGNED) != 0;
                long value = unsigned ? bits : bits << (64 - 8 * size) >> (64 - 8 * size);
                if (unsigned && bits < 0) {
                    parameters.set(index, new BigInteger(Long.toUnsignedString(bits)), OBJECT);
                } else {
                    parameters.set(index, value, size < Long.BYTES && value == (int) value ? INT : LONG);
                }
            }
            case FieldType.FLOAT, FieldType.DOUBLE -> {
                double value = type == FieldType.FLOAT
                        ? Float.intBitsToFloat(in.int4())
                        : Double.longBitsToDouble(in.integer(8));
                if (!Double.isFinite(value)) {
                    throw new SQLException("A parameter is " + value + ", which no column can hold", "22003", 1264);
                }
                parameters.set(index, value, OBJECT);
                // In a statement's text it would be a decimal.
                parameters.prepareBy(OnServer.FORWARD);
            }
            case FieldType.DATE, FieldType.DATETIME, FieldType.TIMESTAMP ->
                date(parameters, index, type == FieldType.DATE, padded(in, 11));
            case FieldType.TIME -> parameters.set(index, time(padded(in, 12)), TEXT);
            default -> string(parameters, index, type, in.bytes(in.length()), charset);
        }
    }

    /** A date or time leaves out its last parts if they are zero. */
    private static Payload padded(Payload in, int size) throws SQLException {
        return new Payload(Arrays.copyOf(in.bytes(in.int1()), size));
    }

    private static void string(Parameters parameters, int index, int type, byte[] bytes, ClientCharset charset)
            throws SQLException {
        if (type == FieldType.DECIMAL || type == FieldType.NEWDECIMAL) {
            String digits = new String(bytes, StandardCharsets.ISO_8859_1);
            if (DECIMAL.matcher(digits).matches()) {
                parameters.set(index, new BigDecimal(digits), OBJECT);
                return;
            }
        }
        boolean raw = FieldType.isBlob(type) || type == FieldType.BIT || type == FieldType.GEOMETRY;
        String text = raw ? null : charset.text(bytes);
        if (text == null) {
            parameters.set(index, bytes, BYTES);
        } else {
            parameters.set(index, text, TEXT);
        }
    }

    private static void date(Parameters parameters, int index, boolean dayAlone, Payload in) throws SQLException {
        int year = in.int2();
        int month = in.int1();
        int day = in.int1();
        int hour = in.int1();
        int minute = in.int1();
        int second = in.int1();
        long micros = in.integer(4);
        StringBuilder spelled = new StringBuilder();
        digits(digits(digits(spelled, year, 4).append('-'), month, 2).append('-'), day, 2);
        String text = (dayAlone ? spelled : clock(spelled.append(' '), hour, minute, second, micros)).toString();
        try {
            LocalDate date = LocalDate.of(year, month, day);
            Object value = dayAlone
                    ? date
                    : date.atTime(hour, minute, second, (int) Math.min(micros * 1000, Integer.MAX_VALUE));
            parameters.set(index, value, (statement, position, same) -> SourceDriver.required(statement)
                    .setTime(statement, position, year == 0 ? text : value, text));
        } catch (DateTimeException zeroOrInvalid) {
            parameters.set(index, text, TEXT);
        }
    }

    private static String time(Payload in) throws SQLException {
        StringBuilder text = new StringBuilder(in.int1() != 0 ? "-" : "");
        return clock(text, in.integer(4) * 24 + in.int1(), in.int1(), in.int1(), in.integer(4))
                .toString();
    }

    private static StringBuilder clock(StringBuilder text, long hours, int minutes, int seconds, long micros) {
        digits(digits(digits(text, hours, 2).append(':'), minutes, 2).append(':'), seconds, 2);
        return micros == 0 ? text : digits(text.append('.'), micros, 6);
    }

    private static StringBuilder digits(StringBuilder text, long value, int width) {
        String number = Long.toString(value);
        return text.append("0".repeat(Math.max(0, width - number.length()))).append(number);
    }
}
