package io.kerf.proxy.postgres.type;

import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The types whose binary form Kerf writes itself. Their OIDs, and those of their arrays, are the same on every server. */
public enum Builtin {
    BOOL(16, 1000),
    BYTEA(17, 1001),
    CHAR(18, 1002),
    NAME(19, 1003),
    INT8(20, 1016),
    INT2(21, 1005),
    INT2VECTOR(22, 1006),
    INT4(23, 1007),
    TEXT(25, 1009),
    OID(26, 1028),
    TID(27, 1010),
    XID(28, 1011),
    CID(29, 1012),
    OIDVECTOR(30, 1013),
    JSON(114, 199),
    XML(142, 143),
    POINT(600, 1017),
    LSEG(601, 1018),
    PATH(602, 1019),
    BOX(603, 1020),
    POLYGON(604, 1027),
    LINE(628, 629),
    CIDR(650, 651),
    FLOAT4(700, 1021),
    FLOAT8(701, 1022),
    UNKNOWN(705, -1),
    CIRCLE(718, 719),
    MACADDR8(774, 775),
    MACADDR(829, 1040),
    INET(869, 1041),
    BPCHAR(1042, 1014),
    VARCHAR(1043, 1015),
    DATE(1082, 1182),
    TIME(1083, 1183),
    TIMESTAMP(1114, 1115),
    TIMESTAMPTZ(1184, 1185),
    INTERVAL(1186, 1187),
    TIMETZ(1266, 1270),
    BIT(1560, 1561),
    VARBIT(1562, 1563),
    NUMERIC(1700, 1231),
    REFCURSOR(1790, 2201),
    RECORD(2249, 2287),
    VOID(2278, -1),
    UUID(2950, 2951),
    JSONB(3802, 3807),
    JSONPATH(4072, 4073);

    private static final int FIRST_UNSTABLE = 10_000;
    private static final Set<Integer> TIME_RANGES = Set.of(3908, 3910, 3912);
    private static final Map<Integer, Builtin> BY_OID =
            Stream.of(values()).collect(Collectors.toUnmodifiableMap(Builtin::oid, type -> type));

    private final int oid;
    private final int array;

    Builtin(int oid, int array) {
        this.oid = oid;
        this.array = array;
    }

    public int oid() {
        return oid;
    }

    /** Whether every server gives this OID to the same object. */
    public static boolean isFixed(int oid) {
        return oid >= 0 && oid < FIRST_UNSTABLE;
    }

    public static boolean holdsRecords(int oid) {
        return oid == RECORD.oid || oid == RECORD.array;
    }

    /** Whether it is a date or a time, or an array or a range of those. */
    public static boolean holdsTimes(int oid) {
        return TIME_RANGES.contains(oid)
                || Stream.of(DATE, TIME, TIMETZ, TIMESTAMP, TIMESTAMPTZ)
                        .anyMatch(type -> type.oid == oid || type.array == oid);
    }

    /** The function that gives a type's binary form, where its text does not tell that; else null. */
    public static @Nullable String sender(int oid, boolean exactFloats) {
        if (holdsRecords(oid)) {
            return oid == RECORD.oid ? "record_send" : "array_send";
        }
        Builtin type = exactFloats ? null : of(oid);
        if (type == null) {
            Builtin element = exactFloats ? null : elementOf(oid);
            return element != null && sender(element.oid, false) != null ? "array_send" : null;
        }
        return switch (type) {
            case FLOAT4 -> "float4send";
            case FLOAT8 -> "float8send";
            case POLYGON -> "poly_send";
            case POINT, LSEG, BOX, LINE, CIRCLE, PATH -> type.name().toLowerCase(Locale.ROOT) + "_send";
            default -> null;
        };
    }

    public static @Nullable Builtin of(int oid) {
        return BY_OID.get(oid);
    }

    static @Nullable Builtin elementOf(int arrayOid) {
        return Stream.of(values())
                .filter(type -> type.array == arrayOid)
                .findFirst()
                .orElse(null);
    }
}
