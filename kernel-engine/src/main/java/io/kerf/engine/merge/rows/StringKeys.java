package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Readers of texts and byte strings. */
public final class StringKeys {
    private static final byte[] UNPADDED = {};

    /** MySQL sorts by the first max_sort_length bytes, by default 1024: this many characters of the widest kind. */
    private static final int SORTED_CHARACTERS = 256;

    private static final int SORTED_BYTES = 1020;

    private StringKeys() {}

    /**
     * A text under a collation that sorts by the numbers of its characters.
     *
     * @param trim whether trailing spaces do not count
     * @param codePoints whether those numbers are code points, rather than UTF-16 units
     */
    public record Text(int at, boolean trim, boolean codePoints) implements KeyReader {
        @Override
        public void read(ResultSet row, KeyValue into) throws SQLException {
            String text = row.getString(at);
            into.isNull = text == null;
            into.rest = text;
            if (text != null) {
                int length = text.length();
                while (trim && length > 0 && text.charAt(length - 1) == ' ') {
                    length--;
                }
                into.low = length;
            }
        }

        @Override
        public int compare(KeyValue one, KeyValue other) {
            String left = (String) one.rest();
            String right = (String) other.rest();
            int shared = (int) Math.min(one.low, other.low);
            for (int i = 0; i < shared; i++) {
                char a = left.charAt(i);
                char b = right.charAt(i);
                if (a != b) {
                    return rank(a) - rank(b);
                }
            }
            return Long.compare(one.low, other.low);
        }

        private int rank(char unit) {
            return codePoints && Character.isSurrogate(unit) ? unit + Character.MIN_SUPPLEMENTARY_CODE_POINT : unit;
        }
    }

    /** Bytes, compared as unsigned. */
    public record Bytes(int at, Dialect dialect) implements KeyReader {
        @Override
        public void read(ResultSet row, KeyValue into) throws SQLException {
            into.rest = row.getBytes(at);
            into.isNull = into.rest == null;
        }

        @Override
        public int compare(KeyValue one, KeyValue other) {
            int sorted = dialect == Dialect.MYSQL ? SORTED_BYTES : Integer.MAX_VALUE;
            return compareBytes((byte[]) one.rest(), (byte[]) other.rest(), UNPADDED, sorted);
        }
    }

    /** MySQL's text, by its WEIGHT_STRING. */
    public static final class Weights implements KeyReader {
        private final int textAt;
        private final int weightsAt;
        private final int collationAt;
        private final boolean computed;
        private byte[] padding;

        private boolean unsteady;

        private boolean paddingKnown;

        /** A null padding is that of the collation which the column at {@code collationAt} names. */
        public Weights(int textAt, int weightsAt, byte @Nullable [] padding, int collationAt, boolean computed) {
            this.computed = computed;
            this.textAt = textAt;
            this.weightsAt = weightsAt;
            this.collationAt = collationAt;
            this.padding = padding == null ? UNPADDED : padding;
            this.paddingKnown = padding != null;
        }

        @Override
        public void read(ResultSet row, KeyValue into) throws SQLException {
            into.rest = row.getBytes(weightsAt);
            into.isNull = into.rest == null;
            if (into.isNull && row.getString(textAt) != null) {
                throw KerfException.declined("comparing a text", "its sort key is longer than max_allowed_packet");
            }
            if (!into.isNull && !paddingKnown) {
                String collation = row.getString(collationAt);
                padding = MySqlCollations.padding(collation)
                        .orElseThrow(
                                () -> KerfException.declined("comparing a text", MySqlCollations.unknown(collation)));
                paddingKnown = true;
                unsteady = computed && MySqlCollations.sortsUnsteadily(collation);
            }
            if (unsteady && into.rest instanceof byte[] weights && dependsOnPadding(weights)) {
                throw KerfException.declined(
                        "sorting a computed text with control characters or trailing spaces",
                        "MariaDB's order for it varies under this collation");
            }
        }

        private static boolean dependsOnPadding(byte[] weights) {
            for (int i = 0; i < weights.length; i++) {
                if (Byte.toUnsignedInt(weights[i]) < (i == weights.length - 1 ? '!' : ' ')) {
                    return true;
                }
            }
            return false;
        }

        @Override
        public int compare(KeyValue one, KeyValue other) {
            int weightLength = padding.length == 0 ? 2 : padding.length;
            return compareBytes((byte[]) one.rest(), (byte[]) other.rest(), padding, SORTED_CHARACTERS * weightLength);
        }
    }

    /** Compares as if the shorter were filled up with the padding; {@link KeyReader#FAR} if the first {@code sorted} agree. */
    static int compareBytes(byte[] one, byte[] other, byte[] padding, int sorted) {
        int at = Arrays.mismatch(one, other);
        if (at < 0) {
            return 0;
        }
        int sign;
        if (at < one.length && at < other.length) {
            sign = Byte.compareUnsigned(one[at], other[at]);
        } else if (padding.length == 0) {
            sign = one.length - other.length;
        } else {
            byte[] longer = one.length > other.length ? one : other;
            while (at < longer.length && longer[at] == padding[at % padding.length]) {
                at++;
            }
            sign = at == longer.length ? 0 : Byte.compareUnsigned(longer[at], padding[at % padding.length]);
            sign = one.length > other.length ? sign : -sign;
        }
        return Integer.signum(sign) * (at < sorted ? 1 : KeyReader.FAR);
    }
}
