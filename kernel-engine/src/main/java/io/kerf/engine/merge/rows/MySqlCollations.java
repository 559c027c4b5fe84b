package io.kerf.engine.merge.rows;

import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The collations of MySQL and MariaDB whose WEIGHT_STRING has one level, so that texts compare as their weights do once
 * the shorter is padded with the weight of a space.
 */
public final class MySqlCollations {
    private static final String UTF8 = "utf8(mb[34])?_";
    private static final String LANGUAGES =
            "unicode|icelandic|latvian|romanian|slovenian|polish|estonian|spanish2?|swedish"
                    + "|turkish|czech|danish|lithuanian|slovak|roman|persian|esperanto|hungarian|sinhala|german2|vietnamese";

    private record Family(Pattern names, String space) {
        Family(String names, String space) {
            this(Pattern.compile(names), space);
        }
    }

    private static final List<Family> FAMILIES = List.of(
            new Family("binary|utf8mb4_0900_(ai_ci|bin)", ""),
            new Family(UTF8 + "((general|unicode|unicode_520)_nopad_ci|nopad_bin|uca1400_nopad_ai_ci)", ""),
            new Family("(latin1|ascii)_(nopad_bin|(swedish|general)_nopad_ci)", ""),
            new Family(UTF8 + "general(_mysql500)?_ci|utf8(mb3)?_bin", "0020"),
            new Family("utf8mb4_bin", "000020"),
            new Family(UTF8 + "((" + LANGUAGES + ")_ci|uca1400_ai_ci)", "0209"),
            new Family(UTF8 + "unicode_520_ci", "020a"),
            new Family("(latin1|ascii|gbk)_(bin|general_c[is]|swedish_ci|chinese_ci)", "20"));

    private MySqlCollations() {}

    /** The weight of a space, or no bytes for NO PAD; empty for a collation that Kerf cannot compare by. */
    public static Optional<byte[]> padding(String collation) {
        String name = collation.toLowerCase(Locale.ROOT);
        return FAMILIES.stream()
                .filter(family -> family.names().matcher(name).matches())
                .findFirst()
                .map(family -> HexFormat.of().parseHex(family.space()));
    }

    /** Whether MariaDB sorts an expression under it with or without padding, by its plan. */
    static boolean sortsUnsteadily(String collation) {
        return collation.matches("(latin1|ascii|gbk)_bin|(latin1|ascii)_\\w+_nopad_ci");
    }

    public static String unknown(String collation) {
        return "Kerf cannot compare text under the collation " + collation;
    }
}
