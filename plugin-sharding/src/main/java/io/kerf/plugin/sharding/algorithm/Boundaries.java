package io.kerf.plugin.sharding.algorithm;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.sharding.inline.Names;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.stream.LongStream;

/** VOLUME_RANGE and BOUNDARY_RANGE: a key's number is how many bounds it has reached. */
final class Boundaries implements Numbering {
    private final long[] bounds;
    private final String scheme;

    private Boundaries(long[] bounds) {
        this.bounds = bounds;
        this.scheme = "RANGE " + Arrays.toString(bounds);
    }

    static Boundaries readVolume(Setting props) throws KerfException {
        long lower = props.get("range-lower").number(Long.MIN_VALUE, Long.MAX_VALUE - 1);
        long upper = props.get("range-upper").number(lower + 1, Long.MAX_VALUE);
        Setting volumeSetting = props.get("sharding-volume");
        long volume = volumeSetting.number(1, Long.MAX_VALUE);
        long last = Long.divideUnsigned(upper - lower - 1, volume);
        if (last < 0 || last + 3 > Names.MAX_NAMES) {
            throw volumeSetting.error("this makes more than " + Names.MAX_NAMES + " shards");
        }
        return new Boundaries(
                LongStream.concat(LongStream.rangeClosed(0, last).map(i -> lower + i * volume), LongStream.of(upper))
                        .toArray());
    }

    static Boundaries readList(Setting props) throws KerfException {
        Setting ranges = props.get("sharding-ranges");
        LongStream.Builder bounds = LongStream.builder();
        for (String item : ranges.text().split(",", Names.MAX_NAMES - 1)) {
            try {
                if (!item.isBlank()) {
                    bounds.add(Long.parseLong(item.strip()));
                }
            } catch (NumberFormatException notWhole) {
                throw ranges.error(
                        "expected up to " + (Names.MAX_NAMES - 1) + " whole numbers, but found '" + item.strip()
                                + "'. ShardingSphere skips such an item, so delete it if rows are already placed");
            }
        }
        long[] sorted = bounds.build().sorted().toArray();
        if (sorted.length == 0) {
            throw ranges.error("expected whole numbers, such as 10,20");
        }
        return new Boundaries(sorted);
    }

    @Override
    public int count() {
        return bounds.length + 1;
    }

    @Override
    public String scheme() {
        return scheme;
    }

    @Override
    public String share(int number) {
        return (number == 0 ? "" : "from " + bounds[number - 1] + " ")
                + (number == bounds.length ? "on" : "below " + bounds[number]);
    }

    @Override
    public int ofNumber(long key) {
        // Bounds may repeat, which rules out Arrays.binarySearch.
        int low = 0;
        int high = bounds.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (bounds[middle] <= key) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    @Override
    public int number(Object key) throws UnusableKey {
        if (key instanceof Double || key instanceof Float) {
            return ofNumber((long) Math.floor(((Number) key).doubleValue()));
        }
        boolean fraction = key instanceof BigDecimal decimal && decimal.scale() > 0 && decimal.scale() <= 1000;
        BigInteger whole = fraction
                ? ((BigDecimal) key).setScale(0, RoundingMode.FLOOR).toBigInteger()
                : Numbering.whole(key.toString());
        if (whole.bitLength() >= Long.SIZE) {
            return whole.signum() < 0 ? 0 : bounds.length;
        }
        return ofNumber(whole.longValue());
    }

    @Override
    public boolean ascendsOver(Object key) {
        return key instanceof Number;
    }

    @Override
    public Mapping.Dependence dependence() {
        return Mapping.Dependence.VALUE;
    }
}
