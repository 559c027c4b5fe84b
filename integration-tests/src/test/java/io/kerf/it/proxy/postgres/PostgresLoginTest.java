package io.kerf.it.proxy.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Ports;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Start-up, TLS, and what is not the protocol at all. */
class PostgresLoginTest {
    private static final int VERSION = 3 << 16;
    private static final int TLS = 80877103;
    private static final int GSS = 80877104;

    private static RawClient stranger(RunningProxy proxy) throws IOException {
        return new RawClient(new Socket(InetAddress.getLoopbackAddress(), proxy.port()));
    }

    @Test
    void anUnknownUserLooksLikeAWrongPassword() throws Exception {
        String url = Pair.shared().proxy().url();
        for (String user : List.of("app", "nobody")) {
            assertThatThrownBy(() -> DriverManager.getConnection(url, user, "nobody"))
                    .hasMessage("FATAL: password authentication failed for user \"" + user + "\"");
        }
        assertThatThrownBy(() -> DriverManager.getConnection(url + "s", "app", RunningProxy.PASSWORD))
                .hasMessageContaining("\"shops\" does not exist");
        assertThatThrownBy(() -> Pair.shared().kerf().connect("options=-cnope%3D1"))
                .hasMessageContaining("FATAL")
                .hasMessageContaining("nope");
    }

    @Test
    void nothingRunsWithoutALogin() throws Exception {
        RunningProxy proxy = Pair.shared().proxy();
        try (RawClient c = stranger(proxy)) {
            assertThat(c.send('\0', GSS).readByte()).isEqualTo('N');
            assertThat(c.send('\0', TLS).readByte()).isEqualTo('N');
            c.send('\0', VERSION + 2, "user", "app", "database", "shop", "_pq_.x", "1", "");
            assertThat(c.query("INSERT INTO note (id) VALUES (1)").until('Z'))
                    .hasSize(3)
                    .startsWith("v 00030000000000015f70715f2e7800")
                    .endsWith("E FATAL 08P01");
        }
        try (RawClient c = stranger(proxy)) {
            assertThat(c.send('\0', TLS).send('\0', VERSION, "user", "app", "").until('Z'))
                    .containsExactly("E FATAL 08P01");
        }
        Pair.shared().twin().assertSame("SELECT * FROM note");
    }

    @Test
    void tlsAndTheServersZoneWithTheDefaultSourceDown(@TempDir Path folder) throws Exception {
        Backend backend = Backend.POSTGRESQL;
        String url = backend.createDatabase("ds");
        try (Connection source = backend.connect(url)) {
            Twin.execute(source, "ALTER DATABASE " + source.getCatalog() + " SET TimeZone = 'Pacific/Chatham'");
            Twin.execute(source, "ALTER DATABASE " + source.getCatalog() + " SET DateStyle = 'SQL, DMY'");
            Twin.execute(source, "CREATE TYPE e AS ENUM ('up'); CREATE TABLE live AS SELECT 'up'::e AS state");
            Twin.execute(
                    source, "CREATE FUNCTION counted() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM live'");
        }
        int closed = Ports.free();
        String yaml = """
                databaseName: shop
                dataSources:
                  ds_0: {jdbcUrl: 'jdbc:postgresql://127.0.0.1:%d/gone', username: gone}
                  ds_1: {jdbcUrl: '%s', username: %s, password: %s}
                authority:
                  users: [{user: app, password: "I\\u00adX \\u00aa"}]
                props:
                """.formatted(closed, url, backend.user(), backend.password());
        try (RunningProxy proxy = RunningProxy.start(yaml + RunningProxy.tlsProps(folder))) {
            Pair.Side kerf = new Pair.Side(proxy.url(), "app", "IX a");
            assertThat(kerf.run(
                            "\\conninfo\nSHOW TimeZone; SELECT version(); SELECT current_schema(); SELECT 1, state FROM live;",
                            "psql",
                            "-XAt",
                            "sslmode=require"))
                    .contains("SSL connection", "Pacific/Chatham", "PostgreSQL", "public", "1|up")
                    .doesNotContain("ERROR");
            Pair.Side direct = new Pair.Side(url, backend.user(), backend.password());
            String dates = "SELECT timestamptz '01/02/2024'; SET DateStyle = ISO; RESET DateStyle; SHOW DateStyle;";
            assertThat(kerf.run(dates, "psql", "-XAt", "sslmode=require"))
                    .contains("SQL, DMY")
                    .isEqualTo(direct.run(dates, "psql", "-XAt"));
            assertThat(kerf.run("""
\\l
SELECT 'own', datname, pg_encoding_to_char(encoding) FROM pg_database WHERE datname = current_database();
SELECT 'all', string_agg(datname, ','), count(*) FROM pg_database;
SELECT 'schema', nspname FROM pg_namespace WHERE nspname = current_schema();
""", "psql", "-XAt", "-vON_ERROR_STOP=1"))
                    .startsWith("shop|")
                    .contains("own|shop|UTF8", "all|shop|1", "schema|public");
            assertThat(kerf.run(Pair.resource("probes.py"), "/usr/bin/python3", "-"))
                    .contains("('up', ['up'], 3, [<Range [1, 2)>])", "1007 None", "e None", "((), ())");
            try (Connection driver = kerf.connect("")) {
                try (Statement statement = driver.createStatement();
                        ResultSet row = statement.executeQuery("SELECT ARRAY[state], '0/1'::pg_lsn FROM live")) {
                    assertThat(row.next() ? row.getArray(1).getBaseTypeName() : null)
                            .isEqualTo("e");
                    assertThat(row.getMetaData().getColumnTypeName(2)).isEqualTo("pg_lsn");
                }
                assertThatThrownBy(() -> Twin.execute(
                                driver, "SELECT attname FROM pg_attribute JOIN pg_type t ON t.oid = atttypid"))
                        .hasMessageContaining("ds_0");
                assertThatThrownBy(() -> Twin.execute(driver, "SELECT counted() FROM pg_type"))
                        .hasMessageContaining("ds_0");
                driver.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                driver.setAutoCommit(false);
                for (String probe : List.of(
                        "SELECT 1",
                        "SET statement_timeout = '1min'",
                        "SHOW standard_conforming_strings",
                        "SELECT setting FROM pg_catalog.pg_settings WHERE name = 'max_index_keys'",
                        "SELECT current_setting('server_version_num'), current_database(), current_user",
                        "SELECT current_setting('jit'), pg_catalog.set_config('jit', 'off', false)",
                        "COMMIT")) {
                    Twin.execute(driver, probe);
                }
                assertThat(driver.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_REPEATABLE_READ);
                try (Statement statement = driver.createStatement();
                        ResultSet jit = statement.executeQuery("SELECT current_setting('jit') FROM live")) {
                    assertThat(jit.next() ? jit.getString(1) : null).isEqualTo("off");
                }
            }
            try (Connection connection = kerf.connect("sslmode=require");
                    PreparedStatement probe = connection.prepareStatement("SELECT 1")) {
                assertThat(connection.isValid(0)).isTrue();
                assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_READ_COMMITTED);
                assertThat(probe.getMetaData().getColumnTypeName(1)).isEqualTo("int4");
                assertThat(probe.execute()).isTrue();
            }
        }
    }

    @Test
    void typesKeepTheirOidsAndListenersLearnOfAnOutage() throws Exception {
        try (Twin twin = Twin.start(Backend.POSTGRESQL, 2, Pair.resource("rules.yaml"));
                RunningProxy proxy = RunningProxy.of(twin)) {
            twin.execute("CREATE TYPE mood AS ENUM ('sad')", "CREATE TYPE pair AS (m mood)");
            Pair.Side kerf = new Pair.Side(proxy.url(), "root", RunningProxy.PASSWORD);
            String probes = """
      SELECT 'sad'::mood;
      SELECT oid, typarray, typelem, oid::regtype::text FROM pg_type WHERE typname ~ '^_?(mood|pair)$' ORDER BY typname;
      SELECT 'pair'::regtype::oid::text AS found, enumtypid, enumlabel FROM pg_enum;
      """;
            String before = kerf.run(probes, "psql", "-XAt");
            String home = kerf.run("/* kerf: DATA_SOURCE_NAME=ds_0 */ SELECT current_database()", "psql", "-XAt")
                    .strip();
            try (RawClient listener = RawClient.loggedIn(kerf)) {
                listener.query("LISTEN news").until('Z');
                Twin.execute(twin.oracle(), "ALTER DATABASE " + home + " ALLOW_CONNECTIONS false");
                Twin.execute(
                        twin.oracle(),
                        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '" + home + "'");
                assertThat(listener.until('Z')).containsExactly("E FATAL 57P01");
                assertThat(kerf.run(probes, "psql", "-XAt"))
                        .isEqualTo(before)
                        .contains("|pair[]")
                        .doesNotContain("ERROR");
            } finally {
                Twin.execute(twin.oracle(), "ALTER DATABASE " + home + " ALLOW_CONNECTIONS true");
            }
        }
    }

    @Test
    void aMalformedMessageEndsOnlyItsOwnConnection() throws Exception {
        Pair pair = Pair.shared();
        List<byte[]> before = List.of(
                RawClient.message('\0', VERSION, "user", "app", "options", "-c a=b", ""),
                RawClient.message('p', "SCRAM-SHA-256", 11, "n,,n=,r=ab".getBytes(StandardCharsets.US_ASCII), 'c'),
                RawClient.message('p', "c=biws,r=abc,p=AAAA"));
        byte[] write = RawClient.message('B', "", "w", (short) 1, (short) 1, (short) 1, 2, (short) 2, (short) 0);
        byte[] run = RawClient.message('E', "", 0);
        List<byte[]> after = List.of(
                RawClient.message('Q', "BEGIN; SELECT * FROM item WHERE id = 1"),
                RawClient.message('P', "s", "SELECT name FROM item WHERE price = $1", (short) 1, 1700),
                RawClient.message(
                        'B', "p", "s", (short) 1, (short) 1, (short) 1, 10, 1 << 16, 0, (short) 5, (short) 1,
                        (short) 1),
                RawClient.message('D', 'P', "p"),
                RawClient.message('E', "p", 1),
                RawClient.message('C', 'S', "s"),
                RawClient.message('S'),
                RawClient.message('Q', "COPY note (id) FROM STDIN BINARY"),
                RawClient.message(
                        'd', "PGCOPY\n\377\r\n\0".getBytes(StandardCharsets.ISO_8859_1), 0, 0, (short) 1, 8, 0, 1),
                RawClient.message('f', "no"),
                // lo_lseek(0, 0, 0)
                RawClient.message('F', 956, (short) 1, (short) 1, (short) 3, 4, 0, 4, 0, 4, 0, (short) 1),
                RawClient.message('Q', "ROLLBACK; LISTEN a; NOTIFY a, 'b'; UNLISTEN *"),
                RawClient.message('Q', "DECLARE c SCROLL CURSOR WITH HOLD FOR VALUES (1), (2); FETCH ABSOLUTE -1 c"),
                RawClient.message('E', "c", 1),
                RawClient.message('Q', "PREPARE p (int, text[]) AS SELECT $1, $2; EXECUTE p (1 + 1, ARRAY['a'])"),
                RawClient.message('Q', "BEGIN; COPY note (id) FROM STDIN WHERE id > 1 AND n = 7"),
                RawClient.message('d', "1\n2\n".getBytes(StandardCharsets.US_ASCII)),
                RawClient.message('c'),
                RawClient.message('P', "w", "UPDATE note SET n = 1 WHERE id = $1", (short) 1, 21),
                write,
                run,
                write,
                run,
                write,
                run,
                write,
                run,
                write,
                run,
                write,
                run,
                RawClient.message('S'));
        Random random = new Random(Long.getLong("kerf.seed", 7));
        try (RawClient bystander = RawClient.loggedIn(pair.kerf())) {
            for (int round = 0; round < Integer.getInteger("kerf.rounds", 300); round++) {
                boolean loggedIn = round % 3 == 0;
                try (RawClient c = loggedIn ? RawClient.loggedIn(pair.kerf()) : stranger(pair.proxy())) {
                    List<byte[]> messages = loggedIn ? after : before;
                    int victim = random.nextInt(messages.size());
                    for (int i = 0; i < messages.size(); i++) {
                        c.bytes(i == victim ? damaged(messages.get(i), random) : messages.get(i));
                    }
                    assertThat(c.hangUp()).as("round %d", round).doesNotContain("E ERROR XX000");
                } catch (SocketException reset) {
                    // It has closed the connection with bytes unread.
                }
            }
            assertThat(bystander.query("SELECT count(*) FROM note").until('Z')).endsWith("D x30", "C SELECT 1", "Z I");
        }
    }

    private static byte[] damaged(byte[] message, Random random) {
        byte[] copy =
                random.nextInt(8) == 0 ? Arrays.copyOf(message, 1 + random.nextInt(message.length)) : message.clone();
        for (int i = random.nextInt(3); i >= 0; i--) {
            copy[random.nextInt(copy.length)] =
                    (byte) (random.nextBoolean() ? random.nextInt(256) : random.nextInt(3) - 1);
        }
        return copy;
    }
}
