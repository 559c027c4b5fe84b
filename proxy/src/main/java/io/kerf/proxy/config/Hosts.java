package io.kerf.proxy.config;

import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The addresses that a user may connect from. Names are not looked up, since whoever answers for a name would decide.
 *
 * @param fixedBits roughly how much of an address it fixes, so that the narrowest entry of a user wins
 */
record Hosts(Predicate<InetAddress> test, int fixedBits) {
    static final String ANY = "%";

    private static final Pattern WILDCARDS =
            Pattern.compile("[0-9._]{1,15}%?|%[0-9._]{1,15}|[0-9._]{1,12}%[0-9._%]{1,8}");

    /** Empty if the text is none of {@code %}, {@code localhost}, an address, {@code 10.1.%} and {@code 10.1.0.0/16}. */
    static Optional<Hosts> parse(String text) {
        if (text.equals(ANY)) {
            return Optional.of(new Hosts(address -> true, -1));
        }
        if (text.equalsIgnoreCase("localhost")) {
            return Optional.of(new Hosts(InetAddress::isLoopbackAddress, 31));
        }
        if (text.contains("%") || text.contains("_")) {
            return WILDCARDS.matcher(text).matches() ? Optional.of(like(text)) : Optional.empty();
        }
        String[] parts = text.split("/", 2);
        byte[] network = NetUtil.createByteArrayFromIpAddressString(parts[0]);
        if (network == null) {
            return Optional.empty();
        }
        int width = network.length * Byte.SIZE;
        int bits = parts.length == 1 ? width : prefixLength(parts[1], width);
        if (bits < 0 || bits > width) {
            return Optional.empty();
        }
        BigInteger prefix = new BigInteger(1, network).shiftRight(width - bits);
        return Optional.of(new Hosts(
                address -> address.getAddress().length == network.length
                        && new BigInteger(1, address.getAddress())
                                .shiftRight(width - bits)
                                .equals(prefix),
                bits));
    }

    private static Hosts like(String text) {
        Pattern pattern =
                Pattern.compile(text.replace(".", "\\.").replace("_", ".").replace("%", ".*"));
        int octets = (int) text.chars().filter(letter -> letter == '.').count();
        return new Hosts(address -> pattern.matcher(address.getHostAddress()).matches(), octets * Byte.SIZE);
    }

    /** Of a length or a netmask; -1 if it is neither. */
    private static int prefixLength(String text, int width) {
        if (text.matches("\\d{1,3}")) {
            return Integer.parseInt(text);
        }
        byte[] bytes = NetUtil.createByteArrayFromIpAddressString(text);
        if (bytes == null) {
            return -1;
        }
        BigInteger mask = new BigInteger(1, bytes);
        return mask.bitCount() + mask.getLowestSetBit() == width ? mask.bitCount() : -1;
    }
}
