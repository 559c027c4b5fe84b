package io.kerf.proxy.postgres.dates;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the abbreviations mean that a server prints for a time zone, in the place of an offset. Safe for many threads. */
public final class Zones {
    /** A sample of each week. The server reads an abbreviation by a table of its own, where IST is Israel's. */
    private static final String MEANINGS = """
            SELECT name, seconds, bool_and(CASE WHEN name ~ '^([-+][0-9]{2}|[-+][0-9]{4}|)$'
              OR name IN (SELECT abbrev FROM pg_catalog.pg_timezone_abbrevs)
              THEN to_char(t, 'YYYY-MM-DD HH24:MI:SS TZ')::timestamptz = t ELSE false END)::int
            FROM (SELECT t, to_char(t, 'TZ') AS name, extract(timezone FROM t)::int AS seconds
              FROM generate_series(CASE WHEN set_config('TimeZone', ?, true) IS NOT NULL THEN timestamptz '1800-01-01Z' END,
                '2100-01-01Z', '168 hours') AS t) AS samples
            GROUP BY 1, 2""";

    /** @param readsBack whether the server takes the abbreviation for this offset */
    record Meaning(String abbreviation, int seconds, boolean readsBack) {}

    private final Cache<String, List<Meaning>> known =
            Caffeine.newBuilder().executor(Runnable::run).maximumSize(2000).build();

    public boolean knows(String zone) {
        return known.getIfPresent(zone) != null;
    }

    /** The connection must be in no transaction. */
    public boolean learn(String zone, Connection connection) throws SQLException {
        known.put(
                zone,
                Sql.rows(connection, MEANINGS, zone).stream()
                        .map(row -> new Meaning(
                                row.get(0),
                                Integer.parseInt(row.get(1)),
                                row.get(2).equals("1")))
                        .toList());
        return true;
    }

    /** Whether it is certain that the zone has no such abbreviation. */
    boolean lacks(String zone, String word) {
        List<Meaning> all = known.getIfPresent(zone);
        return all != null && all.stream().noneMatch(each -> each.abbreviation().equals(word));
    }

    /** Null if it has no meaning that is known, or still several at this time. */
    @Nullable
    Meaning meaning(String zone, String abbreviation, @Nullable LocalDateTime time) {
        List<Meaning> all = known.getIfPresent(zone);
        List<Meaning> named = all == null
                ? List.of()
                : all.stream()
                        .filter(each -> each.abbreviation().equals(abbreviation))
                        .toList();
        if (named.size() > 1 && time != null) {
            try {
                List<ZoneOffset> valid = ZoneId.of(zone).getRules().getValidOffsets(time);
                named = named.stream()
                        .filter(each -> valid.contains(ZoneOffset.ofTotalSeconds(each.seconds())))
                        .toList();
            } catch (DateTimeException unknownToJava) {
                return null;
            }
        }
        return named.size() == 1 ? named.get(0) : null;
    }
}
