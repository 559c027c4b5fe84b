package io.kerf.plugin.sharding.algorithm;

import io.kerf.plugin.sharding.inline.Digest;
import io.kerf.plugin.sharding.inline.InlineException;
import io.kerf.plugin.sharding.inline.Template;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An inline expression over one table's targets. It remembers the target of each digest, so a run builds no name. */
final class InlineMapping implements Mapping {
    private final Template template;
    private final Targets targets;
    private final List<String> columns;
    private final @Nullable Shortcut ints;
    private final @Nullable Shortcut longs;
    private final @Nullable Shortcut hashes;

    /** A remainder is the same whether Groovy has an Integer or a Long. */
    private final boolean anyWidth;

    /** For {@code x % n}, the target of each remainder as it is learnt; else empty. Shared without a lock. */
    private final int[] byRemainder;

    InlineMapping(Template template, Targets targets, List<String> columns) {
        this.template = template;
        this.targets = targets;
        this.columns = List.copyOf(columns);
        this.ints = template.digest(Digest.Input.INTEGER).map(Shortcut::new).orElse(null);
        this.longs = template.digest(Digest.Input.LONG).map(Shortcut::new).orElse(null);
        this.anyWidth = template.modulus().isPresent();
        int modulus = template.modulus().orElse(0);
        this.byRemainder = new int[modulus > 0 && modulus <= targets.size() ? modulus : 0];
        Arrays.fill(byRemainder, UNDECIDED);
        this.hashes = template.digest(Digest.Input.HASHED).map(Shortcut::new).orElse(null);
    }

    private record Known(long digest, int target) {}

    private final class Shortcut {
        private final Digest digest;

        /** Shared without a lock: an entry is immutable, and a lost one is computed again. */
        private final @Nullable Known[] known = new Known[Integer.highestOneBit(targets.size()) * 4];

        Shortcut(Digest digest) {
            this.digest = digest;
        }

        int recall(long input) {
            long key = digest.of(input);
            Known entry = known[slot(key)];
            return entry != null && entry.digest() == key ? entry.target() : UNDECIDED;
        }

        int learn(long input, Object value) {
            try {
                int target = targets.find(template.evaluate(value));
                long key = digest.of(input);
                if (key != Digest.NONE) {
                    known[slot(key)] = new Known(key, target);
                }
                return target;
            } catch (InlineException failure) {
                return UNDECIDED;
            }
        }

        /** Small digests get slots of their own, and the high bits of packed ones are mixed in. */
        private int slot(long key) {
            return (int) (key + (((key >>> 21) * 0x9E37_79B9_7F4A_7C15L) >>> 40)) & (known.length - 1);
        }
    }

    @Override
    public int ofNumber(long key) {
        if (key < 0 || byRemainder.length == 0) {
            return byDigest(key);
        }
        int remainder = (int) (key % byRemainder.length);
        if (byRemainder[remainder] == UNDECIDED) {
            byRemainder[remainder] = byDigest(key);
        }
        return byRemainder[remainder];
    }

    private int byDigest(long key) {
        if (longs == null || ints == null) {
            return UNDECIDED;
        }
        int asLong = longs.recall(key);
        if (asLong == UNDECIDED) {
            asLong = longs.learn(key, key);
        }
        if (anyWidth || key != (int) key) {
            return asLong;
        }
        int asInt = ints.recall(key);
        if (asInt == UNDECIDED) {
            asInt = ints.learn(key, (int) key);
        }
        return asInt == asLong ? asLong : UNDECIDED;
    }

    @Override
    public int ofText(String key) {
        if (hashes == null) {
            return UNDECIDED;
        }
        int target = hashes.recall(key.hashCode());
        return target == UNDECIDED ? hashes.learn(key.hashCode(), key) : target;
    }

    @Override
    public int target(Object[] values, int source) throws UnusableKey {
        return targets.find(explain(values));
    }

    @Override
    public String explain(Object[] values) throws UnusableKey {
        try {
            return template.evaluate(values);
        } catch (InlineException failure) {
            throw new UnusableKey(failure);
        }
    }

    boolean canGive(String name) {
        String prefix = template.prefix();
        String suffix = template.suffix();
        return name.length() >= prefix.length() + suffix.length()
                && name.regionMatches(true, 0, prefix, 0, prefix.length())
                && name.regionMatches(true, name.length() - suffix.length(), suffix, 0, suffix.length());
    }

    @Override
    public List<String> columns() {
        return columns;
    }

    @Override
    public String scheme() {
        // x % n is MOD, for the negative keys on which they differ have no target.
        OptionalInt modulus = template.modulus();
        boolean likeMod = modulus.isPresent()
                && IntStream.range(0, targets.size())
                        .allMatch(target -> bucket(target).matches("[0-9]+"));
        return likeMod ? Modulo.scheme(modulus.getAsInt()) : "INLINE " + template.shape();
    }

    @Override
    public String bucket(int target) {
        String name = targets.names().get(target);
        if (!canGive(name)) {
            return "unused " + name;
        }
        String middle = name.substring(
                template.prefix().length(), name.length() - template.suffix().length());
        return targets.find(name.toUpperCase(Locale.ROOT)) == target
                        && targets.find(name.toLowerCase(Locale.ROOT)) == target
                ? middle.toLowerCase(Locale.ROOT)
                : "exactly " + middle;
    }

    @Override
    public Dependence dependence() {
        return template.hashes() ? Dependence.HASH : Dependence.TYPE;
    }
}
