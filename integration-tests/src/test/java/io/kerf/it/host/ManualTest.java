package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ManualTest {
    private static final Path README = Path.of("../README.md");

    private static List<Path> pages() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../docs"))) {
            return files.filter(file -> file.toString().endsWith(".md")).toList();
        }
    }

    /** The first group of each match outside the blocks of code. */
    private static Stream<String> find(Path page, String regex) throws IOException {
        String prose = Files.readString(page).replaceAll("(?ms)^```.*?^```", "");
        return Pattern.compile(regex).matcher(prose).results().map(match -> match.group(1));
    }

    private static List<String> links(Path page) throws IOException {
        return find(page, "]\\((?!https?:)([^)\\s]+)\\)").toList();
    }

    /** As GitHub makes them of the headings. */
    private static List<String> anchors(Path page) throws IOException {
        return find(page, "(?m)^#+ (.+)$")
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    @Test
    void everyRelativeLinkAndAnchorResolves() throws IOException {
        SoftAssertions softly = new SoftAssertions();
        for (Path page : Stream.concat(pages().stream(), Stream.of(README, Path.of("../CHANGELOG.md")))
                .toList()) {
            for (String link : links(page)) {
                String[] parts = link.split("#", 2);
                Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
                softly.assertThat(Files.exists(target)
                                && (parts.length == 1 || anchors(target).contains(parts[1])))
                        .as("%s links to %s", page.getFileName(), link)
                        .isTrue();
            }
        }
        softly.assertAll();
    }

    @ParameterizedTest
    @ValueSource(strings = {"../README.md", "../docs/getting-started.md"})
    void theFirstConfigurationRunsTheFirstStatements(Path page) throws IOException, SQLException {
        Backend backend = Backend.POSTGRESQL;
        String yaml = block(page, "yaml", "")
                .replace("username: shop", "username: " + backend.user())
                .replace("$${SHOP_PASSWORD}", backend.password());
        for (int source = 0; source < 2; source++) {
            yaml = yaml.replace("jdbc:postgresql://127.0.0.1/shop_" + source, backend.createDatabase("manual"));
        }
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement()) {
            assertThat(kerf.check()).isEmpty();
            for (String sql : block(Path.of("../docs/getting-started.md"), "sql", "CREATE TABLE")
                    .strip()
                    .split(";", 0)) {
                statement.execute(sql);
            }
            ResultSet route = statement.getResultSet();
            assertThat(route.next()).isTrue();
            assertThat(route.getString(1) + ": " + route.getString(2))
                    .startsWith("ds_1: ")
                    .contains("FROM t_order_3");
            assertThat(route.next()).isFalse();
        }
    }

    private static String block(Path page, String language, String start) throws IOException {
        return Pattern.compile("(?s)```" + language + "\n(" + start + ".*?)```")
                .matcher(Files.readString(page))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    @Test
    void theReadmeListsEveryPage() throws IOException {
        assertThat(links(README))
                .containsAll(pages().stream()
                        .map(page -> "docs/" + page.getFileName())
                        .toList());
    }
}
