package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connections that a client keeps for what it has left on them. */
final class Pins {
    private static final Logger LOG = LoggerFactory.getLogger(Pins.class);

    private record Pin(Lease lease, Leftovers leftovers) {}

    private final Client client;
    private List<Pin> all = List.of();
    /** The source of one that a RELOAD has ended. */
    private @Nullable Source forfeited;

    Pins(Client client) {
        this.client = client;
    }

    boolean isEmpty() {
        return all.isEmpty();
    }

    List<Lease> leases() {
        return all.stream().map(Pin::lease).toList();
    }

    boolean has(Source source) {
        return on(source) != null;
    }

    private @Nullable Pin on(Source source) {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).lease().source() == source) {
                return all.get(i);
            }
        }
        return null;
    }

    /** Keeps the source's connection for as long as there is something left on it. */
    Leftovers keep(Source source) throws SQLException {
        if (!has(source)) {
            client.executors.sources.pool(source).admitPin();
        }
        Leftovers leftovers = keepBriefly(source);
        leftovers.brief = false;
        return leftovers;
    }

    /** As {@link #keep}, for what will hardly outlast the transaction. Until then it has its place in the pool as any other. */
    Leftovers keepBriefly(Source source) throws SQLException {
        Pin pin = on(source);
        if (pin == null) {
            Syntax syntax = client.syntax();
            Lease lease = client.borrower.take(source);
            lease.pin();
            pin = new Pin(lease, new Leftovers(lease, syntax));
            all = Stream.concat(all.stream(), Stream.of(pin)).toList();
        }
        return pin.leftovers();
    }

    /** A unit that might have left something has failed. */
    void failed(Unit unit, SQLException e) {
        Pin pin = on(unit.source());
        if (pin != null) {
            pin.leftovers().failed(unit.sql(), e);
        }
    }

    /** These units have run, and may have taken away what a connection is kept for. */
    void mayHaveCleared(List<Unit> units, Effect effect) {
        for (Unit unit : units) {
            Pin pin = on(unit.source());
            if (pin != null) {
                pin.leftovers().ran(unit.sql(), effect == Effect.DDL);
            }
        }
    }

    void beforeStatement() throws SQLException {
        String sql = client.statement();
        for (Pin pin : all) {
            if (sql != null && pin.leftovers().computesSettings) {
                CodeEffects.fetch(client, pin.lease(), sql);
            }
        }
    }

    /** The text of what a statement may run. For an EXECUTE or FETCH, the client has sent that earlier. */
    String code(Source source, String sql) {
        Pin pin = on(source);
        return pin == null ? sql : pin.leftovers().code(sql);
    }

    /** The client has given a setting a value that lasts, whatever code did to it before. */
    void decided(String name) {
        all.forEach(pin -> pin.leftovers().undecided.remove(name));
    }

    /** Between statements: lets go of the connections that have nothing left, and parks the others. */
    void review() {
        for (Pin pin : all) {
            if (client.begun() == null && isEmpty(pin)) {
                pin.lease().unpin();
                drop(pin);
            } else if (client.begun() == null || !pin.leftovers().brief) {
                pin.lease().park();
            }
        }
    }

    private boolean isEmpty(Pin pin) {
        try {
            if (!pin.leftovers().undecided.isEmpty()) {
                CodeEffects.settle(client, pin.lease(), pin.leftovers().undecided);
            }
            return !pin.lease().isBroken() && pin.leftovers().areGone();
        } catch (SQLException e) {
            LOG.debug(
                    "What is left on {} is not known",
                    pin.lease().source(),
                    pin.lease().failed(e));
            return false;
        }
    }

    private void drop(Pin pin) {
        all = all.stream().filter(other -> !other.equals(pin)).toList();
        client.borrower.drop(pin.lease());
    }

    /** The source whose connection took temporary tables or locks with it, after which the client must not go on. */
    @Nullable
    Source lost() {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).lease().isBroken()) {
                return all.get(i).lease().source();
            }
        }
        return forfeited;
    }

    /** Takes them along to the sources of another configuration, where those have the same databases. */
    void moveTo(Sources next) {
        for (Pin pin : all) {
            if (!next.adopt(pin.lease())) {
                forfeited = pin.lease().source();
                drop(pin);
            }
        }
    }

    /** Ends the connections, and what is left on them. */
    void end() {
        for (int i = 0; i < all.size(); i++) {
            client.borrower.drop(all.get(i).lease());
        }
        all = List.of();
    }
}
