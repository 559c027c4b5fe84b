package io.kerf.api.error;

import org.jspecify.annotations.Nullable;

/** The cause of a {@code NULL_KEY} or a {@code BAD_KEY}. By it the proxy finds out whether a server would reject the value too. */
public final class UnplacedKey extends Exception {
    private static final long serialVersionUID = 1L;

    private final String table;
    private final String column;
    private final transient @Nullable Object value;
    private final boolean omitted;

    private UnplacedKey(String table, String column, @Nullable Object value, boolean omitted) {
        super(table + "." + column, null, false, false);
        this.table = table;
        this.column = column;
        this.value = value;
        this.omitted = omitted;
    }

    /** The row has this value, which is null for NULL. */
    public static UnplacedKey of(String table, String column, @Nullable Object value) {
        return new UnplacedKey(table, column, value, false);
    }

    /** The statement leaves the column to its default. */
    public static UnplacedKey omitted(String table, String column) {
        return new UnplacedKey(table, column, null, true);
    }

    /** The logical name. */
    public String table() {
        return table;
    }

    /** The column that decides where the row lies. */
    public String column() {
        return column;
    }

    /** Null for NULL, and if it is omitted. */
    public @Nullable Object value() {
        return value;
    }

    /** Whether it was made by {@link #omitted}. */
    public boolean isOmitted() {
        return omitted;
    }
}
