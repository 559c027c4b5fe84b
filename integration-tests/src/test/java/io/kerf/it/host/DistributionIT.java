package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.plugin.ApiVersion;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each way in which the built jars are used. */
class DistributionIT {
    private static final Path LIB = Command.DISTRIBUTION.resolve("lib");
    private static final Path PLUGINS = Command.DISTRIBUTION.resolve("plugins");
    private static final Path DEMO = Command.DISTRIBUTION.resolve("conf/demo.yaml");
    private static final String COMPLETE = """
            source <("$0" completion)
            COMP_WORDS=(kerf proxy --co) COMP_CWORD=2 COMP_LINE='kerf proxy --co'
            _complete_kerf 2>/dev/null; printf '%s\\n' "${COMPREPLY[@]}\"""";
    private static final String SERVICES = "META-INF/services/";

    @TempDir
    Path folder;

    private Command command() {
        return new Command(folder);
    }

    @Test
    void theArchiveRunsFromAPathWithSpacesThroughALink() throws Exception {
        String name = "kerf-" + ApiVersion.CURRENT;
        Path target = Files.createDirectory(folder.resolve("my tools"));
        command()
                .run("tar", "-xzf", Command.DISTRIBUTION.resolveSibling(name + ".tar.gz"), "-C", target)
                .clean();
        assertThat(target.toFile().list()).containsExactly(name);
        Path link = Files.createSymbolicLink(folder.resolve("kerf"), Path.of("my tools", name, "bin/kerf"));
        assertThat(command().run(link, "--version").clean()).isEqualTo("Kerf " + ApiVersion.CURRENT + "\n");
        assertThat(command().run(link, "plugins").clean()).contains("my tools/" + name + "/plugins/plugin-single.jar");

        // Where the tests run as root, nobody stands for a plain user, who cannot write to the installation.
        command().run("chmod", "a+rx", folder).clean();
        Command.Result demo = "root".equals(System.getProperty("user.name"))
                ? command().run("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", link, "demo")
                : command().run(link, "demo");
        assertThat(demo.clean()).contains("ds_1");
        assertThat(command().run("bash", "-c", COMPLETE, link).clean().lines()).containsExactly("--config");

        Files.delete(target.resolve(name + "/plugins/plugin-sharding.jar"));
        assertThat(command().run(link, "check", "--config", DEMO).failure())
                .contains("demo.yaml:9: !SHARDING: needs the plugin plugin-sharding");
    }

    @Test
    void anApplicationFindsThePluginsWhereverTheyAre() throws Exception {
        Path application = new PluginJar()
                .module("module shop { requires java.sql; }")
                .source("shop.Main", """
                        public class Main { public static void main(String[] arguments) throws Exception {
                            try (var connection = java.sql.DriverManager.getConnection("jdbc:kerf:" + arguments[0]);
                                    var statement = connection.createStatement()) {
                                statement.execute("CREATE TABLE orders (user_id INT PRIMARY KEY)");
                                var route = statement.executeQuery("PREVIEW SELECT * FROM orders WHERE user_id = 3");
                                while (route.next()) System.out.println(route.getString("data_source_name"));
                            }
                        } }""")
                .write(folder.resolve("shop.jar"));
        String noDirectory = "-Dkerf.plugins=" + Files.createDirectory(folder.resolve("empty"));
        String classPath = application + ":" + LIB + "/*";
        String modulePath = application + ":" + LIB;
        List<List<String>> ways = List.of(
                List.of("-cp", classPath, "shop.Main"),
                List.of("-cp", classPath + ":" + PLUGINS + "/*", noDirectory, "shop.Main"),
                // Also in the installation's directory, which gives way.
                List.of("-cp", classPath + ":" + PLUGINS + "/*", "shop.Main"),
                List.of("-p", modulePath, "--add-modules=ALL-DEFAULT", "-m", "shop/shop.Main"),
                List.of("-p", modulePath + ":" + PLUGINS, noDirectory, "-m", "shop/shop.Main"));
        List<String> options = List.of("-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
        for (List<String> way : ways) {
            Object[] arguments =
                    Stream.of(options, way, List.of(DEMO)).flatMap(List::stream).toArray();
            Command.Result result = command().java(arguments);
            assertThat(result).as(way.toString()).isEqualTo(new Command.Result(0, "ds_1\n", ""));
        }
    }

    @Test
    void aModularPluginGetsALayerWithItsLibraryResourcesAndExtenders() throws Exception {
        Path plugins = folder.resolve("plugins");
        Path library = new PluginJar()
                .source("lib.Library", "public class Library { public static int one() { return 1; } }")
                .write(plugins.resolve("base.lib/library.jar"));
        Path base = PluginJar.plugin("base", """
                        registry.addRouter(lib.Library::one);
                        if ("base".equals(Plugin.class.getModule().getName())) registry.addRouter(() -> 2);
                        if (Plugin.class.getResourceAsStream("data.txt") != null) registry.addRouter(() -> 3);
                        for (Order order : registry.extensions(Order.class)) registry.addRouter(order::get);""")
                .source("base.Order", "public interface Order { int get(); }")
                .resource("base/data.txt", "data")
                .module("""
                        module base { requires io.kerf.api; requires library; exports base;
                            provides io.kerf.api.KerfPlugin with base.Plugin; }""")
                .against(library)
                .write(plugins.resolve("base.jar"));
        PluginJar.plugin("addon", "")
                .entry("Plugin-Dependencies", "base")
                .source("addon.Four", "public class Four implements base.Order { public int get() { return 4; } }")
                .module("""
                        module addon { requires io.kerf.api; requires base; provides base.Order with addon.Four;
                            provides io.kerf.api.KerfPlugin with addon.Plugin; }""")
                .against(base)
                .against(library)
                .write(plugins.resolve("addon.jar"));
        PluginJar.plugin("plain", "registry.addRouter(() -> 5);").write(plugins.resolve("plain.jar"));
        Path outside =
                PluginJar.plugin("outside", "registry.addRouter(() -> 6);").write(folder.resolve("outside.jar"));

        assertThat(command()
                        .with("KERF_CLASSPATH", outside)
                        .kerf("plugins", "--plugins", plugins)
                        .clean())
                .contains("router 1, router 2, router 3, router 4 ", "router 5", "router 6");

        Files.delete(library);
        assertThat(command().kerf("plugins", "--plugins", plugins).failure())
                .contains("base.jar", "library", "base.lib");
    }

    @Test
    void eachShippedJarDeclaresTheSameServicesForBothPaths() throws IOException {
        List<Path> jars;
        try (Stream<Path> files = Files.walk(Command.DISTRIBUTION)) {
            jars = files.filter(file -> !file.startsWith(Command.DISTRIBUTION.resolve("repository")))
                    .filter(file -> file.getFileName().toString().matches("(kernel|plugin)-.*\\.jar"))
                    .toList();
        }
        assertThat(jars).hasSizeGreaterThanOrEqualTo(4);
        for (Path path : jars) {
            ModuleDescriptor module =
                    ModuleFinder.of(path).findAll().iterator().next().descriptor();
            assertThat(module.isAutomatic()).as(path.toString()).isFalse();
            Map<String, Set<String>> declared = module.provides().stream()
                    .collect(Collectors.toMap(
                            ModuleDescriptor.Provides::service, provides -> Set.copyOf(provides.providers())));
            assertThat(services(path)).as(path.toString()).isEqualTo(declared);
        }
    }

    private static Map<String, Set<String>> services(Path path) throws IOException {
        Map<String, Set<String>> services = new HashMap<>();
        try (JarFile jar = new JarFile(path.toFile())) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                if (entry.getName().startsWith(SERVICES) && !entry.isDirectory()) {
                    String text = new String(jar.getInputStream(entry).readAllBytes(), StandardCharsets.UTF_8);
                    services.put(
                            entry.getName().substring(SERVICES.length()),
                            text.lines()
                                    .map(line -> line.replaceAll("#.*", "").strip())
                                    .filter(line -> !line.isEmpty())
                                    .collect(Collectors.toSet()));
                }
            }
        }
        return services;
    }
}
