package io.kerf.proxy.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Which logical databases each user may use, from {@code authority.privilege}. */
record Grants(List<String> databases, List<Grant> grants) {
    private static final String ALL = "*";

    record Grant(Account account, String database) {}

    static Grants read(Setting privilege, List<Account> accounts, List<String> databases) throws KerfException {
        Setting type = privilege.get("type");
        Setting props = privilege.get("props");
        String name = type.optionalText().orElse("ALL_PERMITTED").strip();
        switch (name.toUpperCase(Locale.ROOT)) {
            case "ALL_PERMITTED", "ALL_PRIVILEGES_PERMITTED" -> {
                if (!props.entries().isEmpty()) {
                    throw props.error("has no effect, so every user could use every database;"
                            + " set the privilege's type to DATABASE_PERMITTED");
                }
                return new Grants(
                        databases,
                        accounts.stream().map(each -> new Grant(each, ALL)).toList());
            }
            case "DATABASE_PERMITTED" -> {
                return new Grants(databases, grants(props.get("user-database-mappings"), accounts, databases));
            }
            default -> throw type.unknown("privilege type", name, List.of("ALL_PERMITTED", "DATABASE_PERMITTED"));
        }
    }

    private static List<Grant> grants(Setting mappings, List<Account> accounts, List<String> databases)
            throws KerfException {
        List<Grant> grants = new ArrayList<>();
        List<Setting> lines = mappings.oneOrMore();
        for (Setting line : lines.isEmpty() ? List.of(mappings) : lines) {
            for (String mapping : line.text().split("[,\\n]", -1)) {
                if (!mapping.isBlank()) {
                    grants.add(grant(line, mapping, accounts, databases));
                }
            }
        }
        return grants;
    }

    private static Grant grant(Setting line, String mapping, List<Account> accounts, List<String> databases)
            throws KerfException {
        String[] sides = mapping.split("=", -1);
        if (sides.length != 2) {
            throw line.error("expected user@host=database, with commas between them, not '" + mapping.strip() + "'");
        }
        Account account = Account.parse(sides[0]);
        if (accounts.stream().noneMatch(account::covers)) {
            throw line.unknown(
                    "user",
                    account.toString(),
                    accounts.stream().map(Account::toString).toList());
        }
        String database = sides[1].strip();
        if (!database.equals(ALL) && databases.stream().noneMatch(database::equalsIgnoreCase)) {
            throw line.unknown("database", database, databases);
        }
        return new Grant(account, database);
    }

    List<String> of(Account account) {
        return databases.stream()
                .filter(database -> grants.stream()
                        .anyMatch(grant -> grant.account().covers(account)
                                && (grant.database().equals(ALL)
                                        || grant.database().equalsIgnoreCase(database))))
                .toList();
    }
}
