package io.kerf.benchmark;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/** The CPU and the bytes that a middleware adds to hand-routed JDBC, on a database that costs next to nothing. */
final class Overhead {
    static final int ROWS = 200_000;

    private interface Start {
        Workloads.Work on(Shop shop, Held held) throws SQLException;
    }

    /** Kerf may add one {@code share}-th of what ShardingSphere adds. */
    private record Case(String name, int share, boolean writes, Start start) {}

    private static final List<Case> CASES = List.of(
            new Case("point", 20, false, Workloads::point),
            new Case("connect", 20, false, Workloads::connect),
            new Case("insert", 20, true, (shop, held) -> Workloads.insert(held)),
            new Case("literal", 15, false, Workloads::literal),
            new Case("batch", 8, true, (shop, held) -> Workloads.batches(held, Shop.RECEIPT)),
            new Case("scan", 8, false, Workloads::scan),
            new Case("top20", 3, false, Workloads::top20),
            new Case("group", 3, false, Workloads::group));

    private Overhead() {}

    static Shop shop() throws Exception {
        Shop shop = new Shop(Server.H2::create, "overhead", 4, ROWS);
        shop.add(Shop.RECEIPT);
        shop.executeOnEach("CREATE INDEX purchase_placed ON purchase (placed)", Shop.PURCHASE);
        shop.executeOnEach("ANALYZE TABLE purchase", Shop.PURCHASE);
        return shop;
    }

    static void measure() throws Exception {
        List<String> chosen = Options.chosen(CASES.stream().map(Case::name).toList());
        try (Shop shop = shop()) {
            List<Subject> subjects = shop.subjects();
            for (Case each : CASES) {
                if (chosen.contains(each.name())) {
                    report(each, measure(each, shop, subjects));
                }
            }
        }
    }

    private static Rounds<Meter.Cost> measure(Case each, Shop shop, List<Subject> subjects) throws Exception {
        try (Held hand = new Held(subjects.get(0));
                Held kerf = new Held(subjects.get(1));
                Held peer = new Held(subjects.get(2))) {
            Start start = each.start();
            return new Meter(
                            List.of(start.on(shop, hand), start.on(shop, kerf), start.on(shop, peer)),
                            () -> each.writes() ? Workloads.collectReceipts(shop) : 0)
                    .measure(31, 0.05, 16);
        }
    }

    private static void report(Case each, Rounds<Meter.Cost> rounds) throws IOException {
        double kerf = rounds.added(1, Meter.Cost::cpuNanos);
        double peer = rounds.added(2, Meter.Cost::cpuNanos);
        Report.add(new Line(
                "CPU added on H2, as a share of ShardingSphere's",
                each.name(),
                Line.time(rounds.median(0, Meter.Cost::cpuNanos)),
                Line.plus(Line.time(kerf)),
                Line.plus(Line.time(peer)),
                kerf / peer,
                Line.Target.share(each.share())));
        double bytes = rounds.added(1, Meter.Cost::bytes);
        Line allocation = new Line(
                "Bytes added on H2",
                each.name(),
                Line.count(rounds.median(0, Meter.Cost::bytes)),
                Line.plus(Line.count(bytes)),
                Line.plus(Line.count(rounds.added(2, Meter.Cost::bytes))),
                bytes,
                Line.Target.atMost(300));
        if (each.name().equals("point")) {
            Report.add(allocation);
        } else {
            Report.progress(allocation);
        }
    }
}
