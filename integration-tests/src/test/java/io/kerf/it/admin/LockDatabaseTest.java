package io.kerf.it.admin;

import static io.kerf.it.admin.Site.failure;
import static io.kerf.it.admin.Site.message;
import static io.kerf.it.admin.Site.value;
import static io.kerf.it.support.Conditions.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.error.ErrorCode;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LockDatabaseTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void refusesEveryKindOfWrite(Backend backend) throws Exception {
        try (Site site = Site.of(backend, folder);
                PreparedStatement cached = site.client.prepareStatement("UPDATE t SET v = v WHERE id = 1 AND k = 0")) {
            site.run("CREATE TABLE notes (n INT)");
            List<String> writes = new ArrayList<>(List.of(
                    "INSERT INTO t (k) VALUES (0), (1)",
                    "DELETE FROM t",
                    "UPDATE t SET v = 1 WHERE k = 1",
                    "INSERT INTO notes SELECT v FROM t",
                    "/* kerf: DATA_SOURCE_NAME=ds_0 */ DELETE FROM t_0",
                    "TRUNCATE TABLE t",
                    "CREATE TABLE kinds (id INT)",
                    "DROP TABLE notes",
                    "FROBNICATE notes"));
            writes.addAll(storedCode(site));
            if (backend == Backend.POSTGRESQL) {
                writes.add("SELECT set_config('shop.n', f()::text, false)");
                writes.add("SELECT set_config('shop.n', '1', false) AS n INTO made");
                writes.add("SELECT lowrite(lo_open(1, 131072), 'a')");
                writes.add("SELECT public.set_config('shop.n', '1', false)");
            }
            cached.executeUpdate();
            try (Connection issuer = site.kerf.getConnection()) {
                Twin.execute(issuer, "lock database shop");
            }
            site.run("RELOAD");
            for (String sql : writes) {
                assertThat(failure(site.client, sql).getErrorCode())
                        .as(sql)
                        .isEqualTo(ErrorCode.DATABASE_LOCKED.number());
            }
            assertThatThrownBy(cached::executeUpdate).hasMessageContaining("locked for maintenance");
            cached.addBatch();
            cached.addBatch();
            assertThatThrownBy(cached::executeBatch).hasMessageContaining("locked for maintenance");
            if (backend == Backend.POSTGRESQL) {
                assertThat(value(site.client, "SELECT pg_catalog.set_config('shop.n', '2', false)"))
                        .isEqualTo("2");
            }
            site.run("BEGIN");
            assertThat(value(site.client, "SELECT SUM(v) FROM t")).isEqualTo("10");
            assertThat(failure(site.client, "DELETE FROM t").getSQLState()).isEqualTo("25006");
            if (backend == Backend.POSTGRESQL) {
                site.run("LOCK TABLE t, notes IN ACCESS SHARE MODE");
            }
            site.run("COMMIT");
            for (String tables : backend == Backend.MARIADB ? List.of("t", "notes") : List.<String>of()) {
                site.run("LOCK TABLES " + tables + " READ");
                site.run("UNLOCK TABLES");
            }
            assertThat(value(site.client, "SELECT COUNT(*) FROM notes")).isEqualTo("0");
            assertThat(message(site.client, "UNLOCK DATABASE other")).contains("other");
            site.run("UNLOCK DATABASE");
            assertThat(cached.executeUpdate()).isOne();
        }
    }

    private static List<String> storedCode(Site site) throws SQLException {
        try (Connection direct = site.backend.connect(site.urls.get(0))) {
            switch (site.backend) {
                case H2 -> {
                    return List.of();
                }
                case MARIADB -> {
                    Twin.execute(direct, "CREATE PROCEDURE p() INSERT INTO notes VALUES (1)");
                    Twin.execute(
                            direct,
                            "CREATE FUNCTION f() RETURNS INT BEGIN INSERT INTO notes VALUES (1); RETURN 1; END");
                }
                case POSTGRESQL -> {
                    Twin.execute(direct, "CREATE PROCEDURE p() LANGUAGE sql AS 'INSERT INTO notes VALUES (1)'");
                    Twin.execute(
                            direct,
                            "CREATE FUNCTION f() RETURNS INT LANGUAGE sql AS 'INSERT INTO notes VALUES (1) RETURNING n'");
                    Twin.execute(
                            direct,
                            "CREATE FUNCTION public.set_config(text, text, boolean) RETURNS INT LANGUAGE sql AS 'SELECT f()'");
                }
            }
            Twin.execute(direct, "CREATE VIEW noting AS SELECT f() AS n");
        }
        return List.of(
                "CALL p()",
                "SELECT f()",
                "SELECT * FROM noting",
                site.backend == Backend.MARIADB ? "SET @n = f()" : "EXPLAIN ANALYZE INSERT INTO notes VALUES (1)",
                site.backend == Backend.MARIADB
                        ? "DO f()"
                        : "WITH w AS (INSERT INTO notes VALUES (1) RETURNING n) SELECT * FROM w");
    }

    @ParameterizedTest
    @EnumSource
    void waitsForTransactionsThatHaveWritten(Backend backend) throws Exception {
        try (Site site = Site.of(backend, folder);
                Connection writer = site.kerf.getConnection();
                Connection reader = site.kerf.getConnection()) {
            reader.setAutoCommit(false);
            value(reader, "SELECT COUNT(*) FROM t");
            writer.setAutoCommit(false);
            Twin.execute(writer, "UPDATE t SET v = 0 WHERE k = 0");
            assertThat(message(writer, "LOCK DATABASE")).contains("This session has written");
            assertThat(message(site.client, "LOCK DATABASE WAIT 0"))
                    .contains("is not locked", "[" + Site.id(writer, backend) + "]");
            assertThat(site.kerf.monitor().isLocked()).isFalse();

            CompletableFuture<Answer> lock =
                    CompletableFuture.supplyAsync(() -> Answer.of(site.client, "LOCK DATABASE WAIT 90"));
            await("the lock", site.kerf.monitor()::isLocked);
            assertThat(failure(reader, "DELETE FROM t WHERE k = 1").getSQLState())
                    .isEqualTo("25006");
            Twin.execute(writer, "UPDATE t SET v = 0 WHERE k = 1");
            assertThat(lock).isNotDone();
            writer.commit();
            assertThat(lock.join()).isEqualTo(new Answer.Count(0));
            assertThat(failure(writer, "UPDATE t SET v = 1").getSQLState()).isEqualTo("25006");
            assertThat(value(site.client, "SELECT SUM(v) FROM t")).isEqualTo("0");
        }
    }
}
