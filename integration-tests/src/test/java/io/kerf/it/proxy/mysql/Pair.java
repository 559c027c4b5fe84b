package io.kerf.it.proxy.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Two clients that are alike: one of the proxy, and one of the unsharded database. Closing it reports all differences. */
record Pair(RawClient proxied, RawClient direct, List<String> differences) implements AutoCloseable {
    interface Exchange {
        List<String> with(RawClient client) throws IOException;
    }

    Pair(RawClient proxied, RawClient direct) {
        this(proxied, direct, new ArrayList<>());
    }

    /** An answer without its columns. */
    static List<String> rows(List<String> lines) {
        return lines.stream()
                .filter(line -> line.startsWith("row") || line.startsWith("error"))
                .toList();
    }

    void origins(boolean compared) {
        proxied.origins = compared;
        direct.origins = compared;
    }

    /** Requires the same packets, and gives them. */
    List<String> same(String what, Exchange exchange) throws IOException {
        List<String> wanted = exchange.with(direct);
        List<String> found = exchange.with(proxied);
        int shown = 0;
        for (int i = 0; i < Math.max(wanted.size(), found.size()) && shown < 2; i++) {
            String one = i < wanted.size() ? wanted.get(i) : "nothing";
            String other = i < found.size() ? found.get(i) : "nothing";
            if (!one.equals(other)) {
                shown++;
                differences.add(
                        "%.120s%n  wanted %s%n  found  %s".formatted(what, excerpt(one, other), excerpt(other, one)));
            }
        }
        return wanted;
    }

    private static String excerpt(String line, String other) {
        int from = Math.max(0, Arrays.mismatch(line.toCharArray(), other.toCharArray()) - 100);
        return line.substring(from, Math.min(line.length(), from + 240)).replaceAll("[^ -~]", "~");
    }

    void same(String... statements) throws IOException {
        for (String sql : statements) {
            same(sql, client -> client.query(sql));
        }
    }

    /** By the binary protocol. */
    void samePrepared(String sql, byte[]... parameters) throws IOException {
        assertThat(direct.prepare(sql)).as(sql).noneMatch(line -> line.startsWith("error"));
        assertThat(proxied.prepare(sql)).as(sql).noneMatch(line -> line.startsWith("error"));
        same("prepared " + sql, client -> client.execute(parameters));
    }

    void succeed(String... statements) throws IOException {
        for (String sql : statements) {
            assertThat(direct.query(sql).get(0)).as(sql).startsWith("ok");
            assertThat(proxied.query(sql).get(0)).as(sql).startsWith("ok");
        }
    }

    @Override
    public void close() throws IOException {
        proxied.close();
        direct.close();
        if (!differences.isEmpty()) {
            throw new AssertionError(String.join("\n", differences));
        }
    }
}
