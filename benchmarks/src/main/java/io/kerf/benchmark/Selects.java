package io.kerf.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ToDoubleFunction;

/** Point selects a second, on a real server. By hand, each thread keeps its connections and its statements. */
final class Selects {
    private Selects() {}

    static void measure(Server server) throws Exception {
        try (Shop shop = new Shop(server::createForPeer, "selects", 4, 40_000)) {
            List<Subject> subjects = shop.subjects();
            for (int threads : List.of(1, 8)) {
                Rounds<Meter.Cost> rounds = measure(shop, subjects, threads);
                ToDoubleFunction<Meter.Cost> rate = cost -> threads * 1e9 / cost.nanos();
                Report.add(new Line(
                        "Point selects a second, as a share of hand-routed ones",
                        server.label + ", " + threads + (threads == 1 ? " thread" : " threads"),
                        Line.count(rounds.median(0, rate)),
                        Line.count(rounds.median(1, rate)),
                        Line.count(rounds.median(2, rate)),
                        rounds.ratio(1, 0, rate),
                        Line.Target.atLeast(0.95)));
                Report.progress("  the client's CPU for each: by hand %s, Kerf %s"
                        .formatted(
                                Line.time(rounds.median(0, Meter.Cost::cpuNanos) / threads),
                                Line.plus(Line.time(rounds.added(1, Meter.Cost::cpuNanos) / threads))));
            }
        }
    }

    private static Rounds<Meter.Cost> measure(Shop shop, List<Subject> subjects, int threads) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        List<Held> open = new ArrayList<>();
        try {
            List<Workloads.Work> teams = new ArrayList<>();
            for (Subject subject : subjects) {
                List<Workloads.Work> clients = new ArrayList<>();
                for (int i = 0; i < threads; i++) {
                    Held held = new Held(subject);
                    open.add(held);
                    clients.add(Workloads.point(shop, held));
                }
                teams.add((first, count) -> together(pool, clients, first, count));
            }
            // One thread's rate swings by a fifth with the cores that it and the server get, and only many turns even
            // that out.
            Meter meter = new Meter(teams, () -> 0L);
            return threads == 1 ? meter.measure(1800, 0.005, 30) : meter.measure(180, 0.1, 30);
        } finally {
            pool.shutdown();
            for (Held held : open) {
                held.close();
            }
        }
    }

    /** Each client does {@code count} operations of its own. */
    private static long together(ExecutorService pool, List<Workloads.Work> clients, long first, int count)
            throws InterruptedException, ExecutionException {
        List<Callable<Long>> tasks = new ArrayList<>();
        for (Workloads.Work client : clients) {
            long own = first * clients.size() + (long) tasks.size() * count;
            tasks.add(() -> client.run(own, count));
        }
        long digest = 0;
        for (Future<Long> done : pool.invokeAll(tasks)) {
            digest += done.get();
        }
        return digest;
    }
}
