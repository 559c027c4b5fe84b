package io.kerf.engine.result;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.SQLFeatureNotSupportedException;

/** The errors that several of the JDBC objects raise. */
public final class Errors {
    private Errors() {}

    public static SQLFeatureNotSupportedException unsupported(String feature, String remedy) {
        ErrorCode code = ErrorCode.NOT_SUPPORTED;
        return new SQLFeatureNotSupportedException(
                "Kerf does not support " + feature + ": " + remedy, code.sqlState(), code.number());
    }

    public static KerfException badArgument(String message) {
        return new KerfException(ErrorCode.BAD_ARGUMENT, message);
    }

    public static KerfException badState(String message) {
        return new KerfException(ErrorCode.BAD_STATE, message);
    }

    public static KerfException noColumn(int column, int width) {
        return new KerfException(
                ErrorCode.NO_SUCH_COLUMN, "There is no column " + column + ": the result has " + width);
    }

    public static void requireNotNegative(long value, String what) throws KerfException {
        if (value < 0) {
            throw badArgument("The " + what + " must not be negative: " + value);
        }
    }

    /** Closes on the way out of a failure, which stays the one that is reported. */
    public static void closeAfter(Throwable failure, AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception e) {
            if (e != failure) {
                failure.addSuppressed(e);
            }
        }
    }
}
