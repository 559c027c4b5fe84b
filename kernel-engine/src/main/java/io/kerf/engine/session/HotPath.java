package io.kerf.engine.session;

import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Detour;
import io.kerf.engine.source.Stop;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Numbering;
import io.kerf.engine.unit.Tap;
import java.util.List;

/** HotSpot inlines no method whose signature names a class that is not loaded, as happens with features out of use. */
final class HotPath {
    private HotPath() {}

    static List<Class<?>> load() {
        return List.of(
                Call.Locking.class,
                Detour.class,
                Forwarding.class,
                Forwards.class,
                KeyRequest.class,
                Numbering.class,
                Stop.class,
                Tap.class,
                Transaction.class);
    }
}
