package io.kerf.plugin.sharding.algorithm;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the target of a number by its name, never by its position. */
final class NumberedMapping implements Mapping {
    private final Numbering numbering;
    private final Targets targets;
    private final List<String> columns;
    private final String prefix;
    private final int[] targetOfNumber;
    private final int[] numberOfTarget;

    NumberedMapping(Numbering numbering, Targets targets, List<String> columns) {
        this.numbering = numbering;
        this.targets = targets;
        this.columns = List.copyOf(columns);
        String first = targets.names().get(0);
        int end = first.length();
        int stem = first.length() - targets.tail(first).length();
        while (end > stem && isDigit(first.charAt(end - 1))) {
            end--;
        }
        this.prefix = first.substring(0, end);
        int shortest = targets.names().stream().mapToInt(String::length).min().orElseThrow() - end;
        int width = Math.max(numbering.width(), shortest);
        this.targetOfNumber = new int[numbering.count()];
        this.numberOfTarget = new int[targets.size()];
        Arrays.fill(targetOfNumber, NONE);
        for (int target = 0; target < targets.size(); target++) {
            String name = targets.names().get(target);
            int number = number(name);
            numberOfTarget[target] = number;
            if (number != NONE
                    && (targetOfNumber[number] == NONE || name.length() - end == Math.max(width, digits(number)))) {
                targetOfNumber[number] = target;
            }
        }
    }

    private static boolean isDigit(int character) {
        return character >= '0' && character <= '9';
    }

    static int digits(int number) {
        return Integer.toString(number).length();
    }

    private int number(String name) {
        if (!name.regionMatches(true, 0, prefix, 0, prefix.length())) {
            return NONE;
        }
        String suffix = name.substring(prefix.length());
        if (suffix.isEmpty() || suffix.length() > 18 || !suffix.chars().allMatch(NumberedMapping::isDigit)) {
            return NONE;
        }
        long number = Long.parseLong(suffix);
        return number < numbering.count() ? (int) number : NONE;
    }

    boolean isEmpty() {
        return Arrays.stream(numberOfTarget).allMatch(number -> number == NONE);
    }

    @Override
    public int ofNumber(long key) {
        int number = numbering.ofNumber(key);
        return number == UNDECIDED ? UNDECIDED : targetOfNumber[number];
    }

    @Override
    public int ofText(String key) {
        int number = numbering.ofText(key);
        return number == UNDECIDED ? UNDECIDED : targetOfNumber[number];
    }

    @Override
    public int target(Object[] values, int source) throws UnusableKey {
        return targetOfNumber[numbering.number(values[0])];
    }

    @Override
    public boolean addRange(@Nullable Object low, @Nullable Object high, BitSet found) throws UnusableKey {
        Object bound = low != null ? low : high;
        if (bound == null || !numbering.ascendsOver(bound)) {
            return false;
        }
        int last = high == null ? numbering.count() - 1 : numbering.number(high);
        for (int number = low == null ? 0 : numbering.number(low); number <= last; number++) {
            if (targetOfNumber[number] != NONE) {
                found.set(targetOfNumber[number]);
            }
        }
        return true;
    }

    @Override
    public String explain(Object[] values) throws UnusableKey {
        return prefix + numbering.number(values[0]);
    }

    @Override
    public List<String> columns() {
        return columns;
    }

    @Override
    public String scheme() {
        return numbering.scheme();
    }

    @Override
    public String bucket(int target) {
        int number = numberOfTarget[target];
        return number != NONE && targetOfNumber[number] == target
                ? Integer.toString(number)
                : "unused " + targets.names().get(target);
    }

    @Override
    public String share(int target) {
        int number = numberOfTarget[target];
        return number != NONE && targetOfNumber[number] == target ? numbering.share(number) : "in no bucket";
    }

    @Override
    public Dependence dependence() {
        return numbering.dependence();
    }
}
