package io.kerf.proxy.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The users of a proxy, from the key {@code authority}. Immutable. */
public final class Authority {
    private static final String EXAMPLE = """
            the proxy does not start without a user. Write, for example:
            authority:
              users:
              - user: app@%
                password: $${APP_PASSWORD}""";

    /** Methods that are weaker than the protocol's default get that default, which takes the same password. */
    private static final Map<String, Optional<String>> METHODS = Map.of(
            "NATIVE", Optional.of(User.NATIVE_PASSWORD),
            "MYSQL_NATIVE_PASSWORD", Optional.of(User.NATIVE_PASSWORD),
            "CACHING_SHA2_PASSWORD", Optional.of(User.CACHING_SHA2_PASSWORD),
            "SCRAM_SHA256", Optional.empty(),
            "SCRAM-SHA-256", Optional.empty(),
            "CLEAR_TEXT", Optional.empty(),
            "MD5", Optional.empty(),
            "PASSWORD", Optional.empty());

    private record Entry(User user, Hosts hosts) {}

    private final List<Entry> entries;

    private Authority(List<Entry> entries) {
        this.entries = entries.stream()
                .sorted(Comparator.comparingInt(entry -> -entry.hosts().fixedBits()))
                .toList();
    }

    public static Authority read(Setting authority, List<String> databases) throws KerfException {
        List<Setting> users = authority.get("users").items();
        if (users.isEmpty()) {
            throw authority.error(EXAMPLE);
        }
        Map<String, Optional<String>> authenticators = new HashMap<>();
        for (Map.Entry<String, Setting> entry :
                authority.get("authenticators").entries().entrySet()) {
            authenticators.put(entry.getKey(), method(entry.getValue().get("type"), Map.of()));
        }
        Setting usual = authority.get("defaultAuthenticator");
        Optional<String> fallback = usual.optionalText().isPresent() ? method(usual, authenticators) : Optional.empty();
        List<Account> accounts = new ArrayList<>();
        for (Setting user : users) {
            Account account = Account.parse(user.get("user").text());
            if (account.name().isEmpty()) {
                throw user.get("user").error("expected name@host, or a name alone for any host");
            } else if (accounts.contains(account)) {
                throw user.get("user").error("this user and host are given twice");
            }
            accounts.add(account);
        }
        Grants grants = Grants.read(authority.get("privilege"), accounts, databases);
        List<Entry> entries = new ArrayList<>();
        for (int i = 0; i < users.size(); i++) {
            Setting user = users.get(i);
            Account account = accounts.get(i);
            Setting chosen = user.get("authenticationMethodName");
            Optional<String> method = chosen.optionalText().isPresent() ? method(chosen, authenticators) : fallback;
            boolean admin = user.get("admin").flag(false);
            entries.add(new Entry(
                    new User(
                            account.name(),
                            account.host(),
                            password(user.get("password")),
                            admin,
                            method.orElse(null),
                            admin ? databases : grants.of(account)),
                    hosts(user.get("user"), account)));
        }
        return new Authority(entries);
    }

    /** The entry of this name whose host is the narrowest that fits. */
    public @Nullable User user(String name, InetAddress from) {
        for (Entry entry : entries) {
            if (entry.user().name().equals(name) && entry.hosts().test().test(from)) {
                return entry.user();
            }
        }
        return null;
    }

    private static Hosts hosts(Setting user, Account account) throws KerfException {
        return Hosts.parse(account.host())
                .orElseThrow(() -> user.error("after the @, expected %, localhost, an IP address, or a range such as"
                        + " 10.1.% or 10.1.0.0/16; Kerf looks up no host names"));
    }

    /** A password that starts with # reads as none, which must not open the door. */
    private static String password(Setting password) throws KerfException {
        return password.optionalText()
                .orElseThrow(() -> password.error("needs a value. Put it in quotes if it starts with # or is the word"
                        + " null; write '' for a user who needs none"));
    }

    private static Optional<String> method(Setting name, Map<String, Optional<String>> authenticators)
            throws KerfException {
        String text = name.text().strip();
        String type = text.toUpperCase(Locale.ROOT);
        if (!authenticators.containsKey(text) && !METHODS.containsKey(type)) {
            Set<String> valid = new TreeSet<>(authenticators.isEmpty() ? METHODS.keySet() : authenticators.keySet());
            throw name.unknown("authenticator", text, valid);
        }
        return authenticators.getOrDefault(text, METHODS.getOrDefault(type, Optional.empty()));
    }
}
