package io.kerf.it.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.InstalledPlugin;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.engine.KerfDriver;
import io.kerf.it.support.Jvm;
import io.kerf.it.support.Queries;
import io.kerf.plugin.single.SinglePlugin;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddingTest {
    @TempDir
    Path folder;

    private static String yaml() throws SQLException {
        return Twins.yaml(Drivers.H2, List.of(Drivers.H2.createDatabase(), Drivers.H2.createDatabase()));
    }

    @Test
    void eachUrlStartsOneKerfThatOutlivesItsConnections() throws Exception {
        Path file = folder.resolve("shop.yaml");
        String url = "jdbc:kerf:absolutepath:" + file;
        assertThatThrownBy(() -> DriverManager.getConnection(url))
                .isInstanceOf(KerfException.class)
                .hasMessageContaining("no such file");

        Files.writeString(file, yaml());
        try (Connection first = DriverManager.getConnection(url, "anyone", "anything")) {
            Queries.run(first, "CREATE TABLE item (id INT PRIMARY KEY)", "INSERT INTO item VALUES (1)");
            assertThat(first.getMetaData().getURL()).isEqualTo(url);
        }
        try (Connection plain = DriverManager.getConnection("jdbc:kerf:" + file)) {
            assertThat(Transcript.query(plain, "SELECT id FROM item")).containsExactly("1");
        }
        Files.delete(file);
        try (Connection second = new KerfDriver().connect(url, null)) {
            assertThat(Transcript.query(second, "SELECT id FROM item")).containsExactly("1");
        }
        assertThat(new KerfDriver().connect("jdbc:h2:mem:", null)).isNull();
    }

    @Test
    void aPoolCanSitInFrontOfAClassPathUrl() throws Exception {
        Files.writeString(folder.resolve("pooled.yaml"), yaml());
        ClassLoader before = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader loader =
                        new URLClassLoader(new URL[] {folder.toUri().toURL()}, before);
                HikariDataSource pool = new HikariDataSource()) {
            Thread.currentThread().setContextClassLoader(loader);
            pool.setJdbcUrl("jdbc:kerf:classpath:pooled.yaml");
            pool.setMaximumPoolSize(1);
            try (Connection connection = pool.getConnection()) {
                Queries.run(connection, "CREATE TABLE item (id INT PRIMARY KEY)");
                connection.setAutoCommit(false);
                Queries.run(connection, "INSERT INTO item VALUES (1), (2)");
            }
            try (Connection connection = pool.getConnection()) {
                assertThat(connection.getAutoCommit()).isTrue();
                assertThat(Transcript.query(connection, "SELECT id FROM item")).isEmpty();
            }
        } finally {
            Thread.currentThread().setContextClassLoader(before);
        }
    }

    @Test
    void anEmbedderChoosesThePluginsAndKeepsItsOwnSources() throws Exception {
        JdbcDataSource own = new JdbcDataSource();
        own.setURL(Drivers.H2.createDatabase());
        own.setUser("kerf");
        own.setPassword("kerf");
        KerfDataSource kerf = Kerf.builder()
                .dataSource("main", own)
                .plugins(new SinglePlugin())
                .build();
        Connection connection = kerf.getConnection();
        try (kerf) {
            assertThat(kerf.plugins()).extracting(InstalledPlugin::name).containsExactly("single");
            assertThat(kerf.dialect()).isEqualTo(Dialect.H2);
            Queries.run(connection, "CREATE TABLE note (id INT)", "INSERT INTO note VALUES (7)");
            assertThat(kerf.check()).isEmpty();
        }
        assertThat(connection.isClosed()).isTrue();
        connection.close();
        assertThatThrownBy(kerf::getConnection).hasMessageContaining("closed");
        try (Connection direct = own.getConnection()) {
            assertThat(Transcript.query(direct, "SELECT id FROM note")).containsExactly("7");
        }
        assertThatThrownBy(() ->
                        Kerf.builder().yaml(yaml()).plugins(new SinglePlugin()).build())
                .hasMessageContaining("sharding");
        assertThatThrownBy(() -> Kerf.builder().build()).isInstanceOf(KerfException.class);
    }

    @Test
    void pluginsAreListedWithoutAConfiguration() throws Exception {
        List<InstalledPlugin> plugins = Kerf.plugins(folder);
        assertThat(plugins).extracting(InstalledPlugin::name).contains("sharding", "single");
        assertThat(plugins)
                .filteredOn(plugin -> plugin.name().equals("single"))
                .flatExtracting(InstalledPlugin::extensions)
                .containsExactly(new InstalledPlugin.Extension("router", 200));
        // Discovery only feeds the groups of another plugin, and metrics only watches, so they have no order.
        assertThat(plugins)
                .filteredOn(plugin -> plugin.extensions().isEmpty())
                .extracting(InstalledPlugin::name)
                .containsExactly("discovery", "metrics", "traffic");
    }

    @Test
    void deregistrationClosesAndNothingKeepsTheJvmAlive() throws Exception {
        Path file = Files.writeString(folder.resolve("app.yaml"), yaml());
        Path output = folder.resolve("output");
        List<String> command = Jvm.command(Application.class);
        command.add("jdbc:kerf:" + file);
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(process.waitFor(3, TimeUnit.MINUTES)).isTrue();
        } finally {
            process.destroyForcibly();
        }
        assertThat(Files.readString(output)).contains("closed: true", "rows: 2");
    }

    /** Returns from main with a Kerf still running. */
    static final class Application {
        private Application() {}

        public static void main(String[] arguments) throws Exception {
            Connection first = DriverManager.getConnection(arguments[0]);
            Queries.run(first, "CREATE TABLE item (id INT PRIMARY KEY)", "INSERT INTO item VALUES (1), (2)");
            Driver driver = DriverManager.getDriver(arguments[0]);
            DriverManager.deregisterDriver(driver);
            System.out.println("closed: " + first.isClosed());
            System.out.println("rows: "
                    + Transcript.query(driver.connect(arguments[0], null), "SELECT id FROM item")
                            .size());
        }
    }
}
