package io.kerf.engine.unit;

import java.sql.DataTruncation;
import java.sql.SQLException;

/** A driver's error with another message. It keeps its class of JDBC, since applications go by that. */
public final class Reworded {
    /** That class takes no message. */
    private static final class Truncation extends DataTruncation {
        private static final long serialVersionUID = 1;

        private final String message;
        private final String state;
        private final int code;

        Truncation(String message, DataTruncation cut) {
            super(cut.getIndex(), cut.getParameter(), cut.getRead(), cut.getDataSize(), cut.getTransferSize(), cut);
            this.message = message;
            this.state = cut.getSQLState();
            this.code = cut.getErrorCode();
        }

        @Override
        public String getMessage() {
            return message;
        }

        @Override
        public String getSQLState() {
            return state;
        }

        @Override
        public int getErrorCode() {
            return code;
        }
    }

    private Reworded() {}

    public static SQLException as(SQLException error, String message) throws ReflectiveOperationException {
        if (error instanceof DataTruncation cut) {
            return new Truncation(message, cut);
        }
        Class<?> type = error.getClass();
        while (!type.getPackageName().equals("java.sql")) {
            type = type.getSuperclass();
        }
        return (SQLException) type.getConstructor(String.class, String.class, int.class, Throwable.class)
                .newInstance(message, error.getSQLState(), error.getErrorCode(), error);
    }
}
