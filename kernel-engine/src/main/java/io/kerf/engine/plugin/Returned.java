package io.kerf.engine.plugin;

import io.kerf.api.place.Condition;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.RowLocator;
import io.kerf.api.place.ShardSelector;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Checks what an extension has returned. A null would fail later, when no frame is left by which to name its plugin. */
public final class Returned {
    private Returned() {}

    public static <T> T by(Object extension, String method, @Nullable T value) {
        if (value == null) {
            throw new Nothing(extension.getClass().getNestHost().getName(), method);
        }
        return value;
    }

    public static ShardSelector selector(Distribution.Keyed keyed, Condition condition) throws SQLException {
        return by(keyed.partitioner(), "selector", keyed.partitioner().selector(condition));
    }

    public static RowLocator locator(Distribution.Keyed keyed) throws SQLException {
        return by(keyed.partitioner(), "locator", keyed.partitioner().locator());
    }

    /** Carries the top-level class of the extension, for {@link Blame}. */
    static final class Nothing extends NullPointerException {
        private static final long serialVersionUID = 1;

        final String type;

        Nothing(String type, String method) {
            super(method + "() in " + type + " has returned null");
            this.type = type;
        }
    }
}
