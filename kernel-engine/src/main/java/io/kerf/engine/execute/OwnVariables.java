package io.kerf.engine.execute;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.execute.state.VariableKind;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.SetConstraints;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SessionVariables;
import io.kerf.engine.source.variables.VariableSync;
import io.kerf.engine.transaction.ClientSettings;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Runs what a SET, RESET or DISCARD does to the state that Kerf keeps itself, such as auto-commit and isolation. */
final class OwnVariables {
    private final Client client;
    private final Dialect dialect;
    private final Assignments assignments;

    OwnVariables(Client client) throws SQLException {
        this.client = client;
        this.dialect = client.dialect();
        this.assignments = new Assignments(client);
    }

    /** Checks the value now, and returns what applies it. */
    Step<Outcome> effect(Control.Variable variable, Lexed text) throws SQLException {
        VariableKind kind = assignments.kind(variable);
        String typed = variable.span().textIn(text.sql());
        if (kind == VariableKind.ALL) {
            return this::resetAll;
        }
        if (kind == VariableKind.CONSTRAINTS) {
            return () -> constraints(typed, text.syntax());
        }
        String value = VariableKind.isDefault(variable) ? null : constant(variable, text);
        // MySQL's @@name, with no scope, is for the next transaction.
        boolean session = dialect == Dialect.POSTGRESQL
                ? variable.name().startsWith("default_")
                : !typed.toLowerCase(Locale.ROOT).startsWith("@@" + variable.name());
        if (kind == VariableKind.ISOLATION) {
            Integer level = value == null ? (Integer) Characteristics.SOURCE_DEFAULT : Controls.isolation(value);
            if (level == null) {
                throw invalid(variable, value);
            }
            int known = value == null ? client.executors.defaultIsolation() : level;
            return () -> set(new Control.Mode(known, null), variable, session);
        }
        boolean on = value == null ? kind == VariableKind.AUTOCOMMIT : truth(variable, value);
        if (kind == VariableKind.READ_ONLY) {
            return () -> set(new Control.Mode(null, on), variable, session);
        }
        if (kind == VariableKind.DEFERRABLE) {
            return () -> set(new Control.Mode(null, null, on), variable, false);
        }
        return () -> {
            client.autoCommit(on);
            return Done.ZERO;
        };
    }

    private Outcome set(Control.Mode mode, Control.Variable variable, boolean session) throws SQLException {
        if (session && dialect == Dialect.POSTGRESQL) {
            new Controls(client).setDefaults(mode, variable.scope() == Control.Scope.TRANSACTION);
            return Done.ZERO;
        }
        return new Controls(client).setTransaction(mode, session);
    }

    private String constant(Control.Variable variable, Lexed text) throws SQLException {
        Expr value = variable.values().get(0);
        String typed = value.span().textIn(text.sql());
        if (value instanceof Expr.Column word) {
            return word.name().name();
        }
        if (value instanceof Expr.Literal literal) {
            return String.valueOf(text.literalValue(literal.slot()));
        }
        if (value instanceof Expr.Keyword) {
            return typed;
        }
        if (value instanceof Expr.Variable) {
            Lease lease = assignments.home(false);
            try {
                return Sql.text(lease.connection(), "SELECT " + typed);
            } catch (SQLException e) {
                throw client.failedLater(lease, e);
            } finally {
                client.borrower.drop(lease);
            }
        }
        throw KerfException.refused("SET " + variable.name() + " to an expression", "give it a constant or a variable");
    }

    private boolean truth(Control.Variable variable, String value) throws SQLException {
        return switch (value.toLowerCase(Locale.ROOT)) {
            case "1", "on", "true", "yes", "t" -> true;
            case "0", "off", "false", "no", "f" -> false;
            default -> throw invalid(variable, value);
        };
    }

    private SQLException invalid(Control.Variable variable, @Nullable String value) {
        String message = "Variable '" + variable.name() + "' can't be set to the value of '" + value + "'";
        return dialect == Dialect.MYSQL
                ? new SQLException(message, "42000", 1231)
                : client.failed(new SQLException(message, "22023"));
    }

    private Outcome resetAll() throws SQLException {
        joinIfInTransaction();
        client.triggered.allReset();
        client.settings.change(
                state -> {
                    ClientSettings.State reset = state.withSyntax(null).withSchema(null);
                    for (String name : state.variables().names()) {
                        reset = VariableSync.ROLES.contains(name) ? reset : reset.with(name, null);
                    }
                    return reset;
                },
                false);
        new Controls(client).setDefaults(new Control.Mode(Characteristics.SOURCE_DEFAULT, false), false);
        return Done.ZERO;
    }

    void discardAll() throws SQLException {
        if (client.inTransaction()) {
            client.transaction().checkUsable();
            throw client.failed(new SQLException("DISCARD ALL cannot run inside a transaction block", "25001"));
        }
        client.settings.change(state -> new ClientSettings.State(SessionVariables.NONE, null, null, null), false);
        client.characteristics(Characteristics.DEFAULT);
        if (!client.pins.isEmpty() || client.executors.sources.isDirect()) {
            Lease lease = Leases.aside(client, client.executors.defaultSource);
            try {
                // The server would free the locks only some time after their connection is closed.
                Sql.run(lease.connection(), "DISCARD SEQUENCES; DISCARD TEMP; SELECT pg_advisory_unlock_all()");
            } catch (SQLException e) {
                throw client.failedLater(lease, e);
            } finally {
                client.borrower.drop(lease);
            }
        }
        client.pins.end();
        client.triggered.allReset();
        client.past.sequences = null;
        client.borrower.beginAnew();
    }

    /** So that a rollback undoes what follows. */
    private void joinIfInTransaction() throws SQLException {
        if (client.inTransaction() && dialect == Dialect.POSTGRESQL) {
            client.transaction().checkUsable();
        }
    }

    private Outcome constraints(String sql, Syntax syntax) throws SQLException {
        if (!client.inTransaction()) {
            return Done.warning("SET CONSTRAINTS can only be used in transaction blocks", "25P01");
        }
        client.indirect.setConstraints(client.executors.sources.areSeveral() ? ofOwnConstraints(sql, syntax) : sql);
        return Done.ZERO;
    }

    /** The names are qualified, and those of all sources. Each source picks its own, also one that joins later. */
    private static String ofOwnConstraints(String sql, Syntax syntax) {
        SetConstraints set = SetConstraints.read(sql, syntax);
        if (set == null) {
            return sql;
        }
        StringJoiner names = new StringJoiner(", ");
        for (List<String> name : set.names()) {
            names.add("(" + syntax.literal(name.get(0)) + ", " + syntax.literal(name.get(name.size() - 1)) + ")");
        }
        return "DO " + syntax.literal("""
                DECLARE own text; BEGIN
                  SELECT string_agg(format('%%I.%%I', n.nspname, c.conname), ', ') INTO own
                  FROM pg_catalog.pg_constraint c JOIN pg_catalog.pg_namespace n ON n.oid = c.connamespace
                  WHERE (n.nspname, c.conname) IN (VALUES %s);
                  IF own IS NOT NULL THEN EXECUTE 'SET CONSTRAINTS ' || own || ' %s'; END IF;
                END""".formatted(names, set.mode()));
    }
}
