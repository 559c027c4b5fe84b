package io.kerf.engine.transaction;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name under which a branch is prepared. Later releases must read it: {@code kerf1_DECIDER_TRANSACTION_N}.
 *
 * @param decider the identity of the database that holds the decision: 16 hexadecimal digits
 * @param transaction the key of the decision: 32 hexadecimal digits
 * @param number tells apart the branches of one transaction, which may share a server
 */
record BranchId(String decider, String transaction, int number) {
    private static final Pattern FORMAT = Pattern.compile("kerf1_([0-9a-f]{16})_([0-9a-f]{32})_(0|[1-9][0-9]{0,6})");

    /** Digits 17 to 20 of a transaction. They tell the decider from a copy of it that has the same identity. */
    static String mark(String logicalSource) {
        return HexFormat.of().toHexDigits((short) logicalSource.hashCode());
    }

    boolean isMarkedFor(String logicalSource) {
        return transaction.startsWith(mark(logicalSource), 16);
    }

    /** Empty for anyone else's. */
    static Optional<BranchId> parse(String name) {
        Matcher parts = FORMAT.matcher(name);
        return parts.matches()
                ? Optional.of(new BranchId(parts.group(1), parts.group(2), Integer.parseInt(parts.group(3))))
                : Optional.empty();
    }

    /** MySQL would convert a text to the client's {@code collation_connection}. */
    String inXa() {
        return "X'" + HexFormat.of().formatHex(toString().getBytes(StandardCharsets.US_ASCII)) + "'";
    }

    @Override
    public String toString() {
        return "kerf1_" + decider + "_" + transaction + "_" + number;
    }
}
