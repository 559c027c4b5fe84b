package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.plugin.ApiVersion;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Projects outside the checkout, built by Maven from nothing but an unpacked distribution. */
class ExamplesIT {
    private static final List<String> EXAMPLES =
            List.of("tenant-router", "tag-rewriter", "count-merger", "crc-algorithm", "slow-log");

    @TempDir
    static Path folder;

    private static Path home;
    private static String buildLog;

    private static Command.Result kerf(Object... arguments) throws Exception {
        return new Command(folder).run(home.resolve("bin/kerf"), arguments);
    }

    /** One run of Maven builds them all, which saves a minute. */
    @BeforeAll
    static void build() throws Exception {
        Command command = new Command(folder);
        String name = "kerf-" + ApiVersion.CURRENT;
        Path tools = Files.createDirectory(folder.resolve("R&D tools"));
        command.run("tar", "-xzf", Command.DISTRIBUTION.resolveSibling(name + ".tar.gz"), "-C", tools)
                .clean();
        home = tools.resolve(name);

        assertThat(kerf("plugin", "new", "region-router").clean()).contains("!REGION_ROUTER");
        String generated = Files.readString(folder.resolve("region-router/pom.xml"));
        String repository = generated.substring(generated.indexOf("<repositories>"));
        for (String example : EXAMPLES) {
            command.run("cp", "-R", Path.of("../examples", example).toAbsolutePath(), folder)
                    .clean();
            Path pom = folder.resolve(example).resolve("pom.xml");
            Files.writeString(pom, Files.readString(pom).replace("</project>", repository));
        }
        Files.writeString(
                Files.createDirectory(folder.resolve("embedder")).resolve("pom.xml"),
                EMBEDDER.formatted(ApiVersion.CURRENT, repository));
        String modules = Stream.concat(EXAMPLES.stream(), Stream.of("region-router", "embedder"))
                .collect(Collectors.joining("</module><module>", "<module>", "</module>"));
        Files.writeString(folder.resolve("pom.xml"), """
                <project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>all</artifactId>
                <version>1</version><packaging>pom</packaging><modules>%s</modules></project>""".formatted(modules));

        String quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
        Command.Result built = command.with("MAVEN_OPTS", quick)
                .run(
                        "mvn",
                        "-B",
                        "-ntp",
                        "-Dmaven.repo.local=" + repositoryWithoutKerf(),
                        "-DargLine=" + quick,
                        "package");
        command.run("find", "m2", "-type", "l", "-delete").clean();
        buildLog = built.out();
        assertThat(built.status()).as(buildLog).isZero();
    }

    private static final String EMBEDDER = """
            <project><modelVersion>4.0.0</modelVersion>
            <groupId>example</groupId><artifactId>embedder</artifactId><version>1</version><packaging>pom</packaging>
            <dependencyManagement><dependencies><dependency>
              <groupId>io.kerf</groupId><artifactId>kerf-bom</artifactId><version>%s</version>
              <type>pom</type><scope>import</scope>
            </dependency></dependencies></dependencyManagement>
            <dependencies>
              <dependency><groupId>io.kerf</groupId><artifactId>kernel-engine</artifactId></dependency>
              <dependency><groupId>io.kerf</groupId><artifactId>plugin-sharding</artifactId></dependency>
              <dependency><groupId>io.kerf</groupId><artifactId>plugin-single</artifactId></dependency>
            </dependencies>
            <build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId><version>3.8.1</version>
              <executions><execution><phase>package</phase><goals><goal>copy-dependencies</goal></goals></execution></executions>
            </plugin></plugins></build>
            %s""";

    /** Links to the user's Maven repository, so that nothing is downloaded again, and no Kerf is found or left there. */
    private static Path repositoryWithoutKerf() throws IOException {
        Path real = Path.of(System.getProperty("localRepository", System.getProperty("user.home") + "/.m2/repository"));
        Path own = folder.resolve("m2");
        Files.createDirectories(own.resolve("io"));
        for (Path parent : List.of(real, real.resolve("io"))) {
            for (File child : parent.toFile().listFiles(File::isDirectory)) {
                Path relative = real.relativize(child.toPath());
                if (!List.of("io", "io/kerf", "example").contains(relative.toString())) {
                    Files.createSymbolicLink(own.resolve(relative), child.toPath());
                }
            }
        }
        return own;
    }

    @Test
    void eachHasATestThatPasses() {
        assertThat(buildLog.lines().filter(line -> line.matches(".*Tests run: 1, Failures: 0, Errors: 0, Skipped: 0")))
                .hasSize(EXAMPLES.size() + 1);
    }

    @Test
    void allWorkTogetherWhenDroppedIn() throws Exception {
        for (String example : EXAMPLES) {
            new Command(folder)
                    .run("cp", "-R", example + "/target/plugins/.", home.resolve("plugins"))
                    .clean();
        }
        assertThat(home.resolve("plugins/slowlog.lib/gson.jar")).exists();
        Files.writeString(folder.resolve("all.yaml"), """
                dataSources: {ds_0: {url: 'jdbc:h2:mem:a'}, ds_1: {url: 'jdbc:h2:mem:b'}}
                rules:
                - !TENANT {column: tenant, tables: [invoice], tenants: {acme: ds_0, globex: ds_1}}
                - !TAG {application: billing}
                - !SLOW_LOG {milliseconds: 0, file: slow.json}
                - !SHARDING
                  tables:
                    t: {actualDataNodes: 'ds_${0..1}.t', databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: crc}}}
                  shardingAlgorithms: {crc: {type: CRC32}}
                """);
        String output =
                kerf("sql", "-c", "all.yaml", "--format", "csv", "-e", """
                        CREATE TABLE invoice (tenant VARCHAR(9), total INT); CREATE TABLE t (id INT PRIMARY KEY);
                        INSERT INTO invoice VALUES ('acme', 1), ('globex', 4), ('acme', 4); INSERT INTO t VALUES (1), (4);
                        PREVIEW SELECT total FROM invoice WHERE tenant = 'globex'; PREVIEW SELECT id FROM t WHERE id = 4;
                        PREVIEW SELECT COUNT(*) FROM invoice;
                        SELECT COUNT(*) AS invoices FROM invoice;
                        SELECT SUM(total) AS joined FROM invoice JOIN t ON t.id = total""").clean();
        assertThat(output)
                .contains(
                        "ds_1,/* application=billing */ SELECT total FROM invoice WHERE",
                        "ds_0,/* application=billing */ SELECT id FROM t WHERE",
                        "add the counts",
                        "INVOICES\n3\n",
                        "JOINED\n9\n");
        assertThat(folder.resolve("slow.json")).content().contains("\"source\":\"ds_1\"", "INSERT INTO invoice");
    }

    @Test
    void aNewPluginWorksWhenDroppedIn() throws Exception {
        Files.writeString(folder.resolve("region.yaml"), """
                dataSources: {ds_0: {url: 'jdbc:h2:mem:a'}, ds_1: {url: 'jdbc:h2:mem:b'}}
                rules: [!REGION_ROUTER {column: region, tables: [t], tenants: {1: ds_0, 2: ds_1}}]
                """);
        String sql = "CREATE TABLE t (region INT); PREVIEW SELECT * FROM t WHERE region = '02'";
        assertThat(kerf("sql", "--plugins", "region-router/target/plugins", "-c", "region.yaml", "-e", sql)
                        .clean())
                .contains("ds_1")
                .doesNotContain("ds_0");
    }

    @Test
    void aNewPluginOverwritesNothingAndNeedsAUsableName() throws Exception {
        assertThat(kerf("plugin", "new", "region-router").failure()).contains("exists already");
        assertThat(kerf("plugin", "new", "sharding").failure()).contains("installed already");
        assertThat(kerf("plugin", "new", "2 fast\"").failure()).contains("starts with a letter");
    }

    @Test
    void anEmbedderGetsFewSmallJarsAndNoLoggingBackend() {
        File[] jars = folder.resolve("embedder/target/dependency").toFile().listFiles();
        assertThat(jars).hasSizeBetween(5, 15).noneMatch(jar -> jar.getName()
                .matches("(slf4j-(?!api)|logback|log4j|reload4j).*"));
        assertThat(Arrays.stream(jars).mapToLong(File::length).sum()).isLessThanOrEqualTo(5_000_000);
    }

    @Test
    void theGuidesCodeIsThatOfTheExamples() throws IOException {
        List<String> sources = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Path.of("../examples"))) {
            for (Path file :
                    files.filter(file -> file.toString().endsWith(".java")).toList()) {
                sources.add(Files.readString(file).replaceAll("\\s+", " "));
            }
        }
        List<MatchResult> blocks = Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs/writing-plugins.md")))
                .results()
                .toList();
        assertThat(blocks).isNotEmpty().allSatisfy(block -> assertThat(sources)
                .as(block.group(1))
                .anyMatch(source -> source.contains(block.group(1).strip().replaceAll("\\s+", " "))));
    }
}
