package io.kerf.engine.unit;

import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a MySQL INSERT of Kerf's is to the client's statement, so that the source's messages can be told as that statement's.
 *
 * @param rows for each of its rows, the number that this has in the statement; empty if that lists none
 * @param mark null unless it is a part of an upsert. It is needed where a lone row that is left as it is counts like a new one
 * @param tellsKey whether it has the last row and its text has the mark already, for that row's key
 */
@SuppressWarnings("ArrayRecordComponent") // never compared or changed
public record Share(int[] rows, @Nullable Mark mark, boolean tellsKey) {
    /** A row that UPDATE IGNORE moves. INSERT IGNORE warns of a duplicate, where that does not. */
    public static final Share MOVED_ROW = new Share(new int[0], null, false);

    private static final int DUPLICATE = 1062;

    /** The codes of SIGNAL, whose text is the user's. */
    private static final int FIRST_SIGNAL = 1642;

    private static final int LAST_SIGNAL = 1644;
    private static final Pattern ROW = Pattern.compile("(?<= at row )[1-9][0-9]{0,8}$");

    public @Nullable SQLWarning retell(@Nullable SQLWarning first) {
        SQLWarning head = new SQLWarning();
        SQLWarning last = head;
        int row = rows.length == 0 ? 0 : rows[0];
        for (SQLWarning warning = first; warning != null; warning = warning.getNextWarning()) {
            if (!isKerfs(warning)) {
                int named = rowOf(warning);
                row = named > 0 ? named : row;
                last = Warnings.append(last, warning, renumbered(warning), row);
            }
        }
        return head.getNextWarning();
    }

    public SQLException retell(SQLException error) {
        String message = renumbered(error);
        try {
            return message.equals(error.getMessage()) ? error : Reworded.as(error, message);
        } catch (ReflectiveOperationException e) {
            return error;
        }
    }

    private boolean isKerfs(SQLWarning warning) {
        if (rows.length == 0) {
            return warning.getErrorCode() == DUPLICATE;
        }
        return mark != null
                && warning.getErrorCode() == Mark.WARNING
                && String.valueOf(warning.getMessage()).contains(Mark.WARNING_TEXT);
    }

    private String renumbered(SQLException said) {
        int row = rowOf(said);
        String message = String.valueOf(said.getMessage());
        return row == 0 ? message : ROW.matcher(message).replaceFirst(Integer.toString(row));
    }

    /** 0 if it names none. */
    private int rowOf(SQLException said) {
        Matcher number = ROW.matcher(String.valueOf(said.getMessage()));
        boolean signalled = said.getErrorCode() >= FIRST_SIGNAL && said.getErrorCode() <= LAST_SIGNAL;
        int own = !signalled && number.find() ? Integer.parseInt(number.group()) : 0;
        return own > 0 && own <= rows.length ? rows[own - 1] : 0;
    }
}
