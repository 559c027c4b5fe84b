package io.kerf.engine.result;

import io.kerf.api.sql.Dialect;

/** The driver under Kerf. They convert some values differently, even the two for MySQL. */
public enum Vendor {
    H2,
    POSTGRESQL,
    MARIADB,
    CONNECTOR_J;

    public static Vendor of(Dialect dialect, String driverName) {
        return switch (dialect) {
            case H2 -> H2;
            case POSTGRESQL -> POSTGRESQL;
            case MYSQL -> driverName.startsWith("MariaDB") ? MARIADB : CONNECTOR_J;
        };
    }
}
