package io.kerf.proxy.config;

import java.util.Locale;

/** A user as the configuration writes it: {@code name@host}, or a name alone for any host. */
record Account(String name, String host) {

    static Account parse(String text) {
        int at = text.lastIndexOf('@');
        String host = at < 0 ? "" : bare(text.substring(at + 1)).toLowerCase(Locale.ROOT);
        return new Account(bare(at < 0 ? text : text.substring(0, at)), host.isEmpty() ? Hosts.ANY : host);
    }

    /** Without the quotes of MySQL's {@code 'name'@'host'}. */
    private static String bare(String part) {
        return part.strip().replaceFirst("^(['`])(.*)\\1$", "$2");
    }

    /** Whether a grant to this account is one to the other too. */
    boolean covers(Account other) {
        return name.equals(other.name) && (host.equals(Hosts.ANY) || host.equals(other.host));
    }

    @Override
    public String toString() {
        return name + "@" + host;
    }
}
