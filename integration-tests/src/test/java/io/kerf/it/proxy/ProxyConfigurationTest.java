package io.kerf.it.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.session.Session;
import io.kerf.engine.unit.Outcome;
import io.kerf.it.support.Backend;
import io.kerf.proxy.KerfProxy;
import io.kerf.proxy.access.Databases;
import io.kerf.proxy.config.ProxyConfiguration;
import io.kerf.proxy.config.ProxyOptions;
import io.kerf.proxy.config.User;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ProxyConfigurationTest {
    private static final InetAddress HERE = InetAddress.getLoopbackAddress();
    private static final String USERS = "authority: {users: [{user: app, password: secret}]}\n";

    /** Stands for a source that never answers. */
    private static final ServerSocket SILENT = listen();

    private static final String SOURCE =
            "dataSources: {ds: {url: 'jdbc:postgresql://127.0.0.1:" + SILENT.getLocalPort() + "/x'}}\n";

    @TempDir
    Path folder;

    private static ServerSocket listen() {
        try {
            return new ServerSocket(0, 50, HERE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @AfterAll
    static void close() throws IOException {
        SILENT.close();
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    private ProxyConfiguration read(String yaml) throws SQLException, IOException {
        return ProxyConfiguration.read(write("kerf.yaml", yaml));
    }

    private static User user(ProxyConfiguration configuration, String name, String address) throws IOException {
        return Objects.requireNonNull(configuration.authority().user(name, InetAddress.getByName(address)));
    }

    @Test
    void theDefaultsAreFinite() throws SQLException, IOException {
        assertThat(read(SOURCE + USERS).options())
                .isEqualTo(new ProxyOptions(
                        3307, 1024, 10_000, Duration.ofSeconds(10), 64 << 20, Duration.ofSeconds(30), null));
    }

    @Test
    void theNarrowestHostWins() throws SQLException, IOException {
        ProxyConfiguration configuration = read(SOURCE + """
                authority:
                  users:
                  - {user: app@%, password: any}
                  - {user: app@10.%, password: ten}
                  - {user: app@10.1.0.0/16, password: net}
                  - {user: app@10.1.2.0/255.255.255.0, password: mask}
                  - {user: "'app'@'10.1.2.3'", password: one}
                  - {user: app@LocalHost, password: local}
                  - {user: 'app@fd00::/8', password: six}
                  - {user: me@example.org@localhost, password: mail}
                """);
        Map.of(
                        "192.0.2.1",
                        "any",
                        "10.9.9.9",
                        "ten",
                        "10.1.9.9",
                        "net",
                        "10.1.2.9",
                        "mask",
                        "10.1.2.3",
                        "one",
                        "::1",
                        "local",
                        "fd00::7",
                        "six")
                .forEach((address, password) -> assertThat(address).satisfies(from -> assertThat(
                                user(configuration, "app", from).password())
                        .isEqualTo(password)));
        assertThat(user(configuration, "me@example.org", "127.0.0.1").password())
                .isEqualTo("mail");
        assertThat(configuration.authority().user("me@example.org", InetAddress.getByName("10.1.2.3")))
                .isNull();
        assertThat(configuration.authority().user("App", HERE)).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            007                      | 007
            1e3                      | 1e3
            yes                      | yes
            '#a: b'                  | #a: b
            ''                       | ""
            $${KERF_NOT_SET::0x1F}   | 0x1F
            """)
    void aPasswordIsItsText(String written, String password) throws SQLException, IOException {
        User user = user(read(SOURCE + "authority:\n  users:\n  - user: app\n    password: " + written), "app", "::1");
        assertThat(user.password()).isEqualTo(password);
        assertThat(user).hasToString("app@%");
    }

    @Test
    void authenticatorsNameMethods() throws SQLException, IOException {
        ProxyConfiguration configuration = read(SOURCE + """
                authority:
                  users:
                  - {user: a, password: x}
                  - {user: b, password: x, authenticationMethodName: old}
                  - {user: c, password: x, authenticationMethodName: md5}
                  authenticators:
                    old: {type: NATIVE}
                    md5: {type: MD5}
                  defaultAuthenticator: caching_sha2_password
                """);
        assertThat(user(configuration, "a", "::1").authenticationMethod()).isEqualTo(User.CACHING_SHA2_PASSWORD);
        assertThat(user(configuration, "b", "::1").authenticationMethod()).isEqualTo(User.NATIVE_PASSWORD);
        assertThat(user(configuration, "c", "::1").authenticationMethod()).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            props: {}                                                         | - user: app@%
            authority: {users: []}                                            | kerf.yaml:2: authority: the proxy does not start without a user
            authority: {users: [{user: app}]}                                 | users[0].password: needs a value
            authority: {users: [{user: app, pasword: x}]}                     | did you mean 'password'
            authority: {users: [{user: '@%', password: x}]}                   | expected name@host
            authority: {users: [{user: a@db.example.org, password: x}]}       | looks up no host names
            authority: {users: [{user: a@10.0.0.0/33, password: x}]}          | looks up no host names
            authority: {users: [{user: a, password: x}, {user: a@%, password: y}]} | given twice
            authority: {users: [{user: a, password: x}], defaultAuthenticator: ldap} | unknown authenticator 'ldap'
            GRANT {type: DATABASE_PERMITED}                                   | DATABASE_PERMITTED
            GRANT {type: DATABASE_PERMITTED}                                  | user-database-mappings: is required
            GRANT {props: {user-database-mappings: app=logic_db}}             | every user could use every database
            GRANT {type: DATABASE_PERMITTED, props: {user-database-mappings: ap=logic_db}} | unknown user 'ap@%'
            GRANT {type: DATABASE_PERMITTED, props: {user-database-mappings: app=logicdb}} | unknown database 'logicdb'
            GRANT {type: DATABASE_PERMITTED, props: {user-database-mappings: app}}         | expected user@host=database
            PROP proxy-default-port: 70000                                    | from 0 to 65535
            PROP proxy-login-timeout-milliseconds: 0                          | from 1 to
            PROP proxy-frontend-ssl-enabled: true                             | openssl req
            PROP proxy-frontend-ssl-required: true                            | ssl-cert-file: is required for TLS
            PROP proxy-frontend-ssl-cert-file: absent.pem                     | absent.pem does not exist
            PROP proxy-frontend-ssl-required: on, proxy-frontend-ssl-enabled: off | nobody could log in
            PROP proxy-frontend-ssl-enabled: on, proxy-frontend-ssl-version: SSLv3 | unknown TLS version
            PROP proxy-frontend-database-protocol-type: MySQL                 | does not translate
            """)
    void aMistakeIsNamed(String yaml, String message) {
        String whole = yaml.replaceFirst("^GRANT (.*)", "authority: {users: [{user: app, password: x}], privilege: $1}")
                .replaceFirst("^PROP (.*)", USERS + "props: {$1}");
        assertThatThrownBy(() -> read(SOURCE + whole))
                .hasMessageContaining("kerf.yaml:")
                .hasMessageContaining(message);
    }

    @Test
    void theSourcesDecideTheProtocol() throws SQLException, IOException {
        assertThat(read(USERS + SOURCE.replace("postgresql", "mariadb")).dialect())
                .isEqualTo(Dialect.MYSQL);
        assertThatThrownBy(() -> read(USERS + "dataSources: {ds: {url: 'jdbc:h2:mem:x'}}"))
                .hasMessageContaining("kerf.yaml:2: dataSources.ds: H2 works with the driver only");
        write("global.yaml", USERS);
        write("database-a.yaml", "databaseName: a\n" + SOURCE);
        write("database-b.yaml", "databaseName: b\n" + SOURCE.replace("postgresql", "mysql"));
        assertThatThrownBy(() -> ProxyConfiguration.read(folder))
                .hasMessageContaining(
                        "database-b.yaml:2: dataSources.ds: is MySQL, but the first data source is PostgreSQL");
    }

    @Test
    void aFolderSharesItsGlobalFile() throws SQLException, IOException {
        write("server.yaml", SOURCE.replace("ds:", "shared:") + """
                authority:
                  users: [{user: a@%, password: x}, {user: b@localhost, password: x}, {user: c, password: x}]
                  privilege:
                    type: DATABASE_PERMITTED
                    props:
                      user-database-mappings: a@%=One, b@=*
                props: {sql-show: true, sql-simple: true}
                """);
        write("config-one.yaml", "databaseName: one\n" + SOURCE + "props: {sql-show: false}");
        write("database-two.yml", "databaseName: two");
        write("database-sample.yaml", "# databaseName: sample\n");
        ProxyConfiguration configuration = ProxyConfiguration.read(folder);
        assertThat(configuration.databases()).containsOnlyKeys("one", "two");
        assertThat(user(configuration, "a", "::1").databases()).containsExactly("one");
        assertThat(user(configuration, "b", "::1").databases()).containsExactly("one", "two");
        assertThat(user(configuration, "c", "::1").databases()).isEmpty();
        Configuration one =
                Objects.requireNonNull(configuration.databases().get("one")).read();
        assertThat(one.sources()).extracting(SourceConfig::name).containsExactly("ds", "shared");
        assertThat(List.of(one.options().sqlShow(), one.options().sqlSimple())).containsExactly(false, true);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            props: {sql-show: maybe}    | databaseName: b                     | global.yaml:2: props.sql-show
            props: {sql-sho: true}      | databaseName: b, props: {sql-simple: true} | global.yaml:2: props: unknown key 'sql-sho'
            rules: []                   | databaseName: b                     | global.yaml:2: rules: belongs in a database-NAME.yaml
            dataSources: {ds: {url: x}} | databaseName: b                     | database-a.yaml:2: a shared data source has this name too
            props: {}                   | databaseName: A                     | database-a.yaml has this name too
            props: {}                   | databaseName: mysql                 | cannot be named 'mysql'
            props: {}                   | rules: []                           | database-b.yaml:1: databaseName: is required
            props: {}                   | databaseName: b, authority: {}      | database-b.yaml:1: authority: holds for the whole proxy
            props: {}                   | databaseName: b, props: {proxy-default-port: 1} | belongs in global.yaml
            """)
    void aMistakeInAFolderNamesItsFile(String global, String second, String message) throws IOException {
        write("global.yaml", USERS + global);
        write("database-a.yaml", "databaseName: a\n" + SOURCE);
        write("database-b.yaml", "{" + second + ", " + SOURCE + "}");
        assertThatThrownBy(() -> Databases.open(folder, null).close()).hasMessageContaining(message);
    }

    @Test
    void oneDatabaseOfAFolderCanBeChecked() throws SQLException, IOException {
        write(
                "global.yaml",
                USERS + RunningProxy.sources(Backend.POSTGRESQL, 1, 2).replace("databaseName: shop", ""));
        write("database-a.yaml", "databaseName: a");
        assertThat(KerfProxy.databaseNames(folder)).containsExactly("a");
        try (KerfDataSource kerf = Kerf.builder().configuration(folder, "a").build()) {
            assertThat(kerf.check()).isEmpty();
        }
        assertThatThrownBy(() -> Kerf.builder().configuration(folder, "b").build())
                .hasMessageContaining("no file here has the databaseName b");
    }

    @Test
    void aFolderNeedsBothKindsOfFile() throws IOException {
        assertThatThrownBy(() -> ProxyConfiguration.read(folder)).hasMessageContaining("has no global.yaml");
        write("global.yaml", "");
        assertThatThrownBy(() -> ProxyConfiguration.read(folder)).hasMessageContaining("has no database-NAME.yaml");
        write("database-a.yaml", "databaseName: a\n" + SOURCE);
        assertThatThrownBy(() -> ProxyConfiguration.read(folder))
                .hasMessageContaining("global.yaml:1: authority: the proxy does not start without a user");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void anySourceTellsTheVersionAndItsFunctions(Backend backend) throws SQLException, IOException {
        String url = backend.createDatabase("version");
        // It accepts, and never answers.
        try (ServerSocket silent = new ServerSocket(0, 50, HERE);
                Connection direct = backend.connect(url)) {
            String yaml = USERS
                    + "dataSources:\n  down: {url: '%s'}\n  up: {url: '%s', username: %s, password: %s}"
                            .formatted(
                                    url.replaceFirst(":\\d+/", ":" + silent.getLocalPort() + "/"),
                                    url,
                                    backend.user(),
                                    backend.password());
            Databases databases =
                    Databases.open(write("kerf.yaml", yaml + "\nrules: [!SINGLE {defaultDataSource: up}]"), null);
            try (Session app = databases.connect(
                    1, Objects.requireNonNull(databases.user("app", HERE)), HERE, "logic_db", () -> {})) {
                assertThat(databases.serverVersion())
                        .startsWith(direct.getMetaData().getDatabaseProductVersion());
                try (Outcome outcome = app.execute("SELECT ABS(-1)", app.newCall())) {
                    assertThat(Objects.requireNonNull(outcome.rows()).next()).isTrue();
                }
            } finally {
                silent.close();
                databases.close();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"mariadb,1044 42000,1049 42000", "postgresql,0 42501,0 3D000"})
    void aDatabaseIsRefusedAsTheServerWould(String driver, String denied, String unknown)
            throws SQLException, IOException {
        write("global.yaml", """
                authority:
                  users: [{user: app, password: x}, {user: root, password: x, admin: true}]
                  privilege: {type: DATABASE_PERMITTED, props: {user-database-mappings: app=a}}
                """);
        for (String name : List.of("a", "b")) {
            write("database-" + name + ".yaml", "databaseName: " + name + "\n" + SOURCE.replace("postgresql", driver));
        }
        try (Databases databases = Databases.open(folder, null)) {
            assertThat(attempt(databases, "app", "A")).isEqualTo("a");
            assertThat(attempt(databases, "app", "b")).isEqualTo(denied);
            assertThat(attempt(databases, "app", "c")).isEqualTo(denied);
            assertThat(attempt(databases, "root", "b")).isEqualTo("b");
            assertThat(attempt(databases, "root", "c")).isEqualTo(unknown);
        }
    }

    @Test
    void reloadReadsTheUsersAgainOrChangesNothing() throws SQLException, IOException {
        String users = "authority: {users: [{user: root, password: x, admin: true}, {user: %s, password: x}]}\n";
        String sources = RunningProxy.sources(Backend.POSTGRESQL, 1, 2);
        write("global.yaml", users.formatted("old"));
        write("database-shop.yaml", sources);
        try (Databases databases = Databases.open(folder, null);
                Session root = databases.connect(
                        1, Objects.requireNonNull(databases.user("root", HERE)), HERE, "shop", () -> {})) {
            User old = Objects.requireNonNull(databases.user("old", HERE));
            write("global.yaml", users.formatted("new"));
            write("database-shop.yaml", sources + "rulez: []");
            assertThatThrownBy(() -> root.execute("RELOAD", root.newCall())).hasMessageContaining("rulez");
            assertThat(databases.user("new", HERE)).isNull();

            write("database-shop.yaml", sources);
            root.execute("RELOAD", root.newCall()).close();
            assertThat(attempt(databases, "new", "shop")).isEqualTo("shop");
            assertThat(databases.user("old", HERE)).isNull();
            assertThatThrownBy(() -> databases.connect(2, old, HERE, "shop", () -> {}))
                    .hasMessageContaining("permission denied");

            write("global.yaml", "");
            assertThatThrownBy(() -> root.execute("RELOAD", root.newCall())).hasMessageContaining("without a user");
            assertThat(databases.user("new", HERE)).isNotNull();
        }
    }

    private static String attempt(Databases databases, String name, String database) {
        User user = Objects.requireNonNull(databases.user(name, HERE));
        try (Session session = databases.connect(databases.nextId(), user, HERE, database, () -> {})) {
            return session.engine().databaseName();
        } catch (SQLException e) {
            return e.getErrorCode() + " " + e.getSQLState();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void whereTlsIsRequiredNobodyLogsInWithoutIt(Backend backend, @TempDir Path keys) throws Exception {
        boolean mysql = backend == Backend.MARIADB;
        String yaml = RunningProxy.sources(backend, 1, 2) + RunningProxy.USERS
                + "props:\n  proxy-frontend-ssl-required: true\n" + RunningProxy.tlsProps(keys);
        try (RunningProxy proxy = RunningProxy.start(yaml);
                Connection secure = DriverManager.getConnection(
                        proxy.url() + (mysql ? "?sslMode=trust" : "?sslmode=require"), "root", RunningProxy.PASSWORD)) {
            assertThat(secure.isValid(10)).isTrue();
            assertThatThrownBy(() -> DriverManager.getConnection(
                            proxy.url() + (mysql ? "?sslMode=disable" : "?sslmode=disable"),
                            "root",
                            RunningProxy.PASSWORD))
                    .hasMessageContaining(mysql ? "insecure transport" : "only connections with SSL");
        }
    }
}
