package io.kerf.it.admin;

import static io.kerf.it.admin.Site.failure;
import static io.kerf.it.admin.Site.id;
import static io.kerf.it.admin.Site.message;
import static io.kerf.it.admin.Site.process;
import static io.kerf.it.admin.Site.rows;
import static io.kerf.it.admin.Site.value;
import static io.kerf.it.support.Conditions.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.merge.Rows;
import io.kerf.engine.access.Rights;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.jdbc.Database;
import io.kerf.engine.plugin.Plugins;
import io.kerf.engine.session.Caller;
import io.kerf.engine.session.Origin;
import io.kerf.engine.session.Processes;
import io.kerf.engine.session.Session;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ProcessListTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void showsProgressAndKillsAQuery(Backend backend) throws Exception {
        try (Site site = Site.of(backend, folder);
                Connection holder = site.kerf.getConnection();
                Connection victim = site.kerf.getConnection()) {
            holder.setAutoCommit(false);
            Twin.execute(holder, "UPDATE t SET v = 0 WHERE id = 3 AND k = 1");
            String id = id(victim, backend);
            String sql = "UPDATE t SET v = 9 /* " + "long ".repeat(30) + "*/";
            for (String kill : List.of("KILL QUERY " + id, "SELECT pg_catalog.pg_cancel_backend('" + id + "'::int4)")) {
                if (kill.startsWith("SELECT") && backend != Backend.POSTGRESQL) {
                    continue;
                }
                CompletableFuture<SQLException> blocked = CompletableFuture.supplyAsync(() -> failure(victim, sql));
                await("three shards", () -> "3/4"
                        .equals(process(site.client, id).get("Progress")));
                assertThat(process(site.client, id))
                        .containsAllEntriesOf(Map.of("Command", "Query", "db", "shop", "Info", sql));
                assertThat(rows(site.client, "show processlist;"))
                        .extracting(row -> row.get("Info"))
                        .contains(sql.substring(0, 100));
                assertThat(process(site.client, id(holder, backend))).containsEntry("State", "in transaction");
                site.run(kill);
                assertThat(blocked.join().getSQLState()).isIn("70100", "57014");
                assertThat(value(victim, "SELECT SUM(v) FROM t")).isEqualTo("10");
                assertThat(process(site.client, id))
                        .containsEntry("Command", "Sleep")
                        .containsEntry("Info", "null");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void killEndsASessionAndItsTransaction(Backend backend) throws Exception {
        try (Site site = Site.of(backend, folder);
                Connection victim = site.kerf.getConnection()) {
            String id = id(victim, backend);
            String function = backend == Backend.POSTGRESQL ? "pg_backend_pid()" : "CONNECTION_ID()";
            assertThat(value(victim, "SELECT " + function + " + v - 1 FROM t WHERE id = ? AND k = 0", 1))
                    .isEqualTo(id);
            assertThat(id(site.client, backend)).isNotEqualTo(id);
            if (backend != Backend.H2) {
                assertThat(rows(victim, "SELECT " + function + ", 1 AS n").get(0))
                        .containsEntry(backend == Backend.MARIADB ? function : "pg_backend_pid", id);
            }
            victim.setAutoCommit(false);
            Twin.execute(victim, "UPDATE t SET v = 0");
            site.run("KILL QUERY " + id);
            assertThat(value(victim, "SELECT SUM(v) FROM t")).isEqualTo("0");

            assertThat(Answer.of(site.client, "KILL CONNECTION ?", Long.valueOf(id)))
                    .isEqualTo(new Answer.Count(0));
            assertThat(victim.isClosed()).isTrue();
            assertThatThrownBy(victim::commit).hasMessageContaining("closed");
            site.run("UPDATE t SET v = v + 1");
            assertThat(value(site.client, "SELECT SUM(v) FROM t")).isEqualTo("14");
            assertThat(process(site.client, id)).isEmpty();
            assertThat(failure(site.client, "KILL " + id).getErrorCode()).isEqualTo(1094);
            assertThat(value(site.client, "SELECT pg_terminate_backend(?) AS done", Integer.valueOf(id)))
                    .isEqualTo("false");
            for (String malformed :
                    List.of("KILL", "KILL USER kerf", "KILL QUERY ID 4", "KILL 1 + 1", "KILL 99999999999999999999")) {
                assertThat(message(site.client, malformed)).contains("KILL [CONNECTION | QUERY] id");
            }
            if (backend == Backend.POSTGRESQL) {
                assertThat(message(site.client, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE false"))
                        .contains("Kerf refuses");
            }
            assertThat(failure(site.client, "KILL " + function).getSQLState()).isIn("70100", "57P01");
            assertThat(site.client.isClosed()).isTrue();
        }
    }

    @Test
    void aCallerWithoutAdminOnlyCancelsItsOwnStatements() throws Exception {
        Processes processes = new Processes();
        List<Long> disconnected = new ArrayList<>();
        try (Database shop = database("shop", processes);
                Database blog = database("blog", processes)) {
            List<Session> sessions = new ArrayList<>();
            for (String user : List.of("ann", "ann", "bob", "root")) {
                long id = processes.nextId();
                Rights rights = new Rights(user.equals("root"), List.of("shop", "blog"));
                sessions.add(
                        (id == 2 ? blog : shop).open(new Caller(id, user, "here", rights, () -> disconnected.add(id))));
            }
            Session ann = sessions.get(0);
            Session root = sessions.get(3);
            assertThat(listed(root)).containsExactly(1L, 2L, 3L, 4L);
            for (String sql : List.of(
                    "SHOW PROCESSLIST",
                    "SHOW FULL PROCESSLIST",
                    "KILL 2",
                    "SELECT pg_terminate_backend(2)",
                    "KILL 3",
                    "KILL QUERY 4",
                    "SELECT pg_cancel_backend(3)",
                    "LOCK DATABASE",
                    "UNLOCK DATABASE",
                    "RELOAD",
                    "SHOW PLUGINS",
                    "SHOW RULES",
                    "SHOW STORAGE UNITS",
                    "SHOW QUERY STATS",
                    "RESET QUERY STATS",
                    "KILL QUERY 2; RELOAD")) {
                assertThatThrownBy(() -> ann.execute(sql, ann.newCall()))
                        .isInstanceOfSatisfying(
                                SQLException.class,
                                e -> assertThat(e.getSQLState()).as(sql).isEqualTo("42501"));
            }
            ann.execute("KILL QUERY 2", ann.newCall());
            root.execute("KILL 2", root.newCall());
            root.execute("KILL 3", root.newCall());
            assertThat(disconnected).containsExactly(2L, 3L);
            assertThat(listed(root)).containsExactly(1L, 4L);

            root.execute("LOCK DATABASE blog", root.newCall());
            assertThat(List.of(shop.monitor().isLocked(), blog.monitor().isLocked()))
                    .containsExactly(false, true);
        }
    }

    private static Database database(String name, Processes processes) throws SQLException {
        String yaml = "{databaseName: %s, dataSources: {ds: {jdbcUrl: 'jdbc:h2:mem:'}}}".formatted(name);
        return new Database(
                new Origin(() -> Configuration.parse(yaml, name), () -> Plugins.of(List.of()), Map.of()),
                "",
                processes);
    }

    private static List<Object> listed(Session session) throws SQLException {
        List<Object> ids = new ArrayList<>();
        Rows rows = Objects.requireNonNull(
                session.execute("SHOW PROCESSLIST", session.newCall()).rows());
        while (rows.next()) {
            ids.add(rows.cell(1).value());
        }
        return ids;
    }

    @Test
    void forgottenConnectionsLeaveTheList() throws Exception {
        try (Site site = Site.of(Backend.H2, folder)) {
            List<Connection> kept = new ArrayList<>();
            for (int i = 0; i < 500; i++) {
                kept.add(site.kerf.getConnection());
            }
            assertThat(rows(site.client, "SHOW PROCESSLIST")).hasSize(kept.size() + 1);
            kept.clear();
            await("the collector", () -> {
                System.gc();
                return site.kerf.monitor().sessions() <= 3;
            });
        }
    }
}
