package io.kerf.engine.result;

import java.sql.SQLException;
import java.sql.Wrapper;

/** Unwraps to itself only: an object of one shard's driver would bypass routing and transactions. */
public abstract class Unwrappable implements Wrapper {
    @Override
    public final <T> T unwrap(Class<T> type) throws SQLException {
        return unwrap(this, type);
    }

    @Override
    public final boolean isWrapperFor(Class<?> type) {
        return type.isInstance(this);
    }

    public static <T> T unwrap(Object self, Class<T> type) throws SQLException {
        if (!type.isInstance(self)) {
            throw Errors.badArgument(
                    "Cannot unwrap to " + type.getName() + ": Kerf does not hand out the objects of a shard's driver");
        }
        return type.cast(self);
    }
}
