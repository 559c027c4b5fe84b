package io.kerf.it.proxy.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Has the same talk with the proxy and with a server, to compare what is heard. */
final class Talks {
    private Talks() {}

    interface Talk {
        void with(RawClient client, List<List<String>> heard) throws IOException;
    }

    static void assertSame(Talk talk) throws Exception {
        assertThat(heard(Pair.shared().admin(), talk))
                .isNotEmpty()
                .isEqualTo(heard(Pair.shared().direct(), talk));
    }

    static String heard(Pair.Side side, Talk talk) throws Exception {
        List<List<String>> heard = new ArrayList<>();
        try (RawClient client = RawClient.loggedIn(side)) {
            talk.with(client, heard);
            client.query("ROLLBACK; DELETE FROM note").until('Z');
        }
        return heard.stream().map(List::toString).collect(Collectors.joining("\n"));
    }

    static void assertSameForAnyUser(Talk talk) throws Exception {
        assertThat(heard(Pair.shared().kerf(), talk))
                .doesNotContain("E ERROR")
                .isEqualTo(heard(Pair.shared().direct(), talk));
    }

    static void query(RawClient c, List<List<String>> heard, String... statements) throws IOException {
        for (String sql : statements) {
            heard.add(List.of(sql));
            heard.add(c.query(sql).until('Z'));
        }
    }

    static RawClient pipeline(RawClient c, String sql) {
        IntStream.rangeClosed(1, 8).forEach(id -> c.run(sql, String.valueOf(id)));
        return c;
    }

    static List<String> binary(RawClient c, String sql) throws IOException {
        return c.parse("", sql)
                .bind("", "", true)
                .send('D', 'P', "")
                .execute("", 0)
                .sync();
    }
}
