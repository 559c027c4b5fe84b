package io.kerf.benchmark;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The CPU of a new JVM up to its first row, with its compiler's and its collector's. */
final class StartUp {
    private static final long ID = 777;

    /** Of the distribution's jars, those that the README tells an application to depend on. */
    private static final Pattern KERF = Pattern.compile(
            "(kernel-|plugin-(sharding|single|federation)|antlr4|HikariCP|java-semver|pf4j|slf4j|snakeyaml).*\\.jar");

    private static final Pattern DRIVERS = Pattern.compile("(h2|postgresql)-.*\\.jar");

    /** How to start one subject. */
    record Launch(String classPath, String url, String sql) {
        static Launch kerf(Path configuration) throws IOException {
            return new Launch(jars(KERF) + jars(DRIVERS), "jdbc:kerf:absolutepath:" + configuration, Workloads.POINT);
        }

        static Launch byHand(Shop shop) throws IOException {
            Subject subject = shop.byHand();
            int shard = subject.shard(ID);
            return new Launch(
                    jars(DRIVERS),
                    shop.url(subject.source(shard)),
                    subject.texts(Workloads.POINT, Shop.PURCHASE)[shard]);
        }
    }

    private StartUp() {}

    /** Copies, since an engine in the distribution's own folder would load all its plugins. */
    private static String jars(Pattern names) throws IOException {
        Path folder = Files.createDirectories(Options.file("application"));
        StringBuilder path = new StringBuilder();
        try (Stream<Path> files = Files.walk(Options.kerf(), 2)) {
            for (Path file : files.sorted().toList()) {
                if (names.matcher(file.getFileName().toString()).matches()) {
                    Path copy = folder.resolve(file.getFileName());
                    path.append(Files.copy(file, copy, StandardCopyOption.REPLACE_EXISTING))
                            .append(File.pathSeparator);
                }
            }
        }
        return path.toString();
    }

    static void measure(Server server) throws Exception {
        // H2 runs inside the new JVM, so its databases are files, and closed meanwhile.
        Shop.Databases databases = server == Server.H2
                ? name -> "jdbc:h2:file:" + Options.file(name) + Server.H2_SETTINGS.replace(";DB_CLOSE_DELAY=-1", "")
                : server::create;
        List<Launch> launches;
        try (Shop shop = new Shop(databases, "startup", 4, 1000)) {
            Path file = shop.configuration(url -> url);
            launches = List.of(
                    Launch.byHand(shop),
                    Launch.kerf(file),
                    new Launch(
                            Files.readString(Options.built().resolve("libraries")),
                            "jdbc:shardingsphere:absolutepath:" + file,
                            Workloads.POINT));
        }
        Rounds<Double> rounds = measure(launches);
        Report.add(new Line(
                "CPU from the JVM's start to the first row, as a share of ShardingSphere's",
                server.label,
                Line.time(rounds.median(0, cpu -> cpu)),
                Line.time(rounds.median(1, cpu -> cpu)),
                Line.time(rounds.median(2, cpu -> cpu)),
                rounds.ratio(1, 2, cpu -> cpu),
                Line.Target.share(4)));
    }

    /** In nanoseconds. */
    static Rounds<Double> measure(List<Launch> launches) throws Exception {
        return Rounds.of(launches.size(), Options.rounds(12), subject -> cpu(launches.get(subject)));
    }

    private static double cpu(Launch launch) throws IOException, InterruptedException {
        List<String> lines = Program.run(List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        Options.built().resolve("classes") + File.pathSeparator + launch.classPath(),
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
                        FirstRow.class.getName(),
                        launch.url(),
                        launch.sql(),
                        String.valueOf(Shop.customer(ID)),
                        String.valueOf(ID)))
                .lines()
                .toList();
        if (!lines.get(lines.size() - 1).endsWith(" " + ID)) {
            throw new IllegalStateException("The wrong row from " + launch.url() + ": " + lines);
        }
        return Double.parseDouble(lines.get(lines.size() - 2));
    }
}
