package io.kerf.engine.result;

import java.io.InputStream;
import java.io.Reader;
import java.math.BigDecimal;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.NClob;
import java.sql.Ref;
import java.sql.ResultSet;
import java.sql.RowId;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.Calendar;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The getters by position. A row that a database's result stands on is read through its own driver; a row of cells is
 * converted here.
 */
public abstract class ColumnGetters extends LabelGetters {
    /** Checks that the column can be read now. Gives the database's result on this row, or null for a row of cells. */
    protected abstract @Nullable ResultSet row(int column) throws SQLException;

    /** A value of a row of cells, noted for {@link #wasNull()}. */
    protected abstract CellValue cell(int column) throws SQLException;

    @Override
    public final @Nullable String getString(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getString(column) : cell(column).text();
    }

    @Override
    public final @Nullable String getNString(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getNString(column) : cell(column).text();
    }

    @Override
    public final boolean getBoolean(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getBoolean(column) : cell(column).toBoolean();
    }

    @Override
    public final byte getByte(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getByte(column) : cell(column).toByte();
    }

    @Override
    public final short getShort(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getShort(column) : cell(column).toShort();
    }

    @Override
    public final int getInt(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getInt(column) : cell(column).toInt();
    }

    @Override
    public final long getLong(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getLong(column) : cell(column).toLong();
    }

    @Override
    public final float getFloat(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getFloat(column) : cell(column).toFloat();
    }

    @Override
    public final double getDouble(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getDouble(column) : cell(column).toDouble();
    }

    @Override
    public final @Nullable BigDecimal getBigDecimal(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getBigDecimal(column) : cell(column).toDecimal();
    }

    @Deprecated
    @Override
    public final @Nullable BigDecimal getBigDecimal(int column, int scale) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getBigDecimal(column, scale) : cell(column).toDecimal(scale);
    }

    @Override
    public final byte @Nullable [] getBytes(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getBytes(column) : cell(column).toBytes();
    }

    @Override
    public final @Nullable Date getDate(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getDate(column) : cell(column).toDate(null);
    }

    @Override
    public final @Nullable Date getDate(int column, @Nullable Calendar calendar) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getDate(column, calendar) : cell(column).toDate(calendar);
    }

    @Override
    public final @Nullable Time getTime(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getTime(column) : cell(column).toTime(null);
    }

    @Override
    public final @Nullable Time getTime(int column, @Nullable Calendar calendar) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getTime(column, calendar) : cell(column).toTime(calendar);
    }

    @Override
    public final @Nullable Timestamp getTimestamp(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getTimestamp(column) : cell(column).toTimestamp(null);
    }

    @Override
    public final @Nullable Timestamp getTimestamp(int column, @Nullable Calendar calendar) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getTimestamp(column, calendar) : cell(column).toTimestamp(calendar);
    }

    @Override
    public final @Nullable InputStream getAsciiStream(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getAsciiStream(column) : cell(column).toTextStream(StandardCharsets.US_ASCII);
    }

    @Deprecated
    @Override
    public final @Nullable InputStream getUnicodeStream(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getUnicodeStream(column) : cell(column).toTextStream(StandardCharsets.UTF_8);
    }

    @Override
    public final @Nullable InputStream getBinaryStream(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getBinaryStream(column) : cell(column).to(InputStream.class);
    }

    @Override
    public final @Nullable Reader getCharacterStream(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getCharacterStream(column) : cell(column).to(Reader.class);
    }

    @Override
    public final @Nullable Reader getNCharacterStream(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getNCharacterStream(column) : cell(column).to(Reader.class);
    }

    @Override
    public final @Nullable Object getObject(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getObject(column) : cell(column).value();
    }

    @Override
    public final @Nullable Object getObject(int column, @Nullable Map<String, Class<?>> types) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getObject(column, types) : cell(column).value(types);
    }

    @Override
    public final <T> @Nullable T getObject(int column, Class<T> type) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getObject(column, type) : cell(column).to(type);
    }

    @Override
    public final @Nullable Blob getBlob(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getBlob(column) : cell(column).to(Blob.class);
    }

    @Override
    public final @Nullable Clob getClob(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getClob(column) : cell(column).to(Clob.class);
    }

    @Override
    public final @Nullable NClob getNClob(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getNClob(column) : cell(column).to(NClob.class);
    }

    @Override
    public final @Nullable Array getArray(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getArray(column) : cell(column).to(Array.class);
    }

    @Override
    public final @Nullable Ref getRef(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getRef(column) : cell(column).to(Ref.class);
    }

    @Override
    public final @Nullable RowId getRowId(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getRowId(column) : cell(column).to(RowId.class);
    }

    @Override
    public final @Nullable SQLXML getSQLXML(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getSQLXML(column) : cell(column).to(SQLXML.class);
    }

    @Override
    public final @Nullable URL getURL(int column) throws SQLException {
        ResultSet row = row(column);
        return row != null ? row.getURL(column) : cell(column).to(URL.class);
    }
}
