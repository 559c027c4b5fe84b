package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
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
    /** Null until the client has run code that cannot be read. */
    private @Nullable LoosePins loose;
    /** Why one has been ended. */
    private @Nullable String forfeited;

    Pins(Client client) {
        this.client = client;
    }

    boolean isEmpty() {
        return all.isEmpty();
    }

    boolean needReview() {
        return !all.isEmpty() || loose != null;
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
        if (pin != null) {
            return pin.leftovers();
        }
        Lease lease = client.borrower.take(source);
        try {
            return keepBriefly(lease);
        } finally {
            client.borrower.drop(lease);
        }
    }

    /** As above, for a lease that it holds. The units of a statement may call this side by side. */
    synchronized Leftovers keepBriefly(Lease lease) throws SQLException {
        Pin pin = on(lease.source());
        if (pin == null) {
            pin = new Pin(lease, new Leftovers(lease, client.syntax()));
            client.borrower.retain(lease);
            lease.pin();
            all = Stream.concat(all.stream(), Stream.of(pin)).toList();
        }
        return pin.leftovers();
    }

    /** MySQL is about to run code that cannot be read. The units of a statement may call this side by side. */
    synchronized void keepLoosely(Lease lease) {
        if (loose == null) {
            loose = new LoosePins(client);
        }
        loose.keep(lease);
    }

    /** While it waits for a connection. */
    void giveWay() throws KerfException {
        if (loose != null) {
            loose.giveUpRecalled();
            if (forfeited != null) {
                throw new KerfException(ErrorCode.CLOSED, forfeited);
            }
        }
    }

    /** Whether it has anything that would be lost with its connections. Finding that out can lose it. */
    boolean haveAnything() {
        if (loose != null) {
            loose.decide();
        }
        return !all.isEmpty() || forfeited != null;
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
        if (loose != null) {
            loose.review();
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

    /** Says which connection has taken temporary tables or locks with it, after which the client must not go on. */
    @Nullable
    String lost() {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).lease().isBroken()) {
                return lossOf(all.get(i));
            }
        }
        return forfeited;
    }

    private static String lossOf(Pin pin) {
        return "The connection to " + pin.lease().source() + " was lost, and with it this session's temporary tables"
                + " and locks. Open a new connection";
    }

    void forfeit(String why) {
        forfeited = why;
    }

    /** Takes them along to the sources of another configuration, where those have the same databases, and returns those. */
    List<Lease> moveTo(Sources next) {
        List<Lease> moved = loose == null ? new ArrayList<>() : loose.moveTo(next);
        for (Pin pin : all) {
            if (next.adopt(pin.lease())) {
                moved.add(pin.lease());
            } else {
                forfeit(lossOf(pin));
                drop(pin);
            }
        }
        return moved;
    }

    /** Ends the connections, and what is left on them. */
    void end() {
        if (loose != null) {
            loose.end();
        }
        for (int i = 0; i < all.size(); i++) {
            client.borrower.drop(all.get(i).lease());
        }
        all = List.of();
    }
}
