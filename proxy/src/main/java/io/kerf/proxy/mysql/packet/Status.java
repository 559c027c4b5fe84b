package io.kerf.proxy.mysql.packet;

/** The flags of an OK or EOF packet. */
public final class Status {
    public static final int IN_TRANSACTION = 1;
    public static final int AUTOCOMMIT = 1 << 1;
    public static final int MORE_RESULTS = 1 << 3;
    public static final int CURSOR_EXISTS = 1 << 6;
    public static final int LAST_ROW_SENT = 1 << 7;
    public static final int NO_BACKSLASH_ESCAPES = 1 << 9;
    public static final int OUT_PARAMETERS = 1 << 12;
    public static final int READ_ONLY = 1 << 13;

    /** Only in MariaDB. */
    public static final int ANSI_QUOTES = 1 << 15;

    private Status() {}
}
