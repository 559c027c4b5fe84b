package io.kerf.benchmark;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.jdbc.Database;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plugin.Plugins;
import io.kerf.engine.session.Caller;
import io.kerf.engine.session.Origin;
import io.kerf.engine.session.Processes;
import io.kerf.engine.session.Session;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** JMH on each stage of the kernel. The last two need a database, so each is also measured by hand. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@SuppressWarnings("NullAway.Init") // JMH sets the states up.
public class Stages {
    private static final Syntax SYNTAX = Syntax.of(Dialect.H2);
    private static final Map<String, String> STATEMENTS = Map.of(
            "point",
            "SELECT id, price, remark FROM purchase WHERE customer = 777 AND id = 777",
            "report",
            "SELECT kind, COUNT(*) AS n, AVG(price) FROM purchase WHERE placed BETWEEN 100 AND 5000"
                    + " AND customer IN (1, 2, 3) AND remark LIKE 'r%' GROUP BY kind HAVING COUNT(*) > 1"
                    + " ORDER BY n DESC LIMIT 5");

    static void measure() throws RunnerException {
        double seconds = Options.seconds(1);
        TimeValue turn = TimeValue.milliseconds((long) (seconds * 1000));
        String names = String.join("|", Options.chosen(List.of("lex", "parse", "plan", "run", "merge")));
        new Runner(new OptionsBuilder()
                        .include("Stages\\.(" + names + ")$")
                        .forks(1)
                        .warmupIterations((int) Math.ceil(Options.warmUp(6) / seconds))
                        .warmupTime(turn)
                        .measurementIterations(Options.rounds(5))
                        .measurementTime(turn)
                        .shouldFailOnError(true)
                        .build())
                .run();
    }

    /** A statement, and a session that has never seen it. */
    @State(Scope.Thread)
    public static class Text {
        @Param({"point", "report"})
        public String statement;

        String sql;
        Lexed lexed;
        Session session;

        @Setup
        public void start() throws Exception {
            sql = Objects.requireNonNull(STATEMENTS.get(statement));
            lexed = Lexed.of(sql, SYNTAX, false);
            Path file = new Shop(Server.H2::create, "stages", 4, 1000).configuration(url -> url);
            Origin origin = new Origin(() -> Configuration.read(file), () -> Plugins.discover(null), Map.of());
            session = new Database(origin, "", new Processes()).open(Caller.EMBEDDED);
        }
    }

    /** Statements whose plans are cached. */
    @State(Scope.Thread)
    public static class Client {
        @Param({"hand", "Kerf"})
        public String subject;

        Workloads.Work point;
        Workloads.Work scan;
        long next;

        @Setup
        public void start() throws Exception {
            Shop shop = new Shop(Server.H2::create, "stages", 4, 1000);
            Held held = new Held(subject.equals("Kerf") ? shop.kerf() : shop.byHand());
            point = Workloads.point(shop, held);
            scan = Workloads.scan(shop, held);
        }
    }

    /** All that literal SQL costs beyond a prepared statement, once its shape has a plan. */
    @Benchmark
    public Object lex(Text text) throws SQLException {
        return Lexed.of(text.sql, SYNTAX, false).shape();
    }

    @Benchmark
    public Object parse(Text text) throws SQLException {
        return Parser.parse(text.lexed);
    }

    /** A miss in the plan cache, with its parse. */
    @Benchmark
    public Object plan(Text text) throws SQLException {
        return text.session.part(text.lexed, false);
    }

    /** A prepared point select. */
    @Benchmark
    public long run(Client client) throws Exception {
        return client.point.run(client.next++, 1);
    }

    /** A thousand ordered rows from eight shards. */
    @Benchmark
    public long merge(Client client) throws Exception {
        return client.scan.run(0, 1);
    }
}
