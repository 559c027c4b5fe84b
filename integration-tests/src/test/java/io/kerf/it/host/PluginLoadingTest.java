package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.InstalledPlugin;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginLoadingTest {
    @TempDir
    Path folder;

    private Path jar(String name) {
        return folder.resolve(name + ".jar");
    }

    /** The orders of a plugin's extensions, through which the plugins here report what they saw. */
    private List<Integer> orders(String plugin) throws SQLException {
        return Kerf.plugins(folder).stream()
                .filter(found -> found.name().equals(plugin))
                .flatMap(found -> found.extensions().stream())
                .map(InstalledPlugin.Extension::order)
                .toList();
    }

    private void assertStops(String... parts) {
        assertThatThrownBy(() -> Kerf.plugins(folder))
                .isInstanceOfSatisfying(
                        KerfException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.BAD_PLUGIN))
                .hasMessageContainingAll(parts);
    }

    @Test
    void aDroppedJarJoinsThoseOfTheClassPath() throws Exception {
        PluginJar.plugin("tenant", "registry.addRouter(() -> 150);").write(jar("tenant"));
        Files.writeString(jar("._tenant"), "what macOS leaves beside a file");
        assertThat(Kerf.plugins(folder))
                .contains(new InstalledPlugin(
                        "tenant",
                        "1.2.3",
                        jar("tenant").toString(),
                        List.of(new InstalledPlugin.Extension("router", 150))))
                .extracting(InstalledPlugin::name)
                .containsExactly(
                        "discovery",
                        "federation",
                        "metrics",
                        "readwrite",
                        "shadow",
                        "sharding",
                        "single",
                        "traffic",
                        "tenant");
    }

    @Test
    void twoPluginsCarryDifferentVersionsOfOneLibrary() throws Exception {
        for (int version = 1; version <= 2; version++) {
            Path library = new PluginJar()
                    .source(
                            "lib.Library",
                            "public class Library { public static int version() { return " + version + "; } }")
                    .write(folder.resolve("p" + version + ".lib/library.jar"));
            PluginJar.plugin("p" + version, "registry.addRouter(lib.Library::version);")
                    .against(library)
                    .write(jar("p" + version));
        }
        assertThat(List.of(orders("p1"), orders("p2"))).containsExactly(List.of(1), List.of(2));
    }

    @Test
    void onePluginExtendsAnother() throws Exception {
        Path base = PluginJar.plugin("base", """
                        for (Order order : registry.extensions(Order.class)) registry.addRouter(order::get);
                        if (registry.findClass("addon.Seven").isPresent()) registry.addRouter(() -> 8);""")
                .source("base.Order", "public interface Order { int get(); }")
                .write(jar("base"));
        new PluginJar()
                .entry("Plugin-Id", "addon")
                .entry("Plugin-Version", "1.0.0")
                .entry("Plugin-Dependencies", "base@>=1.0.0, sharding, absent?")
                .source("addon.Seven", "public class Seven implements base.Order { public int get() { return 7; } }")
                .provides("base.Order", "addon.Seven")
                .against(base)
                .write(jar("addon"));
        assertThat(orders("base")).containsExactly(7, 8);
    }

    @Test
    void aCorruptJarStopsStartUp() throws IOException {
        Files.writeString(jar("broken"), "<html>Not found</html>");
        assertStops("broken.jar", "not a readable jar");
    }

    @Test
    void aJarThatIsNoPluginStopsStartUp() throws IOException {
        new PluginJar().source("lib.Driver", "class Driver {}").write(jar("driver"));
        assertStops("driver.jar", "Plugin-Id");
    }

    @Test
    void aPluginPresentTwiceStopsStartUp() throws IOException {
        Files.copy(PluginJar.plugin("tenant", "").write(jar("one")), jar("two"));
        assertStops("one.jar", "two.jar", "remove one");
    }

    @Test
    void aPluginInANamedDirectoryAndOnTheClassPathStopsStartUp() throws IOException {
        PluginJar.plugin("single", "").write(jar("mine"));
        assertStops("mine.jar", "plugin-single");
    }

    @Test
    void aMissingOutdatedOrCircularDependencyStopsStartUp() throws IOException {
        PluginJar.plugin("addon", "").entry("Plugin-Dependencies", "base@2.0.0").write(jar("addon"));
        assertStops("addon.jar", "needs the plugin 'base'");
        PluginJar.plugin("base", "").write(jar("base"));
        assertStops("addon.jar", "needs version 2.0.0 of the plugin 'base', and 1.2.3 is installed");
        PluginJar.plugin("base", "")
                .entry("Plugin-Version", "2.0.0")
                .entry("Plugin-Dependencies", "addon")
                .write(jar("base"));
        assertStops("addon.jar", "base.jar", "cycle");
    }

    @Test
    void aWrongApiVersionStopsStartUp() throws IOException {
        PluginJar.plugin("future", "").entry("Plugin-Requires", "99.0.0").write(jar("future"));
        assertStops("future.jar", "needs Kerf 99.0.0");
    }

    @Test
    void anOrderClashNamesBothJars() throws IOException {
        PluginJar.plugin("tenant", "registry.addRouter(() -> 200);").write(jar("tenant"));
        assertStops("Two routers have the order 200", "tenant.jar", "plugin-single");
    }

    @Test
    void aPluginThatThrowsIsNamed() throws IOException {
        PluginJar.plugin("faulty", "throw new IllegalStateException(\"no licence\");")
                .write(jar("faulty"));
        assertStops("faulty.jar", "no licence");
    }

    @Test
    void aNamedDirectoryMustExist() {
        assertThatThrownBy(() -> Kerf.plugins(folder.resolve("none"))).hasMessageEndingWith("no such plugin directory");
    }

    @Test
    void anEmbedderGetsExactlyThePluginsItNamesAndTheyAreClosed() throws SQLException {
        List<String> events = new ArrayList<>();
        KerfPlugin own = new KerfPlugin() {
            @Override
            public String name() {
                return "own";
            }

            @Override
            public void install(Settings settings, Registry registry) {
                registry.onClose(() -> events.add("first"));
                registry.onClose(() -> events.add("second"));
            }
        };
        String yaml = "dataSources: {ds: {url: 'jdbc:h2:mem:'}}\n";
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).plugins(own).build()) {
            assertThat(kerf.plugins()).extracting(InstalledPlugin::name).containsExactly("own");
        }
        assertThat(events).containsExactly("second", "first");

        assertThatThrownBy(() -> Kerf.builder()
                        .yaml(yaml + "rules: [!SINGLE {}]")
                        .plugins(own)
                        .build())
                .hasMessageContaining("needs the plugin plugin-single");
        assertThat(events).hasSize(4);
    }
}
