package io.kerf.plugin.sharding.algorithm;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.sharding.inline.TimePattern;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** INTERVAL. Its steps are laid out at start-up; neighbours with the same suffix make one period. */
final class IntervalAlgorithm implements Algorithm {
    private static final int MAX_STEPS = 1_000_000;

    /** How far past start-up the steps go if there is no upper bound. */
    private static final int OPEN_YEARS = 10;

    private final TimePattern pattern;
    private final boolean hasYear;
    private final boolean hasMonth;
    private final boolean open;
    private final String scheme;

    /** One more than there are periods: the last is the end. */
    private final List<LocalDateTime> starts = new ArrayList<>();

    private final List<String> suffixes = new ArrayList<>();
    private final Map<String, Integer> lastPeriods = new HashMap<>();
    private final Set<Integer> suffixLengths = new TreeSet<>();

    IntervalAlgorithm(Setting props) throws KerfException {
        pattern = Times.pattern(props.get("datetime-pattern"));
        TimePattern suffix = Times.pattern(props.get("sharding-suffix-pattern"));
        Setting upperSetting = props.get("datetime-upper");
        LocalDateTime lower = Times.read(props.get("datetime-lower"), pattern);
        long amount = props.get("datetime-interval-amount").number(1, Integer.MAX_VALUE, 1);
        ChronoUnit unit = unit(props.get("datetime-interval-unit"));
        TemporalAccessor fields = pattern.fields(props.get("datetime-lower").text());
        hasYear = fields.isSupported(ChronoField.YEAR);
        hasMonth = fields.isSupported(ChronoField.MONTH_OF_YEAR);
        open = upperSetting.optionalText().isEmpty();
        scheme = "INTERVAL " + List.of(pattern.pattern(), lower, amount, unit, suffix.pattern());
        LocalDateTime upper = open ? horizon(lower) : Times.read(upperSetting, pattern);
        if (upper.isBefore(lower)) {
            throw upperSetting.error("datetime-upper is before datetime-lower");
        }
        try {
            LocalDateTime start = lower;
            // Each step starts from the one before, so a month after January 31 and February 29 comes March 29.
            for (int steps = 0; !start.isAfter(upper); steps++, start = start.plus(amount, unit)) {
                if (steps == MAX_STEPS) {
                    throw props.error("the interval has more than " + MAX_STEPS + " steps");
                }
                addStep(start, suffix.format(start));
            }
            starts.add(start);
        } catch (DateTimeException | ArithmeticException mistake) {
            throw props.error("cannot lay out the steps: " + mistake.getMessage());
        }
    }

    private LocalDateTime horizon(LocalDateTime lower) {
        if (hasYear) {
            return Collections.max(List.of(lower, LocalDateTime.now(ZoneOffset.UTC)))
                    .plusYears(OPEN_YEARS);
        }
        return LocalDate.of(TimePattern.SOME_YEAR, 1, 1)
                .plus(1, hasMonth ? ChronoUnit.YEARS : ChronoUnit.DAYS)
                .atStartOfDay()
                .minusNanos(1);
    }

    private void addStep(LocalDateTime start, String suffix) {
        if (suffixes.isEmpty() || !suffixes.get(suffixes.size() - 1).equals(suffix)) {
            lastPeriods.put(suffix, suffixes.size());
            suffixLengths.add(suffix.length());
            suffixes.add(suffix);
            starts.add(start);
        }
    }

    private static ChronoUnit unit(Setting setting) throws KerfException {
        String name = setting.optionalText().orElse("DAYS").strip();
        List<ChronoUnit> units = List.copyOf(EnumSet.range(ChronoUnit.NANOS, ChronoUnit.MILLENNIA));
        return units.stream()
                .filter(unit ->
                        unit.name().equalsIgnoreCase(name) || unit.toString().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> setting.unknown(
                        "unit", name, units.stream().map(ChronoUnit::name).toList()));
    }

    /** From -1, before the first period, to their count, after the last. */
    private int period(Object key) throws UnusableKey {
        LocalDateTime time = Times.of(key, pattern);
        if (!hasYear) {
            time = hasMonth
                    ? time.withYear(TimePattern.SOME_YEAR)
                    : time.with(LocalDate.of(TimePattern.SOME_YEAR, 1, 1));
        }
        int found = Collections.binarySearch(starts, time);
        return found >= 0 ? found : -found - 2;
    }

    @Override
    public boolean suits(Strategy strategy) {
        return strategy == Strategy.STANDARD;
    }

    @Override
    public Mapping map(Targets targets, List<String> columns, String group, Setting place) throws KerfException {
        IntervalMapping mapping = new IntervalMapping(targets, columns);
        if (mapping.bySuffix.isEmpty()) {
            throw place.error("the interval's suffixes run from " + suffixes.get(0) + " to "
                    + suffixes.get(suffixes.size() - 1) + ", but " + targets.table() + " has " + targets);
        }
        return mapping;
    }

    private final class IntervalMapping implements Mapping {
        private final Targets targets;
        private final List<String> columns;
        private final Map<String, List<Integer>> bySuffix = new HashMap<>();
        private final Map<Integer, String> suffixOfTarget = new HashMap<>();
        private final int lastPeriod;

        /** Whether names and suffixes fail to pair off, as t_1 and t_11 with the suffix 1. */
        private final boolean ambiguous;

        IntervalMapping(Targets targets, List<String> columns) {
            this.targets = targets;
            this.columns = List.copyOf(columns);
            int matches = 0;
            for (int target = 0; target < targets.size(); target++) {
                String name = targets.names().get(target);
                for (int length : suffixLengths) {
                    String tail = name.substring(Math.max(0, name.length() - length));
                    if (tail.length() == length && lastPeriods.containsKey(tail)) {
                        bySuffix.computeIfAbsent(tail, suffix -> new ArrayList<>())
                                .add(target);
                        suffixOfTarget.put(target, tail);
                        matches++;
                    }
                }
            }
            ambiguous = matches > bySuffix.size() || matches > suffixOfTarget.size();
            lastPeriod = bySuffix.keySet().stream()
                    .mapToInt(suffix -> lastPeriods.getOrDefault(suffix, 0))
                    .max()
                    .orElse(0);
        }

        private List<Integer> matching(int period) {
            return period < 0 || period >= suffixes.size()
                    ? List.of()
                    : bySuffix.getOrDefault(suffixes.get(period), List.of());
        }

        @Override
        public int target(Object[] values, int source) throws UnusableKey {
            List<Integer> matching = matching(period(values[0]));
            if (matching.size() <= 1) {
                return matching.isEmpty() ? NONE : matching.get(0);
            }
            // ShardingSphere takes the first of a hash set. Reads look in all, so they do not depend on its order.
            Set<String> names = new HashSet<>();
            for (List<String> offered : targets.offered(source)) {
                offered.stream()
                        .filter(name -> matching.contains(targets.find(name)))
                        .forEach(names::add);
            }
            return names.isEmpty() ? NONE : targets.find(names.iterator().next());
        }

        @Override
        public void addTargets(Object[] values, BitSet found) throws UnusableKey {
            int period = period(values[0]);
            if (open && period >= suffixes.size()) {
                // A process that started later lays out more steps.
                found.set(0, targets.size());
            }
            matching(period).forEach(found::set);
        }

        @Override
        public boolean addRange(@Nullable Object low, @Nullable Object high, BitSet found) throws UnusableKey {
            if (!hasYear || !(Times.isTime(low) || Times.isTime(high))) {
                return false;
            }
            int first = low == null ? 0 : period(low);
            int last = high == null ? suffixes.size() : period(high);
            if (open && last >= suffixes.size()) {
                if (lastPeriod >= period(starts.get(suffixes.size()).minusYears(1))) {
                    return false;
                }
                IntStream.range(0, targets.size())
                        .filter(target -> !suffixOfTarget.containsKey(target))
                        .forEach(found::set);
            }
            int missing = targets.size();
            for (int period = first; period <= Math.min(last, lastPeriod) && missing > 0; period++) {
                for (int target : matching(period)) {
                    missing -= found.get(target) ? 0 : 1;
                    found.set(target);
                }
            }
            return true;
        }

        @Override
        public String explain(Object[] values) throws UnusableKey {
            int period = period(values[0]);
            return period < 0 || period >= suffixes.size()
                    ? "a time outside the interval"
                    : "the suffix " + suffixes.get(period);
        }

        @Override
        public List<String> columns() {
            return columns;
        }

        @Override
        public String scheme() {
            return ambiguous ? scheme + " of " + targets.table() : scheme;
        }

        @Override
        public String bucket(int target) {
            String name = targets.names().get(target);
            return ambiguous ? name : suffixOfTarget.getOrDefault(target, "unused " + name);
        }

        /** A suffix that comes round again is named by its last period, so a longer interval counts as a change. */
        @Override
        public String share(int target) {
            Integer period = ambiguous ? null : lastPeriods.get(suffixOfTarget.get(target));
            return period == null
                    ? Mapping.super.share(target)
                    : "from " + starts.get(period) + " below " + starts.get(period + 1) + " as " + pattern.pattern();
        }

        @Override
        public Dependence dependence() {
            return Dependence.VALUE;
        }
    }
}
