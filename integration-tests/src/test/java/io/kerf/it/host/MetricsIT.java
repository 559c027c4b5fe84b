package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built plugin with its folder of libraries, in a JVM that has no other Micrometer. */
class MetricsIT {
    private static final String MAIN = """
            import java.lang.management.ManagementFactory;
            import java.net.URL;
            import java.util.concurrent.CompletableFuture;
            public class Main {
                static String diagnose(String command) throws Exception {
                    return (String) ManagementFactory.getPlatformMBeanServer().invoke(
                            new javax.management.ObjectName("com.sun.management:type=DiagnosticCommand"), command,
                            new Object[] {null}, new String[] {String[].class.getName()});
                }
                static long loaders() throws Exception {
                    System.gc();
                    return diagnose("vmClassloaderStats").lines().filter(line -> line.contains("JarLoader")).count();
                }
                static boolean scrape(String port) {
                    try (var in = new URL("http://127.0.0.1:" + port + "/metrics").openStream()) {
                        return new String(in.readAllBytes()).contains("kerf_source_up");
                    } catch (java.io.IOException e) { throw new java.io.UncheckedIOException(e); }
                }
                public static void main(String[] arguments) throws Exception {
                    var builder = io.kerf.engine.Kerf.builder().yaml("dataSources: {a: {url: 'jdbc:h2:mem:'}}");
                    try (var off = builder.build()) {
                        System.out.println("loaded while off: " + diagnose("vmClassHierarchy").contains("io.micrometer"));
                    }
                    try (var kerf = builder.setting("metrics", java.util.Map.of("port", arguments[0])).build()) {
                        var reloaded = new CompletableFuture<Boolean>();
                        var scraped = CompletableFuture.supplyAsync(() -> {
                            boolean all = true;
                            do { all &= scrape(arguments[0]); } while (!reloaded.isDone());
                            return all;
                        });
                        for (int i = 0; i < 3; i++) kerf.reload();
                        reloaded.complete(true);
                        System.out.println("scraped: " + scraped.get());
                        kerf.reload();
                        long deadline = System.nanoTime() + 20_000_000_000L;
                        while (loaders() > kerf.plugins().size() && System.nanoTime() < deadline) scrape(arguments[0]);
                        System.out.println("leaked: " + (loaders() - kerf.plugins().size()));
                    }
                }
            }""";

    @TempDir
    Path folder;

    @Test
    void onTheModulePathItLoadsNothingUntilAskedAndReloadsWithoutAGapOrALeak() throws Exception {
        int port = Ports.free();
        Path main = Files.writeString(folder.resolve("Main.java"), MAIN);
        assertThat(new Command(folder)
                        .java(
                                "-XX:TieredStopAtLevel=1",
                                "-XX:SoftRefLRUPolicyMSPerMB=0",
                                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                                "-p",
                                Command.DISTRIBUTION.resolve("lib"),
                                "--add-modules=ALL-MODULE-PATH",
                                main,
                                port)
                        .clean())
                .isEqualTo("loaded while off: false\nscraped: true\nleaked: 0\n");
    }
}
