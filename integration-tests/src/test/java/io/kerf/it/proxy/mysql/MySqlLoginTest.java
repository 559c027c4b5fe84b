package io.kerf.it.proxy.mysql;

import static io.kerf.it.proxy.mysql.RawClient.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.proxy.Program;
import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Ports;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Logging in, and what a client can do to the decoder. */
class MySqlLoginTest {
    private static final Stage STAGE = Stage.MARIADB_DRIVER;
    private static final String USERS = """
            authority:
              users:
              - {user: app, password: secret}
              - {user: old, password: secret, authenticationMethodName: mysql_native_password}
              - {user: new, password: secret, authenticationMethodName: caching_sha2_password}
              - {user: open, password: '', authenticationMethodName: caching_sha2_password}
            """;

    private static String user(String url, String user, String password) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url, user, password)) {
            return connection.isValid(10) ? user : "nobody";
        }
    }

    /** The source is a second proxy, since the tests' servers have no TLS. */
    @Test
    void connectorJAsksItsSourceForMarksOverTlsToo(@TempDir Path folder) throws Exception {
        String yaml = RunningProxy.sources(Backend.MARIADB, 1, 2) + RunningProxy.USERS;
        try (RunningProxy source = RunningProxy.start(yaml + "props:\n" + RunningProxy.tlsProps(folder));
                RunningProxy proxy = RunningProxy.start(
                        "databaseName: shop\ndataSources:\n  ds: {jdbcUrl: '%s?sslMode=REQUIRED', username: root, password: %s}\n%s"
                                .formatted(
                                        source.url().replace("mariadb", "mysql"),
                                        RunningProxy.PASSWORD,
                                        RunningProxy.USERS));
                Connection client = proxy.connect("app");
                ResultSet row = client.createStatement().executeQuery("SELECT CAST(NULL AS UUID)")) {
            assertThat(row.getMetaData().getColumnTypeName(1)).isEqualTo("uuid");
        }
    }

    @Test
    void bothMethodsWithAndWithoutTls(@TempDir Path folder) throws Exception {
        String yaml = RunningProxy.sources(Backend.MARIADB, 1, 2) + USERS + "props:\n" + RunningProxy.tlsProps(folder);
        try (RunningProxy proxy = RunningProxy.start(yaml)) {
            String other = proxy.url().replace("mariadb", "mysql");
            for (String url : List.of(
                    proxy.url(),
                    proxy.url() + "?sslMode=trust",
                    other + "?sslMode=DISABLED",
                    other + "?sslMode=REQUIRED&defaultAuthenticationPlugin=caching_sha2_password")) {
                for (String name : List.of("app", "old", "new")) {
                    assertThat(user(url, name, "secret")).isEqualTo(name);
                }
                assertThat(user(url, "open", "")).isEqualTo("open");
                for (String name : List.of("old", "new", "open", "nobody")) {
                    assertThatThrownBy(() -> user(url, name, "wrong"))
                            .hasMessageEndingWith(
                                    "Access denied for user '%s'@'127.0.0.1' (using password: YES)", name);
                }
                assertThatThrownBy(() -> user(url, "new", "")).hasMessageEndingWith("(using password: NO)");
            }
            for (String option : List.of("--skip-ssl", "--ssl", "--default-auth=caching_sha2_password")) {
                assertThat(proxy.run("mariadb", "new", "SELECT 7", "-N", option).succeeded())
                        .isEqualTo("7\n");
            }
            String script = """
                    import pymysql
                    for tls in (None, {'check_hostname': False}):
                        c = pymysql.connect(host='127.0.0.1', port=%d, user='new', password='secret', ssl=tls)
                        print(c.cursor().execute('SELECT 1'), type(c._sock).__name__)
                    """.formatted(proxy.port());
            assertThat(Program.run(List.of("/usr/bin/python3", "-"), Map.of(), script)
                            .succeeded())
                    .isEqualTo("1 socket\n1 SSLSocket\n");
        }
    }

    @Test
    void nothingRunsAfterAFailedLogin() throws IOException {
        byte[] insert = packet(0, utf8("\3INSERT INTO plain (id) VALUES (666)"));
        for (List<String> login : List.of(List.of("wrong", "shop"), List.of(RunningProxy.PASSWORD, "nothing"))) {
            try (RawClient client = new RawClient(STAGE.proxy().port())) {
                byte[] refused = packet(1, client.response("root", login.get(0), login.get(1), 0, UTF8MB4));
                byte[] again = client.response("root", RunningProxy.PASSWORD, "shop", 0, UTF8MB4);
                client.socket.getOutputStream().write(join(refused, packet(3, again), insert));
                String answer = client.rest();
                assertThat(answer)
                        .containsAnyOf("Access denied", "Unknown database")
                        .hasSize(4 + answer.charAt(0));
            }
        }
        try (RawClient client = STAGE.client(0, UTF8MB4)) {
            assertThat(client.value("SELECT COUNT(*) FROM plain WHERE id = 666"))
                    .isEqualTo("0");
        }
    }

    @Test
    void aChangeOfUserIsANewLogin() throws IOException {
        for (String method : List.of("mysql_native_password", "client_ed25519")) {
            try (RawClient client = STAGE.client(0, UTF8MB4)) {
                for (String sql : List.of("SET @a = 1, autocommit = 0", "INSERT INTO plain (id) VALUES (667)")) {
                    assertThat(client.query(sql).get(0)).startsWith("ok");
                }
                client.prepare("SELECT 1");
                assertThat(client.changeUser("app", RunningProxy.PASSWORD, "shop", RawClient.LATIN1, method))
                        .isEqualTo("ok rows 0 id 0 warnings 0 status 2 ");
                assertThat(client.execute().get(0)).startsWith("error 1243");
                assertThat(client.value("SELECT CONCAT_WS(' ', CURRENT_USER, @a, @@character_set_client, COUNT(*))"
                                + " FROM plain WHERE id = 667"))
                        .matches("app@\\S+ latin1 0");
                assertThat(client.query("SELECT 1 FROM mysql.user").get(0)).startsWith("error");
                assertThat(client.changeUser("root", RunningProxy.PASSWORD, "", UTF8MB4, method))
                        .startsWith("ok");
                assertThat(client.value("SELECT DATABASE() IS NULL")).isEqualTo("1");
                assertThat(client.changeUser("root", "wrong", "", UTF8MB4, method))
                        .startsWith("error 1045");
                assertThat(client.rest()).isEmpty();
            }
        }
    }

    @Test
    void nothingRunsAfterAFailedChangeOfUser() throws IOException {
        byte[] insert = packet(0, utf8("\3INSERT INTO plain (id) VALUES (668)"));
        for (List<String> change : List.of(
                List.of("wrong", "shop", "mysql_native_password"),
                List.of(RunningProxy.PASSWORD, "nothing", "mysql_native_password"),
                List.of(RunningProxy.PASSWORD, "shop", "client_ed25519"))) {
            try (RawClient client = STAGE.client(0, UTF8MB4)) {
                byte[] refused = packet(0, client.change("app", change.get(0), change.get(1), UTF8MB4, change.get(2)));
                client.socket.getOutputStream().write(join(refused, insert));
                assertThat(client.rest()).containsAnyOf("Access denied", "Unknown database", "out of order");
            }
        }
        try (RawClient client = STAGE.client(0, UTF8MB4)) {
            assertThat(client.value("SELECT COUNT(*) FROM plain WHERE id = 668"))
                    .isEqualTo("0");
        }
    }

    @Test
    void aDeniedShardKeepsItsNameAfterExecute() throws IOException {
        try (RawClient admin = STAGE.client(0, UTF8MB4)) {
            admin.query("SET @q = 'SELECT 1 FROM kinds_0'");
            for (String sql : List.of("EXECUTE IMMEDIATE @q", "PREPARE s FROM @q")) {
                assertThat(admin.query(sql).get(0)).as(sql).contains("kinds_0, a shard of kinds");
            }
        }
    }

    @Test
    void aChangedUserIsListedOnceAndKeepsNothingOfTheAdmins() throws IOException {
        try (RawClient admin = STAGE.client(0, UTF8MB4);
                RawClient client = STAGE.client(0, UTF8MB4)) {
            for (String sql : List.of("PREPARE s FROM 'SELECT 1 FROM mysql.user'", "DO GET_LOCK('changed', 0)")) {
                assertThat(client.query(sql).get(0)).startsWith("ok");
            }
            assertThat(client.changeUser("app", RunningProxy.PASSWORD, "shop", UTF8MB4, "mysql_native_password"))
                    .startsWith("ok");
            for (String sql : List.of("EXECUTE s", "EXECUTE IMMEDIATE 'SELECT 1'", "KILL " + admin.id)) {
                assertThat(client.query(sql).get(0)).as(sql).startsWith("error");
            }
            assertThat(admin.value("SELECT IS_FREE_LOCK('changed')")).isEqualTo("1");
            assertThat(admin.query("SHOW PROCESSLIST"))
                    .filteredOn(line -> line.matches("(?s)row \\D*" + client.id + "\\D*app.*"))
                    .hasSize(1);
            assertThat(admin.query("KILL " + client.id).get(0)).startsWith("ok");
            assertThat(client.rest()).endsWith("Connection was killed");
        }
    }

    @Test
    void aKilledClientIsToldSo() throws IOException {
        try (RawClient admin = STAGE.client(0, UTF8MB4);
                RawClient victim = STAGE.client(0, UTF8MB4)) {
            assertThat(admin.query("KILL " + victim.id).get(0)).startsWith("ok");
            assertThat(victim.rest())
                    .endsWith(
                            new String(integer(1927, 2), StandardCharsets.ISO_8859_1) + "#70100Connection was killed");
        }
    }

    @Test
    void theInfoHasNoLengthForAClientThatWouldShowIt() throws IOException {
        try (RawClient client = new RawClient(STAGE.proxy().port())) {
            byte[] response = client.response("app", RunningProxy.PASSWORD, "shop", 1 << 20, UTF8MB4);
            client.socket
                    .getOutputStream()
                    .write(join(
                            packet(1, join(response, utf8("\32\14_client_name\14Node-MySQL-2"))),
                            packet(0, utf8("\3UPDATE plain SET n = 1 WHERE id = 669")),
                            packet(0, utf8("\1"))));
            assertThat(client.rest()).endsWith("\2\0\0\0Rows matched: 0  Changed: 0  Warnings: 0");
        }
    }

    @Test
    void aLargePacketBeforeLoginIsRefusedByItsHeader() throws IOException {
        try (RawClient client = new RawClient(STAGE.proxy().port())) {
            client.socket.getOutputStream().write(join(integer(1 << 20, 3), integer(1, 1)));
            assertThat(client.rest()).contains("packet bigger than");
        }
    }

    private static byte[] mutated(byte[] bytes, Random random) {
        int length = random.nextInt(3) == 0 ? random.nextInt(bytes.length + 8) : bytes.length;
        byte[] changed = Arrays.copyOf(bytes, length);
        for (int i = random.nextInt(4); i > 0 && length > 0; i--) {
            changed[random.nextInt(length)] = (byte) (random.nextBoolean() ? random.nextInt() : -1 - random.nextInt(6));
        }
        return changed;
    }

    /** Sends the bytes, and reads until the proxy has done with them. */
    private static void assertSurvives(RawClient client, byte[] bytes) throws IOException {
        try {
            client.socket.getOutputStream().write(bytes);
            client.socket.shutdownOutput();
            assertThat(client.rest())
                    .as(java.util.HexFormat.of().formatHex(bytes))
                    .doesNotContain("Exception");
        } catch (SocketException e) {
            assertThat(e).hasMessageMatching(".*(reset|pipe|not connected).*");
        }
    }

    @Test
    void malformedPacketsEndOnlyTheirOwnConnection() throws IOException {
        Random random = new Random(Long.getLong("kerf.seed", 11));
        byte[] first = integer(1, 4);
        List<byte[]> commands = List.of(
                utf8("\3SELECT 'é', _binary'a', @@autocommit FROM kinds WHERE id = 1; SHOW WARNINGS LIMIT 1, 2"),
                utf8("\3SET NAMES 'sjis' COLLATE sjis_bin, character_set_results = NULL; USE `shop`"),
                utf8("\4kinds\0c1%"),
                utf8("\2shop"),
                utf8("\21app\0\0shop\0-\0caching_sha2_password\0"),
                utf8("\26SELECT ?"),
                join(
                        latin1("\27"),
                        first,
                        latin1("\0\1\0\0\0\0\1\10\0\u00fd\0\14\0\13\0" + "12345678" + "\2ab" + "\7\u00e4\7\1\2\3\4\5"
                                + "\10\0\1\0\0\0\1\2\3")),
                join(
                        latin1("\27"),
                        first,
                        latin1("\1\1\0\0\0\0\1\5\0\u00f6\0\u00fc\0\12\0" + "12345678" + "\0031.5" + "\1x" + "\0")),
                join(latin1("\30"), first, latin1("\1\0data")),
                join(latin1("\32"), first),
                join(latin1("\34"), first, first),
                latin1("\33\0\0"));
        try (RawClient bystander = STAGE.client(0, UTF8MB4)) {
            bystander.query("BEGIN");
            for (int round = Integer.getInteger("kerf.rounds", 300); round > 0; round--) {
                try (RawClient client = new RawClient(STAGE.proxy().port())) {
                    byte[] response = client.response("app", RunningProxy.PASSWORD, "shop", MULTI_STATEMENTS, UTF8MB4);
                    byte[] bytes = packet(1, round % 3 == 0 ? mutated(response, random) : response);
                    bytes = join(
                            round % 15 == 0 ? mutated(bytes, random) : bytes,
                            packet(0, utf8("\26SELECT CONCAT(?, ?, ?, ?) c")));
                    for (int i = 0; i < 6; i++) {
                        byte[] command = packet(0, mutated(commands.get(random.nextInt(commands.size())), random));
                        bytes = join(bytes, random.nextInt(20) == 0 ? mutated(command, random) : command);
                    }
                    assertSurvives(client, bytes);
                }
            }
            assertThat(bystander.query("SELECT c21 FROM kinds WHERE id = 3"))
                    .contains("row \3a b")
                    .last()
                    .asString()
                    .endsWith("status 3");
        }
    }

    @Test
    void driversStartWhileTheDefaultSourceIsDown() throws Exception {
        String sources = RunningProxy.sources(Backend.MARIADB, 2, 2)
                .replaceFirst("//[^/]+/", "//127.0.0.1:" + Ports.free() + "/");
        try (RunningProxy proxy = RunningProxy.start(sources + Stage.RULES + RunningProxy.USERS)) {
            for (String url : List.of(proxy.url(), proxy.url().replace("mariadb", "mysql"))) {
                try (Connection connection = DriverManager.getConnection(url, "app", RunningProxy.PASSWORD)) {
                    connection.setAutoCommit(false);
                    for (String probe : List.of(
                            "SELECT 1",
                            "SELECT @@version_comment LIMIT 1",
                            "SELECT VERSION(), @@sql_mode, @@tx_isolation, DATABASE()",
                            "SHOW VARIABLES LIKE 'lower_case%'",
                            "SHOW COLLATION",
                            "SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES'), time_zone = '+00:00', NAMES latin1",
                            "COMMIT",
                            "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")) {
                        Twin.execute(connection, probe);
                    }
                    assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_READ_COMMITTED);
                    assertThat(connection.isValid(10)).isTrue();
                }
            }
        }
    }

    @Test
    void anAdminGetsInWhileNoSourceHasAnswered() throws Exception {
        String sources = RunningProxy.sources(Backend.MARIADB, 1, 2)
                .replaceFirst("//[^/]+/", "//127.0.0.1:" + Ports.free() + "/");
        try (RunningProxy proxy = RunningProxy.start(sources + RunningProxy.USERS);
                RawClient client = new RawClient(proxy.port())) {
            assertThat(client.login("root", RunningProxy.PASSWORD, "shop", 0, UTF8MB4))
                    .startsWith("ok");
            assertThat(client.query("SHOW PROCESSLIST")).anyMatch(line -> line.startsWith("row"));
            assertThat(client.query("SELECT 1").get(0)).contains("ds_0 is unavailable");
        }
    }
}
