package io.kerf.proxy.postgres.run;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.error.UnplacedKey;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.logical.LogicalFailures;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Failures;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.access.Unplanned;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.order.Transcript;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.type.Pgjdbc;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the error that a server gives a statement which Kerf has stopped before any source saw it. Nothing runs for that. */
public final class ForestalledErrors {
    private static final Logger LOG = LoggerFactory.getLogger(ForestalledErrors.class);

    private static final String REQUIRED = """
            SELECT attname, nspname, (atthasdef OR attidentity <> '')::text FROM pg_catalog.pg_attribute
              JOIN pg_catalog.pg_class c ON c.oid = attrelid JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
            WHERE attrelid = CAST(? AS oid) AND attnotnull""";

    private final Client client;

    public ForestalledErrors(Client client) {
        this.client = client;
    }

    public static boolean isOfKey(SQLException error) {
        return error instanceof KerfException own
                && (own.code() == ErrorCode.BAD_KEY || own.code() == ErrorCode.NULL_KEY);
    }

    private static boolean isRefusal(SQLException error) {
        return error instanceof KerfException own && own.code() == ErrorCode.REFUSED;
    }

    SQLException of(Portal portal, SQLException own) throws SQLException {
        if (!isOfKey(own) && !(isRefusal(own) && portal.request.isCounted())) {
            return own;
        }
        Placeholders marks = portal.parsed == null ? null : portal.parsed.placeholders;
        Placeholders text = marks != null ? marks : new Placeholders(portal.request.sql(), client.syntax(), Map.of());
        return of(text, portal.parameters != null ? portal.parameters : text.bind(List.of()), own);
    }

    /** Kerf's own error stands unless a server rejects the statement too. */
    public SQLException of(Placeholders text, Parameters values, SQLException own) {
        try {
            SQLException planning = inPlanning(text, values);
            if (planning != null && holdsEverywhere(Failures.state(planning), text, own)) {
                Engine engine = client.session.engine();
                return new LogicalFailures(engine.names(), engine.databaseName(), text.sql()).of(planning);
            }
            return own.getCause() instanceof UnplacedKey key && key.value() == null ? ofNull(key, own) : own;
        } catch (SQLException e) {
            LOG.debug("No source tells what it would make of a statement", e);
            return own;
        }
    }

    /** What stands in for a table of another source lacks its system columns, and takes less syntax. */
    private boolean holdsEverywhere(String state, Placeholders text, SQLException own) throws SQLException {
        return switch (state) {
            case "42883" -> true;
            case "42703", "42601" ->
                !Mentions.has(text.sql(), "select") && new Scanner(text.sql(), client.syntax()).is("INSERT");
            default -> state.startsWith("22") && isOfKey(own);
        };
    }

    /** What a source says as it reads the values and plans, if anything. */
    public @Nullable SQLException inPlanning(Placeholders text, Parameters values) throws SQLException {
        List<Unit> units = Unplanned.standIns(client.session, text.sql(), client.syntax());
        if (units.isEmpty()) {
            return null;
        }
        Unit unit = text.numbering().share(units.get(0), values);
        Unit planned = new Unit(unit.source(), "EXPLAIN " + unit.sql(), unit.slots());
        try {
            client.executor().withConnection(unit.source(), connection -> plan(planned, values, connection));
            return null;
        } catch (KerfException e) {
            throw e;
        } catch (SQLException e) {
            return e;
        }
    }

    private static boolean plan(Unit unit, Parameters values, Connection connection) throws SQLException {
        try (PreparedStatement plan = connection.prepareStatement(unit.sql())) {
            int[] slots = Objects.requireNonNullElse(unit.slots(), new int[0]);
            for (int i = 0; i < slots.length; i++) {
                values.bind(slots[i], plan, i + 1);
            }
            try {
                return plan.execute();
            } catch (SQLException e) {
                Pgjdbc.noteSent(plan, unit, e);
                Transcript.explain(plan, e);
                throw e;
            }
        }
    }

    private SQLException ofNull(UnplacedKey key, SQLException own) throws SQLException {
        String table = Dialect.POSTGRESQL.quote(key.table());
        for (List<String> column :
                new Describer(client).inspect("", table, REQUIRED).rows()) {
            if (column.get(0).equals(key.column())
                    && !(key.isOmitted() && column.get(2).equals("true"))) {
                return new ServerError(
                                "23502",
                                "null value in column \"%s\" of relation \"%s\" violates not-null constraint"
                                        .formatted(key.column(), key.table()))
                        .with('s', column.get(1))
                        .with('t', key.table())
                        .with('c', key.column());
            }
        }
        return own;
    }
}
