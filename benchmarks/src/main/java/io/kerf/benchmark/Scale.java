package io.kerf.benchmark;

import java.util.ArrayList;
import java.util.List;

/** Whether a point select and the start cost more with many shards or tables than with eight. */
final class Scale {
    private static final int ROWS = 50_000;
    private static final List<String> LARGE = List.of("4,096 shards", "10,000 tables");

    private Scale() {}

    static void measure() throws Exception {
        List<String> chosen = Options.chosen(List.of("point", "startup"));
        try (Shop few = new Shop(Server.H2::create, "few", 4, ROWS);
                Shop shards = new Shop(Server.H2::create, "shards", 2048, ROWS);
                Shop tables = new Shop(Server.H2::create, "tables", 4, ROWS)) {
            tables.addSingleTables(10_000);
            List<Shop> shops = List.of(few, shards, tables);
            if (chosen.contains("point")) {
                point(shops);
            }
            if (chosen.contains("startup")) {
                startUp(shops);
            }
        }
    }

    /**
     * The selects go to all shards. H2 itself is slower with thousands of tables in use, so each layout's CPU is taken
     * relative to that of hand-routed statements which stay prepared.
     */
    private static void point(List<Shop> shops) throws Exception {
        List<Workloads.Work> subjects = new ArrayList<>();
        for (Shop shop : shops) {
            subjects.add(Workloads.point(shop, new Held(shop.byHand())));
            subjects.add(Workloads.point(shop, new Held(shop.kerf())));
        }
        Rounds<Meter.Cost> rounds = new Meter(subjects, () -> 0L).measure(21, 0.05, 10);
        for (int large = 1; large < shops.size(); large++) {
            int hand = 2 * large;
            Report.add(new Line(
                    "Kerf's cost, as a multiple of that with 8 shards",
                    "point select, " + LARGE.get(large - 1),
                    pair(rounds.median(0, Meter.Cost::cpuNanos), rounds.median(hand, Meter.Cost::cpuNanos)),
                    pair(rounds.median(1, Meter.Cost::cpuNanos), rounds.median(hand + 1, Meter.Cost::cpuNanos)),
                    "",
                    rounds.ratio(hand + 1, hand, Meter.Cost::cpuNanos) / rounds.ratio(1, 0, Meter.Cost::cpuNanos),
                    Line.Target.atMost(1.2)));
        }
    }

    /** The new JVMs reach this one's databases over loopback. */
    private static void startUp(List<Shop> shops) throws Exception {
        int port = Server.H2.port();
        org.h2.tools.Server server = org.h2.tools.Server.createTcpServer("-tcpPort", String.valueOf(port))
                .start();
        try {
            List<StartUp.Launch> launches = new ArrayList<>();
            for (Shop shop : shops) {
                launches.add(StartUp.Launch.kerf(
                        shop.configuration(url -> url.replace("h2:mem:", "h2:tcp://127.0.0.1:" + port + "/mem:"))));
            }
            Rounds<Double> rounds = StartUp.measure(launches);
            for (int large = 1; large < shops.size(); large++) {
                Report.add(new Line(
                        "Kerf's cost, as a multiple of that with 8 shards",
                        "start-up, " + LARGE.get(large - 1),
                        "",
                        pair(rounds.median(0, cpu -> cpu), rounds.median(large, cpu -> cpu)),
                        "",
                        rounds.ratio(large, 0, cpu -> cpu),
                        Line.Target.atMost(2)));
            }
        } finally {
            server.stop();
        }
    }

    private static String pair(double few, double many) {
        return Line.time(few) + " → " + Line.time(many);
    }
}
