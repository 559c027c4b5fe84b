package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.execute.state.VariableKind;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Runs SET. The statement goes as typed to one source, which checks and evaluates it once; the values are read back and
 * follow the client from connection to connection.
 */
final class Assignments {

    /** Those with which drivers edit a setting as they connect. Any source can evaluate them. */
    private static final Set<String> PLAIN_FUNCTIONS =
            Set.of("CONCAT", "CONCAT_WS", "REPLACE", "IF", "IFNULL", "NULLIF", "COALESCE");

    private final Client client;
    private final Dialect dialect;
    private final Adoption adoption;

    Assignments(Client client) throws SQLException {
        this.client = client;
        this.dialect = client.dialect();
        this.adoption = new Adoption(client);
    }

    Outcome run(Control.SetVariables set, Call call) throws SQLException {
        Lexed text = call.text();
        client.triggered.check(text.sql());
        List<Control.Variable> carried = new ArrayList<>();
        List<Control.Variable> own = new ArrayList<>();
        int globals = 0;
        for (Control.Variable variable : set.variables()) {
            switch (kind(variable)) {
                case CARRIED, STAYS -> carried.add(variable);
                case GLOBAL -> globals++;
                default -> own.add(variable);
            }
        }
        if (globals > 0) {
            if (globals < set.variables().size()) {
                throw KerfException.refused("a SET of global and session variables", "set them in two statements");
            }
            return everywhere(call);
        }
        Transaction begun = client.begun();
        if (begun != null) {
            begun.checkUsable();
        }
        List<Step<Outcome>> effects = new ArrayList<>();
        NavigableMap<Span, String> edits = new TreeMap<>(Comparator.comparingInt(Span::start));
        for (Control.Variable variable : carried) {
            answerCounts(variable, edits);
        }
        for (Control.Variable variable : own) {
            effects.add(new OwnVariables(client).effect(variable, text));
            edits.put(variable.span(), "@kerf_unused = NULL");
        }
        StringBuilder sql = new StringBuilder(text.sql());
        edits.descendingMap().forEach((span, replacement) -> sql.replace(span.start(), span.end(), replacement));
        List<Unit> reads = carried.stream().anyMatch(Assignments::computes) && client.remote() == null
                ? List.of(new Unit(client.executors.defaultSource, text.sql(), null))
                : List.of();
        Outcome outcome = client.indirect
                .around(
                        reads,
                        Effect.READ,
                        () -> List.of(carried.isEmpty() ? Done.ZERO : carry(carried, sql.toString(), call)))
                .get(0);
        for (Step<Outcome> effect : effects) {
            outcome = effect.run();
        }
        return outcome;
    }

    VariableKind kind(Control.Variable variable) throws SQLException {
        return VariableKind.of(variable, dialect, client.executors.sources.isDirect());
    }

    /** The connection's own answers would be about the queries that Kerf sends first. */
    private void answerCounts(Node node, Map<Span, String> edits) throws SQLException {
        if (dialect == Dialect.MYSQL
                && node instanceof Expr.Call call
                && call.name().parts().size() == 1) {
            if (call.function().equals("ROW_COUNT")) {
                edits.put(call.span(), "(" + client.past.rowCount() + ")");
            } else if (call.function().equals("CONNECTION_ID")) {
                edits.put(call.span(), "(" + client.activity.id() + ")");
            } else if (call.function().equals("FOUND_ROWS")) {
                edits.put(call.span(), "(" + client.past.foundRows(true) + ")");
            }
        }
        for (Node child : node.children()) {
            answerCounts(child, edits);
        }
    }

    private Outcome everywhere(Call call) throws SQLException {
        if (dialect == Dialect.H2) {
            // As it does itself.
            client.commit();
        }
        for (Source source : client.executors.sources.logical()) {
            Lease lease = Leases.aside(client, source);
            try {
                send(
                        lease,
                        Unit.withParametersOf(
                                call.text(), lease.source(), call.text().sql()),
                        call);
            } finally {
                client.borrower.drop(lease);
            }
        }
        return Done.ZERO;
    }

    private Outcome send(Lease lease, Unit unit, Call call) throws SQLException {
        Sender sender = client.executors.sender;
        StatementCache.Entry entry = sender.ready(lease, unit, call.parameters(), null, 0, 0);
        try {
            Outcome outcome = sender.send(client, lease, entry, unit, Effect.READ, null);
            if (outcome instanceof Held) {
                entry.discard();
                return Done.ZERO;
            }
            return outcome;
        } catch (SQLException e) {
            throw client.failedLater(lease, e);
        }
    }

    /** @param computes whether the statement may read tables, which are on the default source if anywhere */
    Lease home(boolean computes) throws SQLException {
        Source remote = client.remote();
        Source preferred = remote != null ? remote : client.executors.defaultSource;
        if (computes) {
            return Leases.take(client, preferred, Effect.READ);
        }
        Transaction begun = client.begun();
        Source joined = begun == null ? null : begun.firstSource();
        boolean transactional = dialect == Dialect.POSTGRESQL && client.inTransaction();
        return client.executors.onAnySource(
                joined != null ? joined : preferred,
                source -> transactional ? Leases.take(client, source, Effect.READ) : Leases.aside(client, source));
    }

    private static boolean computes(Node node) {
        return node instanceof From
                || (node instanceof Expr.Call call && !PLAIN_FUNCTIONS.contains(call.function()))
                || node.children().stream().anyMatch(Assignments::computes);
    }

    private Outcome carry(List<Control.Variable> variables, String sql, Call call) throws SQLException {
        // Whether each goes back to its default.
        Map<String, Boolean> names = new LinkedHashMap<>();
        for (Control.Variable variable : variables) {
            if (kind(variable) == VariableKind.STAYS) {
                client.pins.keep(client.executors.defaultSource).addUnknown();
                continue;
            }
            for (String name : VariableKind.carriedAs(variable, dialect)) {
                names.put(name, VariableKind.isDefault(variable) && variable.scope() != Control.Scope.USER);
            }
        }
        boolean local = variables.get(0).scope() == Control.Scope.TRANSACTION;
        boolean computes = variables.stream().anyMatch(Assignments::computes);
        SessionUse use = client.use == null ? new SessionUse(Set.of(), Map.of()) : client.use;
        if (dialect == Dialect.MYSQL && names.remove("last_insert_id") != null) {
            use = use.and(new SessionUse(Set.of(SessionUse.Trait.LAST_INSERT_ID), Map.of()));
        }
        SessionWork work = new SessionWork(client, use);
        if (!use.traits().isEmpty()) {
            work.admit(client.primary(client.executors.defaultSource), sql);
        }
        boolean early = dialect == Dialect.POSTGRESQL
                && client.inTransaction()
                && !computes
                && !names.isEmpty()
                && client.transaction().hasOnlySettings();
        boolean oneSnapshot = early && hasOneSnapshot(client.transaction());
        Lease lease = home(computes);
        try {
            adoption.announce(lease, names.keySet());
            Outcome outcome = work.around(
                    lease, sql, () -> send(lease, Unit.withParametersOf(call.text(), lease.source(), sql), call));
            if (!local || lease.inTransaction()) {
                for (var name : names.entrySet()) {
                    adoption.adopt(lease, name.getKey(), name.getValue(), local);
                }
            }
            if (early) {
                client.transaction().setOnly();
            }
            if (oneSnapshot) {
                client.transaction().forgetSnapshot();
            }
            return outcome;
        } finally {
            client.borrower.drop(lease);
        }
    }

    private boolean hasOneSnapshot(Transaction transaction) throws SQLException {
        return client.executors.isolation(transaction.characteristics()) > Connection.TRANSACTION_READ_COMMITTED;
    }

    void setSchema(@Nullable String name) throws SQLException {
        if (dialect == Dialect.MYSQL) {
            return;
        }
        Lease lease = home(false);
        try {
            adoption.announce(lease, List.of(adoption.schemaVariable()));
            if (name != null) {
                try {
                    lease.connection().setSchema(name);
                } catch (SQLException e) {
                    throw client.failedLater(lease, e);
                }
            }
            adoption.adopt(lease, adoption.schemaVariable(), name == null, false);
        } finally {
            client.borrower.drop(lease);
        }
    }
}
