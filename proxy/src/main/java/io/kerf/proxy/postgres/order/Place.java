package io.kerf.proxy.postgres.order;

import java.lang.invoke.VarHandle;
import java.sql.SQLWarning;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLWarning;
import org.postgresql.util.ServerErrorMessage;

/**
 * Where a source has sent a notice or an error. A notice keeps it as one more field, which all its copies share.
 *
 * @param rows how many came before it
 */
public record Place(Stage stage, long rows) {
    private static final char FIELD = '@';
    private static final VarHandle FIELDS = DriverParts.field(ServerErrorMessage.class, "mesgParts", Map.class);

    String asField() {
        return FIELD + (stage + " " + rows) + '\0';
    }

    /** Null for a notice of Kerf's own. */
    public static @Nullable Place of(SQLWarning notice) {
        Map<Character, String> fields = fields(notice);
        String text = fields == null ? null : fields.get(FIELD);
        if (text == null || text.isEmpty()) {
            return null;
        }
        int space = text.indexOf(' ');
        return new Place(Stage.valueOf(text.substring(0, space)), Long.parseLong(text.substring(space + 1)));
    }

    /** Call this to pass a notice on. False if that has been done before. */
    public static boolean take(SQLWarning notice) {
        Map<Character, String> fields = fields(notice);
        return fields == null || !"".equals(fields.put(FIELD, ""));
    }

    public boolean isAfter(Stage reached, long sent) {
        return stage.compareTo(reached) > 0 || rows > sent;
    }

    @SuppressWarnings("unchecked") // The type of the driver's field.
    private static @Nullable Map<Character, String> fields(@Nullable Throwable notice) {
        if (notice instanceof PSQLWarning sent) {
            return (Map<Character, String>) FIELDS.get(sent.getServerErrorMessage());
        }
        return notice == null ? null : fields(notice.getCause());
    }
}
