package io.kerf.benchmark;

import java.util.ArrayList;
import java.util.List;

/** Whether a point select and the start cost more with many shards or tables than with eight. */
final class Scale {
    private static final int ROWS = 50_000;
    private static final int TABLES = 2048;
    private static final String GROUP = "Kerf's cost, as a multiple of that with 8 shards";
    private static final List<String> LARGE = List.of("4,096 shards", "10,000 tables");

    private Scale() {}

    static void measure() throws Exception {
        List<String> chosen = Options.chosen(List.of("point", "startup"));
        try (Shop few = new Shop(Server.H2::create, "few", 4, ROWS);
                Shop shards = new Shop(Server.H2::create, "shards", TABLES, ROWS);
                Shop tables = new Shop(Server.H2::create, "tables", 4, ROWS)) {
            tables.addSingleTables(10_000);
            List<Shop> shops = List.of(few, shards, tables);
            if (chosen.contains("point")) {
                point(shops);
                spread(few, shards);
            }
            if (chosen.contains("startup")) {
                startUp(shops);
            }
        }
    }

    /** The same keys in each layout, which lie on eight shards. */
    private static void point(List<Shop> shops) throws Exception {
        List<Workloads.Work> subjects = new ArrayList<>();
        for (Shop shop : shops) {
            subjects.add(Workloads.point(new Held(shop.kerf()), n -> n / 4 % (ROWS / TABLES) * TABLES + n % 4));
        }
        Rounds<Meter.Cost> rounds = new Meter(subjects, () -> 0L).measure(21, 0.05, 8);
        for (int large = 1; large < shops.size(); large++) {
            Report.add(new Line(
                    GROUP,
                    "point select, " + LARGE.get(large - 1),
                    "",
                    pair(rounds.median(0, Meter.Cost::cpuNanos), rounds.median(large, Meter.Cost::cpuNanos)),
                    "",
                    rounds.ratio(large, 0, Meter.Cost::cpuNanos),
                    Line.Target.atMost(1.2)));
        }
    }

    /**
     * Keys on all shards. H2 itself is slower with thousands of tables in use, so each layout's CPU is taken relative to
     * that of hand-routed statements which stay prepared.
     */
    private static void spread(Shop few, Shop many) throws Exception {
        List<Workloads.Work> subjects = new ArrayList<>();
        for (Shop shop : List.of(few, many)) {
            subjects.add(Workloads.point(shop, new Held(shop.byHand())));
            subjects.add(Workloads.point(shop, new Held(shop.kerf())));
        }
        Rounds<Meter.Cost> rounds = new Meter(subjects, () -> 0L).measure(21, 0.05, 6);
        Report.add(new Line(
                GROUP,
                "selects spread over all 4,096",
                pair(rounds.median(0, Meter.Cost::cpuNanos), rounds.median(2, Meter.Cost::cpuNanos)),
                pair(rounds.median(1, Meter.Cost::cpuNanos), rounds.median(3, Meter.Cost::cpuNanos)),
                "",
                rounds.ratio(3, 2, Meter.Cost::cpuNanos) / rounds.ratio(1, 0, Meter.Cost::cpuNanos),
                Line.Target.atMost(1.2)));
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
                        GROUP,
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
