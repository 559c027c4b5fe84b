package io.kerf.benchmark;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.function.LongUnaryOperator;

/** What a client does, written once for all subjects. */
final class Workloads {
    static final int BATCH = 1000;
    private static final String SELECT = "SELECT id, price, remark FROM purchase";
    static final String POINT = SELECT + " WHERE customer = ? AND id = ?";

    /** Does the operations of these numbers, and gives a digest of what it has read. */
    interface Work {
        long run(long first, int count) throws Exception;
    }

    private interface Operation {
        long run(long number) throws SQLException;
    }

    private Workloads() {}

    private static Work repeat(Operation operation) {
        return (first, count) -> {
            long digest = 0;
            for (int i = 0; i < count; i++) {
                digest = digest * 31 + operation.run(first + i);
            }
            return digest;
        };
    }

    /** One row, by a prepared statement that is used again. */
    static Work point(Shop shop, Held held) throws SQLException {
        return point(held, shop::pick);
    }

    static Work point(Held held, LongUnaryOperator ids) throws SQLException {
        PreparedStatement[] selects = held.prepare(POINT, Shop.PURCHASE);
        return repeat(n -> {
            long id = ids.applyAsLong(n);
            return select(selects[held.subject().shard(id)], id);
        });
    }

    /** One row, by a connection and a statement that are closed afterwards, as frameworks do it. */
    static Work connect(Shop shop, Held held) {
        Subject subject = held.subject();
        String[] texts = subject.texts(POINT, Shop.PURCHASE);
        return repeat(n -> {
            long id = shop.pick(n);
            int shard = subject.shard(id);
            try (Connection connection =
                            subject.sources().get(subject.source(shard)).open();
                    PreparedStatement select = connection.prepareStatement(texts[shard])) {
                return select(select, id);
            }
        });
    }

    /** One row, with its keys in the text. */
    static Work literal(Shop shop, Held held) {
        String[] texts = held.subject().texts(SELECT, Shop.PURCHASE);
        return repeat(n -> {
            long id = shop.pick(n);
            int shard = held.subject().shard(id);
            try (Statement select = held.to(shard).createStatement()) {
                return digest(select.executeQuery(
                        texts[shard] + " WHERE customer = " + Shop.customer(id) + " AND id = " + id));
            }
        });
    }

    /** One auto-committed row. */
    static Work insert(Held held) throws SQLException {
        PreparedStatement[] inserts = inserts(held, Shop.RECEIPT);
        return repeat(id -> withRow(inserts[held.subject().shard(id)], id).executeUpdate());
    }

    /** A thousand rows over all shards, and a commit. */
    static Work batches(Held held, String table) throws SQLException {
        PreparedStatement[] inserts = inserts(held, table);
        held.begin();
        return (first, count) -> {
            for (long id = first * BATCH; id < (first + count) * BATCH; id++) {
                withRow(inserts[held.subject().shard(id)], id).addBatch();
                if (id % BATCH == BATCH - 1) {
                    for (PreparedStatement insert : inserts) {
                        insert.executeBatch();
                    }
                    held.commit();
                }
            }
            return 0;
        };
    }

    /** The next twenty rows along an index, from all shards. */
    static Work top20(Shop shop, Held held) throws SQLException {
        PreparedStatement[] selects = held.prepare(
                "SELECT placed, price, remark FROM purchase WHERE placed >= ? ORDER BY placed LIMIT 20", Shop.PURCHASE);
        return repeat(n -> {
            for (PreparedStatement select : selects) {
                select.setInt(1, (int) shop.pick(n));
            }
            return merge(selects, 20);
        });
    }

    /** Every row, in the order of the key. */
    static Work scan(Shop shop, Held held) throws SQLException {
        PreparedStatement[] selects = held.prepare(SELECT + " ORDER BY id", Shop.PURCHASE);
        for (PreparedStatement select : selects) {
            select.setFetchSize(1000);
        }
        return repeat(n -> merge(selects, shop.rows()));
    }

    /** Counts and sums of 400 rows from all shards, in 11 groups. */
    static Work group(Shop shop, Held held) throws SQLException {
        PreparedStatement[] selects = held.prepare(
                "SELECT kind, COUNT(*), SUM(price) FROM purchase WHERE placed BETWEEN ? AND ? GROUP BY kind",
                Shop.PURCHASE);
        return repeat(n -> {
            long[] totals = new long[22];
            for (PreparedStatement select : selects) {
                select.setLong(1, shop.pick(n));
                select.setLong(2, shop.pick(n) + 399);
                try (ResultSet rows = select.executeQuery()) {
                    while (rows.next()) {
                        int at = 2 * rows.getInt(1);
                        // A middleware that gave a group in two parts must not get the right sum.
                        boolean add = selects.length > 1;
                        totals[at] = (add ? totals[at] : 0) + rows.getLong(2);
                        totals[at + 1] = (add ? totals[at + 1] : 0) + rows.getLong(3);
                    }
                }
            }
            return Arrays.hashCode(totals);
        });
    }

    /** Digests each actual table of receipts by itself, so that a misplaced row shows, and empties it. */
    static long collectReceipts(Shop shop) throws SQLException {
        long digest = 0;
        try (Held held = new Held(shop.byHand())) {
            String sql = "SELECT id, customer + placed + kind + price, remark FROM receipt ORDER BY id";
            for (PreparedStatement select : held.prepare(sql, Shop.RECEIPT)) {
                digest = digest * 31 + digest(select.executeQuery());
            }
            held.executeOnEach("TRUNCATE TABLE receipt", Shop.RECEIPT);
        }
        return digest;
    }

    private static PreparedStatement[] inserts(Held held, String table) throws SQLException {
        return held.prepare(
                "INSERT INTO " + table + " (id, customer, placed, kind, price, remark) VALUES (?, ?, ?, ?, ?, ?)",
                table);
    }

    private static PreparedStatement withRow(PreparedStatement insert, long id) throws SQLException {
        insert.setLong(1, id);
        insert.setLong(2, Shop.customer(id));
        insert.setInt(3, (int) (id * 15_485_863 % Overhead.ROWS));
        insert.setInt(4, (int) (id % 11));
        insert.setInt(5, (int) (id % 5003));
        insert.setString(6, "remark number " + id);
        return insert;
    }

    private static long select(PreparedStatement select, long id) throws SQLException {
        select.setLong(1, Shop.customer(id));
        select.setLong(2, id);
        long digest = digest(select.executeQuery());
        if (digest == 0) {
            throw new SQLException("Purchase " + id + " was not found");
        }
        return digest;
    }

    private static long digest(ResultSet rows) throws SQLException {
        try (rows) {
            long digest = 0;
            while (rows.next()) {
                digest = digest(digest, rows.getLong(1), rows);
            }
            return digest;
        }
    }

    private static long digest(long earlier, long key, ResultSet row) throws SQLException {
        return earlier * 1_000_003
                + key * 8191
                + row.getLong(2) * 127
                + row.getString(3).hashCode();
    }

    /** What a careful programmer would write to merge a few results by their first column. */
    private static long merge(PreparedStatement[] selects, int limit) throws SQLException {
        if (selects.length == 1) {
            return digest(selects[0].executeQuery());
        }
        ResultSet[] open = new ResultSet[selects.length];
        long[] heads = new long[selects.length];
        int live = 0;
        for (PreparedStatement select : selects) {
            ResultSet rows = select.executeQuery();
            if (rows.next()) {
                heads[live] = rows.getLong(1);
                open[live++] = rows;
            }
        }
        long digest = 0;
        for (int left = limit; left > 0 && live > 0; left--) {
            int first = 0;
            for (int i = 1; i < live; i++) {
                first = heads[i] < heads[first] ? i : first;
            }
            digest = digest(digest, heads[first], open[first]);
            if (open[first].next()) {
                heads[first] = open[first].getLong(1);
            } else {
                open[first].close();
                open[first] = open[--live];
                heads[first] = heads[live];
            }
        }
        for (int i = 0; i < live; i++) {
            open[i].close();
        }
        return digest;
    }
}
