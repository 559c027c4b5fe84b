package io.kerf.engine.session;

import io.kerf.api.route.Forwarder;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.cache.BoundedCache;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Shape;
import io.kerf.engine.planner.Forwardable;
import io.kerf.engine.planner.PlanCache;
import io.kerf.engine.planner.Planner;
import io.kerf.engine.plugin.Returned;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One engine's forwarders, and what is known of the statements that they were asked about. Safe for many threads. */
final class Forwards {
    private record Key(Shape shape, @Nullable String schema, long generation) {}

    private final List<Forwarder> forwarders;
    private final Planner planner;
    private final BoundedCache<String, List<Forwarder.Choice>> choices;
    private final BoundedCache<Key, Optional<Forwardable>> shapes;

    Forwards(List<Forwarder> forwarders, Planner planner, int cacheSize) {
        this.forwarders = forwarders;
        this.planner = planner;
        this.choices = PlanCache.sized(cacheSize);
        this.shapes = PlanCache.sized(cacheSize);
    }

    /** A forwarder sees literals too, so only the text of a prepared statement is worth keeping. */
    List<Forwarder.Choice> choices(Lexed text) throws SQLException {
        List<Forwarder.Choice> made = text.prepared() ? choices.get(text.sql()) : null;
        if (made == null) {
            made = new ArrayList<>(1);
            for (Forwarder forwarder : forwarders) {
                Returned.by(forwarder, "forward", forwarder.forward(text.sql())).ifPresent(made::add);
            }
            if (text.prepared()) {
                choices.put(text.sql(), made, PlanCache.weight(text.sql().length()));
            }
        }
        return made;
    }

    /** Null for a statement that is never forwarded. */
    @Nullable
    Forwardable describe(Lexed text, Engine engine, @Nullable String schema, boolean uncommittedDdl)
            throws SQLException {
        Key key = new Key(text.shape(), schema, engine.generation());
        Optional<Forwardable> known = shapes.get(key);
        if (known != null) {
            return known.orElse(null);
        }
        Catalog catalog = engine.catalog().view(schema);
        Optional<Forwardable> found = planner.forwardable(text, catalog, !uncommittedDdl);
        if (!uncommittedDdl) {
            shapes.put(key, found, PlanCache.weight(key.shape().weight()));
        }
        return found.orElse(null);
    }
}
