package io.kerf.api.sql;

import org.jspecify.annotations.Nullable;

/** The kind of database behind the sources. MariaDB counts as MySQL. */
public enum Dialect {
    MYSQL,
    POSTGRESQL,
    H2;

    /** The name as a quoted identifier. */
    public String quote(String name) {
        String mark = this == MYSQL ? "`" : "\"";
        return mark + name.replace(mark, mark + mark) + mark;
    }

    /** The name as a quoted identifier, after its schema if there is one. */
    public String quote(@Nullable String schema, String name) {
        return schema == null ? quote(name) : quote(schema) + "." + quote(name);
    }
}
