package io.kerf.it.federation;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.api.merge.Sent;
import io.kerf.api.run.ExecutionListener;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.plugin.federation.FederationPlugin;
import io.kerf.plugin.sharding.ShardingPlugin;
import io.kerf.plugin.single.SinglePlugin;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The tables "one" and "two", each sharded by its own id over two sources, and the broadcast table "kinds". */
final class Pair {
    static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                one: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}}
                two: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}}
                three: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}}
              shardingAlgorithms:
                by_id: {type: MOD, props: {sharding-count: 4}}
            - !BROADCAST
              tables: [kinds]
            """;

    /** Notes each statement that goes to a source. */
    static final class Log implements KerfPlugin, ExecutionListener {
        final List<Sent> sent = new CopyOnWriteArrayList<>();

        @Override
        public String name() {
            return "log";
        }

        @Override
        public void install(Settings settings, Registry registry) {
            registry.addListener(this);
        }

        @Override
        public void started(String source, String sql) {
            sent.add(new Sent(source, sql));
        }
    }

    private Pair() {}

    static KerfPlugin[] plugins(Log log) {
        return new KerfPlugin[] {new ShardingPlugin(), new SinglePlugin(), new FederationPlugin(), log};
    }

    /** Row n of "one" refers to row n + 1 of "two". */
    static Twin start(Backend backend, int rows, String settings, Log log) throws SQLException {
        Twin twin = Twin.start(backend, 2, RULES + settings, plugins(log));
        twin.execute(
                "CREATE TABLE kinds (kind INT PRIMARY KEY, label VARCHAR(9))",
                "INSERT INTO kinds VALUES (0, 'zero'), (1, 'odd'), (2, 'even'), (3, 'odd'), (4, 'even')");
        for (String table : List.of("one", "two")) {
            twin.execute("CREATE TABLE " + table
                    + " (id INT PRIMARY KEY, ref INT, kind INT, price DECIMAL(9,2), note VARCHAR(20))");
            for (int first = 0; first < rows; first += 2000) {
                twin.execute(IntStream.range(first, Math.min(rows, first + 2000))
                        .mapToObj(id -> "(%d, %d, %d, %d.25, 'note %d')".formatted(id, id + 1, id % 5, id % 97, id))
                        .collect(Collectors.joining(", ", "INSERT INTO " + table + " VALUES ", "")));
            }
            twin.execute("CREATE INDEX " + table + "_ref ON " + table + " (ref)");
        }
        return twin;
    }
}
