package io.kerf.plugin.sharding.algorithm;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.sharding.inline.Names;
import io.kerf.plugin.sharding.inline.TimePattern;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.chrono.IsoChronology;

/**
 * AUTO_INTERVAL.
 *
 * @param lower in seconds since 1970, with no regard to zones
 */
record AutoInterval(long lower, long seconds, int count) implements Numbering {
    private static final TimePattern PATTERN = new TimePattern("yyyy-MM-dd HH:mm:ss", IsoChronology.INSTANCE);

    static AutoInterval read(Setting props) throws KerfException {
        long lower = Times.read(props.get("datetime-lower"), PATTERN).toEpochSecond(ZoneOffset.UTC);
        long upper = Times.read(props.get("datetime-upper"), PATTERN).toEpochSecond(ZoneOffset.UTC);
        long seconds = props.get("sharding-seconds").number(1, Long.MAX_VALUE);
        if (upper < lower) {
            throw props.get("datetime-upper").error("datetime-upper is before datetime-lower");
        }
        long count = (upper - lower) / seconds + 2;
        if (count > Names.MAX_NAMES) {
            throw props.get("sharding-seconds").error("this makes more than " + Names.MAX_NAMES + " shards");
        }
        return new AutoInterval(lower, seconds, (int) count);
    }

    @Override
    public String scheme() {
        return "AUTO_INTERVAL " + lower + " " + seconds + " " + count;
    }

    @Override
    public String share(int number) {
        return "in interval " + number + (number == count - 1 ? " or later" : "") + " of " + seconds + " s from "
                + LocalDateTime.ofEpochSecond(lower, 0, ZoneOffset.UTC);
    }

    @Override
    public int number(Object key) throws UnusableKey {
        double intervals = (double) (Times.of(key, PATTERN).toEpochSecond(ZoneOffset.UTC) - lower) / (double) seconds;
        // ShardingSphere rounds to two places first, so the start of an interval stays with the one before.
        double rounded =
                new BigDecimal(intervals).setScale(2, RoundingMode.HALF_EVEN).doubleValue();
        return Math.max(0, Math.min(count - 1, (int) Math.ceil(rounded)));
    }

    @Override
    public boolean ascendsOver(Object key) {
        return Times.isTime(key);
    }

    @Override
    public Mapping.Dependence dependence() {
        return Mapping.Dependence.VALUE;
    }
}
