package io.kerf.proxy.postgres.dates;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.Encoding;
import org.postgresql.core.QueryExecutorBase;

/**
 * The driver's decoder for one connection to a source. It hides a DateStyle other than ISO, on which the driver would hang
 * up. In such a style it also fails {@code getString} for a value that would not survive being sent back, whichever part
 * of Kerf asks. It stands here, and not in the socket, so that it works under TLS.
 */
public final class StyleScreen extends Encoding {
    private static final String STYLE = "DateStyle";
    private static final String ZONE = "TimeZone";

    private static final class Misread extends IOException {
        private static final long serialVersionUID = 1L;
        private final String text;
        private final KerfException refusal;

        Misread(String text, KerfException refusal) {
            this.text = text;
            this.refusal = refusal;
        }
    }

    private final Zones zones;
    private final UnaryOperator<String> marks;
    private String zone;
    private @Nullable StyledDates dates;

    /** The parameter whose value comes next. */
    private @Nullable String reported;

    private StyleScreen(Zones zones, String zone, UnaryOperator<String> marks) {
        super(StandardCharsets.UTF_8, true);
        this.zones = zones;
        this.zone = zone;
        this.marks = marks;
    }

    /** The text of each message that is not a row passes through {@code marks}. */
    public static void install(Connection connection, Zones zones, UnaryOperator<String> marks) throws SQLException {
        BaseConnection driver = connection.unwrap(BaseConnection.class);
        QueryExecutorBase protocol = (QueryExecutorBase) driver.getQueryExecutor();
        try {
            // It ignores an encoding with the name of the one that it has.
            protocol.setEncoding(Encoding.getJVMEncoding("US-ASCII"));
            protocol.setEncoding(
                    new StyleScreen(zones, Objects.requireNonNullElse(driver.getParameterStatus(ZONE), ""), marks));
        } catch (IOException e) {
            throw new SQLException(e.getMessage(), "08006", e);
        }
    }

    /** The driver reads the name and then the value of a ParameterStatus by this, and nothing else. */
    @Override
    public String decodeCanonicalizedIfPresent(byte[] bytes, int offset, int length) throws IOException {
        String text = super.decodeCanonicalizedIfPresent(bytes, offset, length);
        String name = reported;
        reported = name == null ? text : null;
        if (ZONE.equals(name)) {
            zone = text;
            dates = dates == null ? null : new StyledDates(dates.setting(), zone, zones);
        } else if (STYLE.equals(name)) {
            dates = StyledDates.of(text, zone, zones);
            return text.replaceFirst("^\\w+", "ISO");
        }
        return text;
    }

    @Override
    public String decode(byte[] bytes) throws IOException {
        String text = super.decode(bytes);
        KerfException refusal = dates == null ? null : dates.misreading(text);
        if (refusal != null) {
            throw new Misread(text, refusal);
        }
        return text;
    }

    @Override
    public String decode(byte[] bytes, int offset, int length) throws IOException {
        return marks.apply(super.decode(bytes, offset, length));
    }

    /** A value that goes only to the client. */
    public static @Nullable String shown(ResultSet row, int column) throws SQLException {
        try {
            return row.getString(column);
        } catch (SQLException e) {
            if (e.getCause() instanceof Misread misread) {
                return misread.text;
            }
            throw e;
        }
    }

    public static @Nullable String shown(Rows rows, int column) throws SQLException {
        ResultSet row = rows.current();
        return row == null ? rows.text(column) : shown(row, column);
    }

    /** The refusal that the driver has made an error of its own of; otherwise the error itself. */
    public static SQLException explained(SQLException error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof Misread misread) {
                return misread.refusal;
            }
        }
        return error;
    }
}
