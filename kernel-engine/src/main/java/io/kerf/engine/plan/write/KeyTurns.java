package io.kerf.engine.plan.write;

import io.kerf.api.place.RowLocator;
import io.kerf.api.run.Operand;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Sources;
import io.kerf.engine.write.Claims;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes the writers of a key take turns, where the first one's row decides on the shard of the next one's. */
record KeyTurns(RowLocator.Gathering locator, Claims claims) {
    /** Null if no key of the table is placed so. */
    static @Nullable KeyTurns of(@Nullable RowLocator locator, Scan table, Sources sources) throws SQLException {
        return locator instanceof RowLocator.Gathering gathering
                ? new KeyTurns(gathering, Claims.beside(table, sources))
                : null;
    }

    /** The turns that rows with these keys need. */
    List<Object> of(Operand[][] keys, Run run) throws SQLException {
        List<Object> turns = new ArrayList<>(0);
        for (Operand[] operands : keys) {
            @Nullable Object[] key = new Object[operands.length];
            for (int i = 0; i < key.length; i++) {
                key[i] = operands[i].value(run);
            }
            turns.addAll(of(key, run));
        }
        return turns;
    }

    /** One or none. */
    List<Object> of(@Nullable Object[] key, Run run) throws SQLException {
        for (Object value : key) {
            if (value == null || value == Operand.UNKNOWN) {
                return List.of();
            }
        }
        String group = locator.group(key, run);
        if (group == null) {
            return List.of();
        }
        List<Object> turn = new ArrayList<>(List.of("key", group));
        for (Object value : key) {
            turn.add(Claims.loosely(Objects.requireNonNull(value)));
        }
        return List.of(turn);
    }

    /** Call this within a transaction, before the rows are placed. */
    void await(List<Object> turns, Run run) throws SQLException {
        claims.take(turns, run.call());
    }
}
