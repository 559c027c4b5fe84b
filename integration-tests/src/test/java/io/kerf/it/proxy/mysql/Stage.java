package io.kerf.it.proxy.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import java.io.IOException;
import java.net.URI;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A proxy over two sources beside one unsharded database, once for each driver that the sources may have. */
enum Stage {
    MARIADB_DRIVER("mariadb"),
    CONNECTOR_J("mysql");

    static final String RULES = """
            rules:
            - !SHARDING
              tables:
                kinds:
                  actualDataNodes: ds_${0..1}.kinds_${0..1}
                  databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: source}}
                  tableStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: kind}}
                item:
                  actualDataNodes: ds_${0..1}.item
                  databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: source}}
                sbtest1:
                  actualDataNodes: ds_${0..1}.sbtest1
                  databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: source}}
              shardingAlgorithms:
                source: {type: INLINE, props: {algorithm-expression: 'ds_${id % 2}'}}
                kind: {type: INLINE, props: {algorithm-expression: 'kinds_${id.intdiv(2) % 2}'}}
            - !BROADCAST
              tables: [copied]
            - !SINGLE
              tables: ['*.*']
              defaultDataSource: ds_0
            """;

    /** The columns of kinds, after its id: a type and three values. */
    private static final String KINDS = """
            tinyint(1) | 0 | 1 | -128
            tinyint unsigned | 255 | 0 | 7
            smallint | -32768 | 32767 | 0
            mediumint unsigned | 16777215 | 0 | 1
            int(6) zerofill | 42 | 4294967295 | 0
            bigint | -9223372036854775808 | 9223372036854775807 | 0
            bigint unsigned | 18446744073709551615 | 0 | 9223372036854775808
            decimal(30,10) | 0.0000000001 | -12345678901234567890.5 | 0
            float | 1.2345678 | -3e38 | 100
            float(7,2) | 10 | 1.256 | -0.5
            double | 1e300 | 0.1 | 100
            double(12,3) | 1e6 | 0.0004 | -2.5
            bit(1) | 1 | 0 | 1
            bit(64) | 18446744073709551615 | 0 | 256
            year | 0 | 2155 | 1901
            date | '0000-00-00' | '2020-02-00' | '9999-12-31'
            time | '-838:59:59' | '100:00:01' | '00:00:00'
            time(3) | '-00:00:00.5' | '25:00:00.001' | '12:00:00'
            datetime | '0000-00-00 00:00:00' | '2021-03-14 02:30:00' | '1000-01-01 00:00:00'
            datetime(6) | '2020-00-00 01:02:03.000004' | '2020-01-01 00:00:00.5' | '1582-10-10 00:00:00'
            timestamp(2) null | '0000-00-00 00:00:00' | '2038-01-01 03:14:07.25' | '1971-01-01 00:00:00'
            char(5) | '' | 'é€' | 'a b'
            varchar(300) | '😀 Ж' | repeat('x', 300) | 'quo''te\\\\'
            varchar(9) charset latin1 | 'ÿ€' | x'81' | 'a'
            text | 'long' | '' | '\\0'
            longtext | 'ü' | '' | 'z'
            binary(3) | x'ff00' | '' | 'abc'
            blob | x'fbfe80' | '' | x'00'
            enum('z','é') | 'é' | 'z' | 'z'
            set('a','b') | 'a,b' | '' | 'b'
            json | '{"a": [1, "é"]}' | 'null' | '1'
            uuid | '123e4567-e89b-12d3-a456-426655440000' | '00000000-0000-0000-0000-000000000001' | null
            inet6 | '::1' | '2001:db8::' | null
            point | point(1, 2) | point(0, -1.5) | null
            """;

    static final int COLUMNS = (int) KINDS.lines().count();

    /** Started on first use, and left to end with the JVM. */
    record Running(RunningProxy proxy, int serverPort, String oracle) {}

    private final String scheme;

    @SuppressWarnings("ImmutableEnumChecker")
    private @Nullable Running running;

    Stage(String scheme) {
        this.scheme = scheme;
    }

    synchronized Running running() throws IOException {
        if (running == null) {
            try {
                String sources = RunningProxy.sources(Backend.MARIADB, 2, 8).replace("jdbc:mariadb", "jdbc:" + scheme);
                URI oracle = URI.create(Backend.MARIADB.createDatabase("oracle").substring("jdbc:".length()));
                running = new Running(
                        RunningProxy.start(sources + RULES + RunningProxy.USERS),
                        oracle.getPort(),
                        oracle.getPath().substring(1));
            } catch (SQLException e) {
                throw new IOException(e);
            }
            fill();
        }
        return running;
    }

    private void fill() throws IOException {
        List<String[]> kinds =
                KINDS.lines().map(line -> line.split(" \\| ", -1)).toList();
        try (Pair pair = pair(0, RawClient.UTF8MB4)) {
            pair.succeed(IntStream.range(0, COLUMNS)
                    .mapToObj(i -> "c" + i + " " + kinds.get(i)[0])
                    .collect(
                            Collectors.joining(", ", "CREATE TABLE kinds (id int PRIMARY KEY, ", ") CHARSET utf8mb4")));
            for (int id = 1; id <= 3; id++) {
                int row = id;
                pair.succeed(kinds.stream()
                        .map(kind -> kind[row])
                        .collect(Collectors.joining(", ", "INSERT INTO kinds VALUES (" + id + ", ", ")")));
            }
            pair.succeed("INSERT INTO kinds (id) VALUES (4)");
            for (String table : List.of("item", "copied", "plain")) {
                pair.succeed("CREATE TABLE " + table
                        + " (id int PRIMARY KEY, n int DEFAULT 5, s varchar(5), b longblob) CHARSET utf8mb4");
            }
        }
    }

    RunningProxy proxy() throws IOException {
        return running().proxy();
    }

    RawClient client(int capabilities, int collation) throws IOException {
        RawClient client = new RawClient(proxy().port());
        assertThat(client.login("root", RunningProxy.PASSWORD, "shop", capabilities, collation))
                .startsWith("ok");
        return client;
    }

    RawClient direct(int capabilities, int collation) throws IOException {
        RawClient direct = new RawClient(running().serverPort());
        assertThat(direct.login(
                        Backend.MARIADB.user(),
                        Backend.MARIADB.password(),
                        running().oracle(),
                        capabilities,
                        collation))
                .startsWith("ok");
        return direct;
    }

    Pair pair(int capabilities, int collation) throws IOException {
        return new Pair(client(capabilities, collation), direct(capabilities, collation));
    }
}
