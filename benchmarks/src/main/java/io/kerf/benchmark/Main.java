package io.kerf.benchmark;

import java.util.Locale;

/** One part of {@code benchmarks/run}, in a JVM of its own. Takes the part's name, and that of a server. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        int status = 0;
        try {
            run(args[0], args.length > 1 ? Server.valueOf(args[1].toUpperCase(Locale.ROOT)) : Server.H2);
        } catch (Exception e) {
            e.printStackTrace(System.err);
            status = 1;
        }
        // ShardingSphere leaves threads that would keep the JVM alive.
        System.exit(status);
    }

    private static void run(String part, Server server) throws Exception {
        switch (part) {
            case "overhead" -> Overhead.measure();
            case "selects" -> Selects.measure(server);
            case "startup" -> StartUp.measure(server);
            case "scale" -> Scale.measure();
            case "proxy" -> Proxies.measure(server);
            case "stages" -> Stages.measure();
            case "commit" -> CommitBenchmark.measure(server);
            case "tpch" -> TpchBenchmark.measure(server);
            case "limits" -> Limits.measure();
            case "soak" -> Soak.measure(server);
            case "report" -> Report.print();
            default -> throw new IllegalArgumentException(part);
        }
    }
}
