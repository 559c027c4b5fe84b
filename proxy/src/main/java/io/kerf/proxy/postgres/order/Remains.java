package io.kerf.proxy.postgres.order;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSetMetaData;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Goes along with a source's error: what the source had sent of the statement's answer, which the driver drops. */
public final class Remains extends Exception {
    private static final long serialVersionUID = 1L;

    private final transient Place place;
    private final transient @Nullable ResultSetMetaData metaData;
    private final transient List<byte @Nullable []> values;
    private final int width;
    private boolean relayed;

    /** @param values those of the last rows, one after another */
    Remains(Place place, @Nullable ResultSetMetaData metaData, int width, List<byte @Nullable []> values) {
        super(null, null, false, false);
        this.place = place;
        this.metaData = metaData;
        this.width = width;
        this.values = values;
    }

    /** Null unless a source has sent the error. */
    public static @Nullable Remains of(@Nullable Throwable error) {
        if (error == null) {
            return null;
        }
        for (Throwable note : error.getSuppressed()) {
            if (note instanceof Remains remains) {
                return remains;
            }
        }
        return of(error.getCause());
    }

    /** Says whether the failed statement's rows were to reach the client as they are. */
    public static void relayed(Throwable error, boolean relayed) {
        Remains remains = of(error);
        if (remains != null) {
            remains.relayed = relayed;
        }
    }

    public boolean isRelayed() {
        return relayed;
    }

    public Stage stage() {
        return place.stage();
    }

    /** The rows that follow so many; none if some between are lost. Null if the statement gives no rows. */
    public @Nullable Rows after(long sent) {
        if (metaData == null) {
            return null;
        }
        List<List<Cell>> rows = new ArrayList<>();
        if (width > 0 && sent + values.size() / width == place.rows()) {
            for (int at = 0; at < values.size(); at += width) {
                rows.add(values.subList(at, at + width).stream()
                        .map(Remains::cell)
                        .toList());
            }
        }
        return Rows.of(metaData, rows);
    }

    private static Cell cell(byte @Nullable [] value) {
        String text = value == null ? null : new String(value, StandardCharsets.UTF_8);
        return new Cell(text, text);
    }
}
