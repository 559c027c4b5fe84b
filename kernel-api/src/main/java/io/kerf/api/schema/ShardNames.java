package io.kerf.api.schema;

import io.kerf.api.sql.Dialect;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The names that an index or a constraint has on each actual table, where the database wants them to differ. Existing
 * schemas hold these names, so they never change.
 */
public final class ShardNames {
    private static final int DIGEST_LENGTH = 8;

    private ShardNames() {}

    /** {@code name_table}. If that is too long for the database, its start and a digest of the whole. */
    public static String of(String name, String actualTable, Dialect dialect) {
        String whole = name + "_" + actualTable;
        if (cut(whole, 0, dialect).equals(whole)) {
            return whole;
        }
        String key = (dialect == Dialect.MYSQL ? lower(name) : name) + "\0" + lower(actualTable);
        String digest =
                UUID.nameUUIDFromBytes(key.getBytes(StandardCharsets.UTF_8)).toString();
        return cut(whole, DIGEST_LENGTH + 1, dialect) + "_" + digest.substring(0, DIGEST_LENGTH);
    }

    /** Whether a name in the database is a table's form of a logical name, or that form as PostgreSQL cuts it short. */
    public static boolean isFormOf(String actualName, String name, String actualTable, Dialect dialect) {
        int shared = cut(name, DIGEST_LENGTH + 1, dialect).length();
        return actualName.regionMatches(dialect == Dialect.MYSQL, 0, name, 0, shared)
                && (actualName.equalsIgnoreCase(of(name, actualTable, dialect))
                        || actualName.equalsIgnoreCase(cut(name + "_" + actualTable, 0, dialect)));
    }

    /**
     * Which of an actual table's names a statement means: the table's form of the name; or the one that the database made
     * up, as {@code t_0_pkey} for {@code t_pkey}; or the name itself.
     */
    public static Optional<String> find(
            List<String> existing, String name, String logicalTable, String actualTable, Dialect dialect) {
        String prefix = logicalTable + "_";
        String whole = actualTable + name.substring(Math.min(name.length(), logicalTable.length()));
        Stream<String> madeUp = name.regionMatches(true, 0, prefix, 0, prefix.length())
                ? existing.stream()
                        .filter(actual ->
                                actual.equalsIgnoreCase(whole) || actual.equals(cutBeforeKind(whole, dialect)))
                : Stream.empty();
        return existing.stream()
                .filter(actual -> isFormOf(actual, name, actualTable, dialect))
                .findFirst()
                .or(madeUp::findFirst)
                .or(() -> existing.stream()
                        .filter(actual -> same(actual, name, dialect))
                        .findFirst());
    }

    /** PostgreSQL shortens a name that it makes up in the columns, and keeps the last word, as {@code _key}. */
    private static String cutBeforeKind(String name, Dialect dialect) {
        int kind = name.lastIndexOf('_');
        return dialect != Dialect.POSTGRESQL || !name.matches(".*_(key|idx|fkey|check|excl)[0-9]*")
                ? name
                : cut(name.substring(0, kind), name.length() - kind, dialect) + name.substring(kind);
    }

    /** Whether the database takes two names of indexes, constraints or columns for the same. */
    public static boolean same(String one, String other, Dialect dialect) {
        return dialect == Dialect.MYSQL ? one.equalsIgnoreCase(other) : one.equals(other);
    }

    private static String cut(String text, int reserved, Dialect dialect) {
        int room =
                switch (dialect) {
                            case POSTGRESQL -> 63;
                            case MYSQL -> 64;
                            case H2 -> 240; // H2 appends to the name of a constraint to name its index.
                        }
                        - reserved;
        int end = 0;
        while (end < text.length()) {
            String character = Character.toString(text.codePointAt(end));
            room -= dialect == Dialect.POSTGRESQL
                    ? character.getBytes(StandardCharsets.UTF_8).length
                    : character.length();
            if (room < 0) {
                break;
            }
            end += character.length();
        }
        return text.substring(0, end);
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }
}
