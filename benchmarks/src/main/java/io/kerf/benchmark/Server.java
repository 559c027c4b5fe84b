package io.kerf.benchmark;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** The kinds of database. The script starts the two servers, on the first four ports. */
enum Server {
    H2("H2", 7),
    MARIADB("MariaDB", 0),
    POSTGRESQL("PostgreSQL", 2);

    /** ShardingSphere adds these to Connector/J's URL by itself, so here every subject gets them. */
    private static final String CONNECTOR_J = "?useServerPrepStmts=true&cachePrepStmts=true&prepStmtCacheSize=8192"
            + "&prepStmtCacheSqlLimit=2048&useLocalSessionState=true&rewriteBatchedStatements=true&useSSL=false"
            + "&cacheServerConfiguration=true&elideSetAutoCommits=true&maintainTimeStats=false";

    /** Without the last, H2 would answer a repeated query from its last result. */
    static final String H2_SETTINGS = ";MODE=MySQL;DATABASE_TO_UPPER=false;DB_CLOSE_DELAY=-1;OPTIMIZE_REUSE_RESULTS=0";

    final String label;
    private final int offset;

    Server(String label, int offset) {
        this.label = label;
        this.offset = offset;
    }

    int port() {
        return Options.port(offset);
    }

    /** With the driver that Kerf's distribution has. */
    String url(int port, String database) {
        return switch (this) {
            case H2 -> "jdbc:h2:mem:" + database + H2_SETTINGS;
            case MARIADB -> "jdbc:mariadb://127.0.0.1:" + port + "/" + database;
            case POSTGRESQL -> "jdbc:postgresql://127.0.0.1:" + port + "/" + database;
        };
    }

    /** The database that server 0 or 1 starts with. */
    String home(int server) {
        return url(port() + server, this == MARIADB ? "bank" : "postgres");
    }

    /** Makes an empty database, and gives its URL. */
    String create(String database) throws SQLException {
        if (this == H2) {
            return url(0, database);
        }
        try (Connection admin = connect(home(0))) {
            execute(admin, "CREATE DATABASE " + database);
        }
        return url(port(), database);
    }

    /** As {@link #create}, with the driver that ShardingSphere is made for. */
    String createForPeer(String database) throws SQLException {
        String url = create(database);
        return this == MARIADB ? url.replace("jdbc:mariadb", "jdbc:mysql") + CONNECTOR_J : url;
    }

    static Connection connect(String url) throws SQLException {
        return DriverManager.getConnection(url, Options.USER, Options.password());
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** The first column of the first row. */
    static String value(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            return rows.getString(1);
        }
    }
}
