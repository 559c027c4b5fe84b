package io.kerf.benchmark;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;

/**
 * One way to reach the shop's rows. By hand, a client sees each source and table. Through a middleware it sees one of
 * each, so the same client code serves both.
 */
record Subject(String name, List<Opener> sources, int tables) {
    interface Opener {
        Connection open() throws SQLException;
    }

    static Subject middleware(String name, String url) throws SQLException {
        // DriverManager would ask every other driver first, for each connection.
        Driver driver = DriverManager.getDriver(url);
        Properties none = new Properties();
        driver.connect(url, none).close();
        return new Subject(name, List.of(() -> driver.connect(url, none)), 1);
    }

    int shards() {
        return sources.size() * tables;
    }

    int shard(long id) {
        return (int) (Shop.customer(id) % sources.size() * tables + id % tables);
    }

    int source(int shard) {
        return shard / tables;
    }

    /** For each shard, the text with its own name for the table. */
    String[] texts(String sql, String table) {
        String[] texts = new String[shards()];
        Arrays.setAll(texts, shard -> tables == 1 ? sql : sql.replace(table, table + "_" + shard % tables));
        return texts;
    }
}
