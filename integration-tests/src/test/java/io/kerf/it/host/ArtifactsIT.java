package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.plugin.ApiVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the build gives to others. */
class ArtifactsIT {
    private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

    @Test
    void eachLibraryIsInTheBomWithItsSourcesAndJavadoc() throws IOException {
        List<Path> modules;
        try (Stream<Path> folders = Files.list(ROOT)) {
            modules = folders.filter(
                            folder -> folder.getFileName().toString().matches("(kernel|plugin)-.*|proxy|test-kit"))
                    .toList();
        }
        assertThat(modules).hasSizeGreaterThanOrEqualTo(10);
        for (Path module : modules) {
            String artifact = module.getFileName().toString().replace("test-kit", "kerf-test-kit");
            assertThat(ROOT.resolve("bom/pom.xml")).content().contains("<artifactId>" + artifact + "</artifactId>");
            String stem = module + "/target/" + artifact + "-" + ApiVersion.CURRENT;
            assertThat(entries(stem + "-sources.jar")).contains("module-info.java");
            assertThat(entries(stem + "-javadoc.jar")).contains("index.html");
        }
        assertThat(Command.DISTRIBUTION.resolve("LICENSE")).content().contains("Apache License", "Version 2.0");
    }

    private static List<String> entries(String path) throws IOException {
        try (JarFile jar = new JarFile(path)) {
            return jar.stream().map(JarEntry::getName).toList();
        }
    }

    @Test
    void aFreshCopyRunsTheDemoAndBuildsTheSameBytes(@TempDir Path folder) throws Exception {
        Path copy = Files.createDirectory(folder.resolve("a fresh copy"));
        Command command = new Command(folder);
        String sources =
                "tar -C \"$0\" -cf - --exclude=target --exclude=.git --exclude='*.jar' . | tar -C \"$1\" -xf -";
        command.run("sh", "-c", sources, ROOT, copy).clean();
        Command.Result demo =
                command.run(Files.createSymbolicLink(folder.resolve("kerf"), copy.resolve("kerf")), "demo");
        assertThat(demo.status()).as(demo.err()).isZero();
        assertThat(demo.out()).contains("ds_1");

        String archive = "distribution/target/kerf-" + ApiVersion.CURRENT + ".tar.gz";
        assertThat(Files.mismatch(copy.resolve(archive), ROOT.resolve(archive)))
                .as(command.run("diff", "-rq", Command.DISTRIBUTION, copy.resolve("distribution/target/kerf"))
                        .out())
                .isNegative();
    }
}
