package io.kerf.proxy.mysql.packet;

/** The types of columns and parameters. */
public final class FieldType {
    public static final int DECIMAL = 0;
    public static final int TINY = 1;
    public static final int SHORT = 2;
    public static final int LONG = 3;
    public static final int FLOAT = 4;
    public static final int DOUBLE = 5;
    public static final int NULL = 6;
    public static final int TIMESTAMP = 7;
    public static final int LONGLONG = 8;
    public static final int INT24 = 9;
    public static final int DATE = 10;
    public static final int TIME = 11;
    public static final int DATETIME = 12;
    public static final int YEAR = 13;
    public static final int BIT = 16;
    public static final int NEWDECIMAL = 246;
    public static final int TINY_BLOB = 249;
    public static final int LONG_BLOB = 251;
    public static final int BLOB = 252;
    public static final int VAR_STRING = 253;
    public static final int GEOMETRY = 255;

    private FieldType() {}

    /** How many bytes a value has in the binary protocol; -1 if its length goes before it. */
    public static int size(int type) {
        return switch (type) {
            case TINY -> 1;
            case SHORT, YEAR -> 2;
            case LONG, INT24, FLOAT -> 4;
            case LONGLONG, DOUBLE -> 8;
            default -> -1;
        };
    }

    /** TEXT is one too, with another character set. */
    public static boolean isBlob(int type) {
        return type >= TINY_BLOB && type <= BLOB;
    }
}
