package io.kerf.engine.jdbc;

import io.kerf.api.run.Operand;
import io.kerf.engine.result.Snapshots;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Parameters.Setter;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigDecimal;
import java.net.URL;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.JDBCType;
import java.sql.NClob;
import java.sql.PreparedStatement;
import java.sql.Ref;
import java.sql.RowId;
import java.sql.SQLException;
import java.sql.SQLType;
import java.sql.SQLXML;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.Calendar;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Records each parameter as the value that routing sees, and the setter to repeat on the shards. The setters of plain
 * values capture nothing, so they cost no allocation. Streams and mutable values are copied, since a parameter may be
 * bound many times, later, and on other threads.
 */
abstract class ParameterSetters extends KerfStatement implements PreparedStatement {
    final Parameters parameters;

    ParameterSetters(ConnectionStatements connection, boolean scrollable, int holdability, int parameterCount) {
        super(connection, scrollable, holdability, true);
        parameters = new Parameters(parameterCount);
    }

    private void set(int index, @Nullable Object value, Setter setter) throws SQLException {
        checkOpen();
        parameters.set(index - 1, value, setter);
    }

    @Override
    public final void clearParameters() throws SQLException {
        checkOpen();
        parameters.clear();
    }

    @Override
    public final void setNull(int index, int type) throws SQLException {
        set(index, null, (s, p, v) -> s.setNull(p, type));
    }

    @Override
    public final void setNull(int index, int type, String typeName) throws SQLException {
        set(index, null, (s, p, v) -> s.setNull(p, type, typeName));
    }

    @Override
    public final void setBoolean(int index, boolean value) throws SQLException {
        set(index, value, (s, p, v) -> s.setBoolean(p, (Boolean) Objects.requireNonNull(v)));
    }

    @Override
    public final void setByte(int index, byte value) throws SQLException {
        set(index, value, (s, p, v) -> s.setByte(p, (Byte) Objects.requireNonNull(v)));
    }

    @Override
    public final void setShort(int index, short value) throws SQLException {
        set(index, value, (s, p, v) -> s.setShort(p, (Short) Objects.requireNonNull(v)));
    }

    @Override
    public final void setInt(int index, int value) throws SQLException {
        checkOpen();
        parameters.setInt(index - 1, value);
    }

    @Override
    public final void setLong(int index, long value) throws SQLException {
        checkOpen();
        parameters.setLong(index - 1, value);
    }

    @Override
    public final void setFloat(int index, float value) throws SQLException {
        set(index, value, (s, p, v) -> s.setFloat(p, (Float) Objects.requireNonNull(v)));
    }

    @Override
    public final void setDouble(int index, double value) throws SQLException {
        set(index, value, (s, p, v) -> s.setDouble(p, (Double) Objects.requireNonNull(v)));
    }

    @Override
    public final void setBigDecimal(int index, @Nullable BigDecimal value) throws SQLException {
        set(index, value, (s, p, v) -> s.setBigDecimal(p, (BigDecimal) v));
    }

    @Override
    public final void setString(int index, @Nullable String value) throws SQLException {
        set(index, value, (s, p, v) -> s.setString(p, (String) v));
    }

    @Override
    public final void setNString(int index, @Nullable String value) throws SQLException {
        set(index, value, (s, p, v) -> s.setNString(p, (String) v));
    }

    @Override
    public final void setBytes(int index, byte @Nullable [] value) throws SQLException {
        set(index, copy(value), (s, p, v) -> s.setBytes(p, (byte[]) v));
    }

    @Override
    public final void setDate(int index, @Nullable Date value) throws SQLException {
        set(index, copy(value), (s, p, v) -> s.setDate(p, (Date) v));
    }

    @Override
    public final void setDate(int index, @Nullable Date value, @Nullable Calendar calendar) throws SQLException {
        Date kept = (Date) copy(value);
        Calendar zone = (Calendar) copy(calendar);
        set(index, inZone(kept, zone), (s, p, v) -> s.setDate(p, kept, (Calendar) copy(zone)));
    }

    @Override
    public final void setTime(int index, @Nullable Time value) throws SQLException {
        set(index, copy(value), (s, p, v) -> s.setTime(p, (Time) v));
    }

    @Override
    public final void setTime(int index, @Nullable Time value, @Nullable Calendar calendar) throws SQLException {
        Time kept = (Time) copy(value);
        Calendar zone = (Calendar) copy(calendar);
        set(index, inZone(kept, zone), (s, p, v) -> s.setTime(p, kept, (Calendar) copy(zone)));
    }

    @Override
    public final void setTimestamp(int index, @Nullable Timestamp value) throws SQLException {
        set(index, copy(value), (s, p, v) -> s.setTimestamp(p, (Timestamp) v));
    }

    @Override
    public final void setTimestamp(int index, @Nullable Timestamp value, @Nullable Calendar calendar)
            throws SQLException {
        Timestamp kept = (Timestamp) copy(value);
        Calendar zone = (Calendar) copy(calendar);
        set(index, inZone(kept, zone), (s, p, v) -> s.setTimestamp(p, kept, (Calendar) copy(zone)));
    }

    /** Also for each binding of a calendar, which drivers use as scratch space. */
    private static @Nullable Object copy(@Nullable Object value) {
        return value == null ? null : Snapshots.of(value);
    }

    private static @Nullable Object inZone(java.util.@Nullable Date value, @Nullable Calendar calendar) {
        return value == null || calendar == null ? value : RoutingValues.in(value, calendar);
    }

    private static @Nullable Object opaque(@Nullable Object value) {
        return value == null ? null : Operand.UNKNOWN;
    }

    @Override
    public final void setObject(int index, @Nullable Object value) throws SQLException {
        if (Replay.isNeeded(value)) {
            Replay replay = Replay.of(value);
            set(index, Operand.UNKNOWN, (s, p, v) -> s.setObject(p, replay.on(s)));
        } else {
            set(index, copy(value), PreparedStatement::setObject);
        }
    }

    @Override
    public final void setObject(int index, @Nullable Object value, int type) throws SQLException {
        Replay replay = Replay.of(value);
        set(index, replay.routingValue(type, RoutingValues.NO_SCALE), (s, p, v) -> s.setObject(p, replay.on(s), type));
    }

    @Override
    public final void setObject(int index, @Nullable Object value, int type, int scaleOrLength) throws SQLException {
        Replay replay = Replay.of(value);
        set(
                index,
                replay.routingValue(type, scaleOrLength),
                (s, p, v) -> s.setObject(p, replay.on(s), type, scaleOrLength));
    }

    @Override
    public final void setObject(int index, @Nullable Object value, SQLType type) throws SQLException {
        Replay replay = Replay.of(value);
        set(
                index,
                replay.routingValue(standard(type), RoutingValues.NO_SCALE),
                (s, p, v) -> s.setObject(p, replay.on(s), type));
    }

    @Override
    public final void setObject(int index, @Nullable Object value, SQLType type, int scaleOrLength)
            throws SQLException {
        Replay replay = Replay.of(value);
        set(
                index,
                replay.routingValue(standard(type), scaleOrLength),
                (s, p, v) -> s.setObject(p, replay.on(s), type, scaleOrLength));
    }

    /** A vendor's own numbers mean nothing to routing. */
    private static int standard(SQLType type) {
        return type instanceof JDBCType ? type.getVendorTypeNumber() : Types.JAVA_OBJECT;
    }

    @Override
    public final void setArray(int index, @Nullable Array value) throws SQLException {
        Replay replay = Replay.of(value);
        set(index, opaque(value), (s, p, v) -> s.setArray(p, (Array) replay.on(s)));
    }

    @Override
    public final void setBlob(int index, @Nullable Blob value) throws SQLException {
        Replay replay = Replay.of(value);
        set(index, opaque(value), (s, p, v) -> s.setBlob(p, (Blob) replay.on(s)));
    }

    @Override
    public final void setClob(int index, @Nullable Clob value) throws SQLException {
        Replay replay = Replay.of(value);
        set(index, opaque(value), (s, p, v) -> s.setClob(p, (Clob) replay.on(s)));
    }

    @Override
    public final void setNClob(int index, @Nullable NClob value) throws SQLException {
        Replay replay = Replay.of(value);
        set(index, opaque(value), (s, p, v) -> s.setNClob(p, (NClob) replay.on(s)));
    }

    @Override
    public final void setURL(int index, @Nullable URL value) throws SQLException {
        set(index, opaque(value), (s, p, v) -> s.setURL(p, value));
    }

    @Override
    public final void setRef(int index, @Nullable Ref value) throws SQLException {
        set(index, opaque(value), (s, p, v) -> s.setRef(p, value));
    }

    @Override
    public final void setRowId(int index, @Nullable RowId value) throws SQLException {
        set(index, opaque(value), (s, p, v) -> s.setRowId(p, value));
    }

    @Override
    public final void setSQLXML(int index, @Nullable SQLXML value) throws SQLException {
        Replay replay = Replay.of(value);
        set(index, opaque(value), (s, p, v) -> s.setSQLXML(p, (SQLXML) replay.on(s)));
    }

    @Override
    public final void setBinaryStream(int index, @Nullable InputStream value) throws SQLException {
        byte[] kept = read(value, Snapshots.ALL);
        set(index, kept, (s, p, v) -> s.setBinaryStream(p, stream(kept)));
    }

    @Override
    public final void setBinaryStream(int index, @Nullable InputStream value, int length) throws SQLException {
        byte[] kept = read(value, length);
        set(index, kept, (s, p, v) -> s.setBinaryStream(p, stream(kept), length));
    }

    @Override
    public final void setBinaryStream(int index, @Nullable InputStream value, long length) throws SQLException {
        byte[] kept = read(value, length);
        set(index, kept, (s, p, v) -> s.setBinaryStream(p, stream(kept), length));
    }

    @Override
    public final void setAsciiStream(int index, @Nullable InputStream value) throws SQLException {
        byte[] kept = read(value, Snapshots.ALL);
        set(index, opaque(kept), (s, p, v) -> s.setAsciiStream(p, stream(kept)));
    }

    @Override
    public final void setAsciiStream(int index, @Nullable InputStream value, int length) throws SQLException {
        byte[] kept = read(value, length);
        set(index, opaque(kept), (s, p, v) -> s.setAsciiStream(p, stream(kept), length));
    }

    @Override
    public final void setAsciiStream(int index, @Nullable InputStream value, long length) throws SQLException {
        byte[] kept = read(value, length);
        set(index, opaque(kept), (s, p, v) -> s.setAsciiStream(p, stream(kept), length));
    }

    @Deprecated
    @Override
    public final void setUnicodeStream(int index, @Nullable InputStream value, int length) throws SQLException {
        byte[] kept = read(value, length);
        set(index, opaque(kept), (s, p, v) -> s.setUnicodeStream(p, stream(kept), length));
    }

    @Override
    public final void setCharacterStream(int index, @Nullable Reader value) throws SQLException {
        String kept = read(value, Snapshots.ALL);
        set(index, kept, (s, p, v) -> s.setCharacterStream(p, reader(kept)));
    }

    @Override
    public final void setCharacterStream(int index, @Nullable Reader value, int length) throws SQLException {
        String kept = read(value, length);
        set(index, kept, (s, p, v) -> s.setCharacterStream(p, reader(kept), length));
    }

    @Override
    public final void setCharacterStream(int index, @Nullable Reader value, long length) throws SQLException {
        String kept = read(value, length);
        set(index, kept, (s, p, v) -> s.setCharacterStream(p, reader(kept), length));
    }

    @Override
    public final void setNCharacterStream(int index, @Nullable Reader value) throws SQLException {
        String kept = read(value, Snapshots.ALL);
        set(index, kept, (s, p, v) -> s.setNCharacterStream(p, reader(kept)));
    }

    @Override
    public final void setNCharacterStream(int index, @Nullable Reader value, long length) throws SQLException {
        String kept = read(value, length);
        set(index, kept, (s, p, v) -> s.setNCharacterStream(p, reader(kept), length));
    }

    @Override
    public final void setBlob(int index, @Nullable InputStream value) throws SQLException {
        byte[] kept = read(value, Snapshots.ALL);
        set(index, opaque(kept), (s, p, v) -> s.setBlob(p, stream(kept)));
    }

    @Override
    public final void setBlob(int index, @Nullable InputStream value, long length) throws SQLException {
        byte[] kept = read(value, length);
        set(index, opaque(kept), (s, p, v) -> s.setBlob(p, stream(kept), length));
    }

    @Override
    public final void setClob(int index, @Nullable Reader value) throws SQLException {
        String kept = read(value, Snapshots.ALL);
        set(index, opaque(kept), (s, p, v) -> s.setClob(p, reader(kept)));
    }

    @Override
    public final void setClob(int index, @Nullable Reader value, long length) throws SQLException {
        String kept = read(value, length);
        set(index, opaque(kept), (s, p, v) -> s.setClob(p, reader(kept), length));
    }

    @Override
    public final void setNClob(int index, @Nullable Reader value) throws SQLException {
        String kept = read(value, Snapshots.ALL);
        set(index, opaque(kept), (s, p, v) -> s.setNClob(p, reader(kept)));
    }

    @Override
    public final void setNClob(int index, @Nullable Reader value, long length) throws SQLException {
        String kept = read(value, length);
        set(index, opaque(kept), (s, p, v) -> s.setNClob(p, reader(kept), length));
    }

    private static byte @Nullable [] read(@Nullable InputStream stream, long length) throws SQLException {
        return stream == null ? null : Snapshots.read(stream, length);
    }

    private static @Nullable String read(@Nullable Reader reader, long length) throws SQLException {
        return reader == null ? null : Snapshots.read(reader, length);
    }

    private static @Nullable InputStream stream(byte @Nullable [] bytes) {
        return bytes == null ? null : new ByteArrayInputStream(bytes);
    }

    private static @Nullable Reader reader(@Nullable String text) {
        return text == null ? null : new StringReader(text);
    }
}
