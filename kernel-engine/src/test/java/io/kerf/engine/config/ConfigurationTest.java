package io.kerf.engine.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigurationTest {
    private static final String SOURCE = "dataSources:\n  ds: {url: 'jdbc:h2:mem:a'}\n";

    @TempDir
    Path folder;

    private static Configuration parse(String yaml) throws KerfException {
        return Configuration.parse(yaml, "a.yaml");
    }

    /** Reads the text as a start-up with no plugins would. */
    private static Throwable mistake(String yaml) {
        Throwable mistake = catchThrowableOfType(KerfException.class, () -> {
            Configuration configuration = parse(yaml);
            configuration.supply(List.of());
            configuration.verify();
        });
        assertThat(mistake).as(yaml).isNotNull();
        return mistake;
    }

    @Test
    void theJdbcAndProxySpellingsMeanTheSame() throws KerfException {
        SourceConfig jdbc = parse("""
                dataSources:
                  ds:
                    dataSourceClassName: com.zaxxer.hikari.HikariDataSource
                    jdbcUrl: jdbc:h2:mem:a
                    password: 007
                    maximumPoolSize: 9
                    minimumIdle: 2
                    connectionTimeout: 1_000
                    idleTimeout: 20000
                    maxLifetime: 300000
                    keepaliveTime: 40000
                    dataSourceProperties: {ssl: true}
                """).sources().get(0);
        SourceConfig proxy = parse("""
                dataSources:
                  ds:
                    url: jdbc:h2:mem:a
                    password: '007'
                    maxPoolSize: 9
                    minPoolSize: 2
                    connectionTimeoutMilliseconds: 1000
                    idleTimeoutMilliseconds: 20000
                    maxLifetimeMilliseconds: 300000
                    customPoolProps: {keepaliveTime: 40000}
                    dataSourceProperties: {ssl: true}
                """).sources().get(0);
        Map<String, String> pool = Map.of("keepaliveTime", "40000");
        assertThat(List.of(jdbc, proxy))
                .containsOnly(new SourceConfig(
                        "ds",
                        "jdbc:h2:mem:a",
                        null,
                        null,
                        "007",
                        9,
                        2,
                        1000,
                        20000,
                        300000,
                        pool,
                        Map.of("ssl", "true"),
                        null));
    }

    @Test
    void defaultsAreShardingSpheresButForAtomicCommits() throws KerfException {
        Configuration configuration = parse(SOURCE);
        assertThat(configuration.databaseName()).isEqualTo("logic_db");
        assertThat(configuration.sources()).containsExactly(SourceConfig.of("ds", "jdbc:h2:mem:a", null, null));
        assertThat(configuration.options())
                .isEqualTo(new KernelOptions(false, false, false, 0, 1, false, 65535, false, false));
    }

    @Test
    void readsOptionsAndAcceptsHarmlessKeys() throws KerfException {
        Configuration configuration = parse(SOURCE + """
                mode: {type: Standalone, repository: {type: JDBC, props: {provider: H2}}}
                authority:
                  users: [{user: root@%, password: root, admin: true}]
                  privilege: {type: ALL_PERMITTED}
                transaction: {defaultType: local}
                sqlParser: {sqlStatementCache: {initialCapacity: 1, maximumSize: 77}}
                sqlFederation: {sqlFederationEnabled: true}
                logging: {loggers: [{loggerName: a, props: {enable: true}}]}
                props: {sql-show: Yes, sql-simple: on, kernel-executor-size: 4, proxy-default-port: 3307}
                """);
        configuration.verify();
        assertThat(configuration.options())
                .isEqualTo(new KernelOptions(true, true, false, 4, 1, true, 77, false, false));
    }

    @Test
    void ownKeysWinOverMergedOnesAndEarlierAliasesOverLater() throws KerfException {
        Configuration configuration = parse("""
                x-first: &first {username: a, maxPoolSize: 3}
                x-second: &second {username: b, password: p, maxPoolSize: 4}
                dataSources:
                  ds: {maxPoolSize: 5, <<: [*first, *second], url: 'jdbc:h2:mem:a'}
                """);
        configuration.verify();
        assertThat(configuration.sources().get(0))
                .extracting(SourceConfig::username, SourceConfig::password, SourceConfig::maxPoolSize)
                .containsExactly("a", "p", 5);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            props:\\n  sql-shwo: true                 | a.yaml:4: props: unknown key 'sql-shwo'; did you mean 'sql-show'?
            rule: []                                  | a.yaml:3: unknown key 'rule'; did you mean 'rules'?
            props: {sql-show: maybe}                  | a.yaml:3: props.sql-show: expected true or false, not 'maybe'
            props: {kernel-executor-size: 010}        | with no leading zero
            props: {max-connections-size-per-query: 0} | expected a whole number from 1 to
            props: {}\\nprops: {}                     | a.yaml:4: 'props' is given twice; the first is on line 3
            rules:\\n- !A {}\\n- !A {}                | a.yaml:5: !A: is given twice; join it with the one on line 4
            rules:\\n- tables: {}                     | a.yaml:4: rules[0]: a rule starts with its tag
            rules:\\n- !SHARDING\\n  a: 1\\nprops: {exact-text-keys: t(a)} | a.yaml:4: !SHARDING: needs the plugin plugin-sharding
            rules:\\n- !SINGLE                        | needs the plugin plugin-single
            rules:\\n- !Sharding {}                   | did you mean !SHARDING?
            rules:\\n- !ENCRYPT {}                    | Kerf lacks column encryption
            rules:\\n- !TRANSACTION {}                | write it as the top-level key 'transaction'
            rules:\\n- !TENANT {}                     | no installed plugin reads this rule
            mode: {type: Cluster}                     | Kerf has no Cluster mode
            transaction: {defaultType: BASE}          | Kerf has no BASE transactions
            props: !!javax.script.ScriptEngineManager [] | a tag cannot name a class
            props: &p {a: *p}                         | names no anchor that ends before it
            ---\\nprops: {}                           | a.yaml:4: a second YAML document
            props:\\n\\tsql-show: true                | a.yaml:4: not valid YAML: a tab
            databaseName: $${KERF_NO_SUCH_VARIABLE}   | a.yaml:3: KERF_NO_SUCH_VARIABLE is not set
            props:\u00a0\\n  sql-show: true           | no-break space
            props:\\n\u00a0\u00a0sql-show: true      | a.yaml:4: on or just above this line is a no-break space
            databaseName: $${A:b}                     | a placeholder is written
            """)
    void aMistakeNamesItsLineAndCause(String yaml, String message) {
        assertThat(mistake(SOURCE + yaml.replace("\\n", "\n").replace("\\t", "\t")))
                .hasMessageContaining(message);
    }

    @Test
    void aMisspeltKeyIsBlamedRatherThanTheMissingOne() throws KerfException {
        assertThat(mistake("dataSources:\n  ds:\n    jdbcURL: jdbc:h2:mem:a"))
                .hasMessage("a.yaml:3: dataSources.ds: unknown key 'jdbcURL'; did you mean 'jdbcUrl'?");
        assertThat(mistake("datasources: {}")).hasMessageContaining("did you mean 'dataSources'?");

        Setting rule = parse("rules:\n- !A\n  x: 1\n  shardingColum: id").rule("A");
        assertThatThrownBy(() -> rule.get("shardingColumn").text())
                .hasMessage("a.yaml:4: !A: unknown key 'shardingColum'; did you mean 'shardingColumn'?");
        assertThatThrownBy(() -> rule.get("algorithm").text()).hasMessageContaining("'shardingColum'");
    }

    @Test
    void onlyKeysThatWereAskedForAreValid() throws KerfException {
        Configuration configuration = parse(SOURCE + "rules:\n- !A\n  tables:\n    t: {column: a, colour: b}");
        configuration.rule("A").get("tables").entries().get("t").get("column");
        assertThatThrownBy(configuration::verify).hasMessageStartingWith("a.yaml:6: !A.tables.t: unknown key 'colour'");
        configuration.rule("A").get("tables").get("t").get("colour");
        configuration.verify();
    }

    @Test
    void aPlaceholdersValueStaysText() throws KerfException {
        String value = "a, b: {c} #d\n- '$1\\ $${x::y}";
        System.setProperty("kerf.test.secret", value);
        try {
            SourceConfig source = parse("""
                    # $${IGNORED}
                    dataSources:
                      ds: {url: jdbc:h2:$${NO_A::mem}:$${NO_B::t_${0..1}}, password: $${kerf.test.secret::x}, username: $${NO_C::}}
                    """).sources().get(0);
            assertThat(source).isEqualTo(SourceConfig.of("ds", "jdbc:h2:mem:t_${0..1}", null, value));
        } finally {
            System.clearProperty("kerf.test.secret");
        }
    }

    @Test
    void theUrlChoosesWherePlaceholdersLook() throws Exception {
        Path file = Files.writeString(folder.resolve("a b.yaml"), "databaseName: $${PATH::-} $${java.home::-}");
        String path = System.getenv("PATH");
        String home = System.getProperty("java.home");
        String typed = "absolutepath:" + file + "?placeholder-type=";
        assertThat(Configuration.load(file.toString()).databaseName()).isEqualTo(path + " " + home);
        assertThat(Configuration.load(typed + "environment").databaseName()).isEqualTo(path + " -");
        assertThat(Configuration.load(typed + "system_props").databaseName()).isEqualTo("- " + home);
        assertThat(Configuration.load(typed + "none").databaseName()).isEqualTo("$${PATH::-} $${java.home::-}");
        assertThatThrownBy(() -> Configuration.load(typed + "env")).hasMessageContaining("one option");
        assertThatThrownBy(() -> Configuration.load("classpath:no.yaml")).hasMessageContaining("not found");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ds:\n    password: *hunter2",
                "ds:\n    password: !hunter2",
                "ds:\n    password: !!hunter2",
                "ds:\n    password: !hunter2!x",
                "ds:\n    password: &hunter2",
                "ds:\n    password: @hunter2",
                "ds:\n    password: {hunter2}",
                "ds:\n    password: 'hunter2",
                "ds:\n    password: \"\\hunter2\"",
                "ds:\n    password: hunter2: x",
                "ds:\n    password:hunter2",
                "ds:\n    pasword: hunter2",
                "ds: {password:hunter2}",
                "ds: {password: a,hunter2}",
                "ds: {url: 'postgres://me:hunter2@localhost/a'}",
                "ds: {url: 'jdbc:postgresql://me:hunter2@localhost/a'}",
                "ds: {standardJdbcUrl: 'jdbc:mariadb://me:hunter2@localhost:3306/a'}",
                "ds: jdbc:h2:mem:a;PASSWORD=hunter2",
                "jdbc:h2:mem:a;PASSWORD=hunter2: x",
            })
    void noMessageShowsAPassword(String source) {
        assertThat(mistake("dataSources:\n  " + source))
                .hasMessageMatching("a.yaml:[23]: .*")
                .hasMessageNotContaining("unter2")
                .hasNoCause();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:postgresql://localhost/a?user=me@x&password=hunter2",
                "jdbc:mysql://me:hunter2@localhost/a",
                "jdbc:mysql://(host=localhost,password=hunter2)/a",
                "jdbc:h2:mem:a;PASSWORD=hunter2"
            })
    void aSourceHidesThePasswordInItsUrl(String url) {
        SourceConfig source = SourceConfig.of("ds", url, "me", "other");
        assertThat(source + source.redact("No driver for " + url + ", or hunter2 or other is wrong"))
                .doesNotContain("hunter2", "other")
                .contains("No driver for jdbc:");
    }

    @Test
    void inputPastALimitIsRefused() {
        StringBuilder aliases = new StringBuilder("x-0: &a0 [x]\n");
        StringBuilder chain = new StringBuilder(aliases);
        for (int i = 1; i < 60; i++) {
            aliases.append("x-%d: &a%d [*a%d, *a%3$d]\n".formatted(i, i, i - 1));
            chain.append("x-%d: &a%d [*a%d]\n".formatted(i, i, i - 1));
        }
        assertThat(mistake(aliases.toString())).hasMessageContaining("once aliases are expanded");
        assertThat(mistake(chain.toString())).hasMessageContaining("nested deeper");
        assertThat(mistake("[".repeat(100_000))).hasMessageContaining("nested deeper");
        assertThat(mistake("#".repeat(5 << 20))).hasMessageContaining("4 MiB");
    }

    @Test
    void aFileSavedOnWindowsReadsLikeAnyOther() throws Exception {
        String yaml = ("\uFEFF# caf\u00e9\ndatabaseName: caf\u00e9 \n\n" + SOURCE).replace("\n", "\r\n");
        for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE)) {
            Path file = Files.writeString(folder.resolve("a.yaml"), yaml, charset);
            assertThat(Configuration.read(file).databaseName()).isEqualTo("caf\u00e9");
        }
        assertThat(parse(yaml).databaseName()).isEqualTo("caf\u00e9");
        assertThat(mistake(yaml + "rule: []")).hasMessageStartingWith("a.yaml:6:");
        Path latin = Files.writeString(folder.resolve("b.yaml"), yaml.substring(1), StandardCharsets.ISO_8859_1);
        assertThatThrownBy(() -> Configuration.read(latin)).hasMessageEndingWith("save it as UTF-8");
    }

    @Test
    void damagedFilesFailOnlyWithAConfigurationError() {
        String whole = SOURCE + "x-a: &a {b: [1, \"c\\n\"]}\nrules:\n- !A\n  <<: *a\ndatabaseName: $${N::d}\n";
        String marks = "{}[]:,&*!|>'\"%@`#-?\\\n\t \0$xU";
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            StringBuilder damaged = new StringBuilder(whole);
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                damaged.setCharAt(random.nextInt(whole.length()), marks.charAt(random.nextInt(marks.length())));
            }
            assertThat(mistake(damaged.toString() + "\nunknown: key")).hasMessageStartingWith("a.yaml:");
        }
    }
}
