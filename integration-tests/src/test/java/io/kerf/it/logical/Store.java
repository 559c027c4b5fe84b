package io.kerf.it.logical;

import static io.kerf.it.support.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The rules and tables that these tests share. */
final class Store {
    private static final String RULES = """
            rules:
            - !SHARDING
              tables:
                people:
                  actualDataNodes: ds_${0..1}.people
                  databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: source}}
                share:
                  actualDataNodes: ds_${0..1}.share
                  databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: source}}
                events:
                  actualDataNodes: ds_1.events_20240${1..3}
                  tableStrategy: {standard: {shardingColumn: seen, shardingAlgorithmName: month}}
              autoTables:
                orders: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}}
                archive: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}}
                items: {shardingStrategy: {standard: {shardingColumn: order_id, shardingAlgorithmName: four}}}
                notes: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: six}}}
              bindingTables: ['orders,items']
              shardingAlgorithms:
                source: {type: INLINE, props: {algorithm-expression: 'ds_${id % 2}'}}
                four: {type: MOD, props: {sharding-count: 4}}
                six: {type: MOD, props: {sharding-count: 6}}
                month:
                  type: INTERVAL
                  props:
                    datetime-pattern: yyyy-MM-dd
                    datetime-lower: '2024-01-01'
                    datetime-upper: '2024-03-31'
                    sharding-suffix-pattern: yyyyMM
                    datetime-interval-unit: MONTHS
            - !BROADCAST
              tables: [products, goods]
            - !SINGLE
              tables: [ds_0.near, ds_1.far, ds_1.sales.leads]
            """;

    private Store() {}

    /** With eight orders, two on each shard, and two products. */
    static Twin start(Backend backend) throws SQLException {
        Twin twin = Twin.start(backend, 2, RULES);
        twin.execute(
                "CREATE TABLE orders (id INT NOT NULL PRIMARY KEY, qty INT, note VARCHAR(20) DEFAULT 'orders_0')",
                "CREATE TABLE products (id INT NOT NULL PRIMARY KEY, price INT)",
                "INSERT INTO orders VALUES (1, 8, 'a'), (2, 7, 'B'), (3, 6, 'c'), (4, 5, 'D'), (5, 4, 'e'), (6, 3, 'F'),"
                        + " (7, 2, 'g'), (8, 1, 'H')",
                "INSERT INTO products VALUES (1, 10), (2, 20)");
        return twin;
    }

    static List<String> column(Connection connection, String sql, Object... parameters) throws SQLException {
        return rows(connection, sql, parameters).stream()
                .map(row -> String.valueOf(row.get(0)))
                .toList();
    }

    static SQLException failure(Connection connection, String sql) {
        Answer answer = Answer.of(connection, sql);
        assertThat(answer).as(sql).isInstanceOf(Answer.Failure.class);
        return ((Answer.Failure) answer).error();
    }
}
