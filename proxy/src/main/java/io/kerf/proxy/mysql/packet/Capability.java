package io.kerf.proxy.mysql.packet;

/** What the two sides tell each other that they can do. MariaDB's own start at bit 32. */
public final class Capability {
    /** MariaDB and its clients leave it out, to say that their own capabilities follow. */
    public static final long MYSQL = 1;

    public static final long FOUND_ROWS = 1 << 1;
    public static final long LONG_FLAG = 1 << 2;
    public static final long CONNECT_WITH_DB = 1 << 3;
    public static final long COMPRESS = 1 << 5;
    public static final long IGNORE_SPACE = 1 << 8;
    public static final long PROTOCOL_41 = 1 << 9;
    public static final long SSL = 1 << 11;
    public static final long TRANSACTIONS = 1 << 13;
    public static final long SECURE_CONNECTION = 1 << 15;
    public static final long MULTI_STATEMENTS = 1 << 16;
    public static final long MULTI_RESULTS = 1 << 17;
    public static final long PS_MULTI_RESULTS = 1 << 18;
    public static final long PLUGIN_AUTH = 1 << 19;
    public static final long CONNECT_ATTRS = 1 << 20;
    public static final long LONG_AUTH_DATA = 1 << 21;
    public static final long DEPRECATE_EOF = 1 << 24;
    public static final long EXTENDED_METADATA = 1L << 35;
    public static final long CACHE_METADATA = 1L << 36;

    private Capability() {}
}
