package io.kerf.engine.jdbc;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.result.Errors;
import java.lang.reflect.Method;
import java.sql.CallableStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLType;
import java.sql.Types;
import java.util.Arrays;
import java.util.Objects;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A callable statement: parameters by position, and result sets. Its OUT parameters are the columns of one row. */
final class Procedures implements Proxies.Handler {
    private static final String VARIABLE = "@kerf_out_";

    private final KerfPreparedStatement statement;
    private final CallText text;
    private final Dialect dialect;
    /** The JDBC type of each OUT parameter, counted from 0. */
    private final SortedMap<Integer, Integer> outs = new TreeMap<>();

    private @Nullable ResultSet values;

    private Procedures(KerfPreparedStatement statement, CallText text) throws SQLException {
        this.statement = statement;
        this.text = text;
        this.dialect = statement.connection.database.dialect();
    }

    static CallableStatement callable(KerfPreparedStatement statement, CallText text) throws SQLException {
        CallableStatement callable = Proxies.of(CallableStatement.class, new Procedures(statement, text));
        statement.facade(callable);
        return callable;
    }

    @Override
    public @Nullable Object call(Method method, @Nullable Object[] arguments) throws SQLException {
        String name = method.getName();
        if (method.getDeclaringClass() == CallableStatement.class) {
            statement.checkOpen();
            return own(method, arguments);
        }
        boolean runs = arguments.length == 0 && (name.startsWith("execute") || name.equals("addBatch"));
        if (!runs || (outs.isEmpty() && !text.returns())) {
            return Proxies.invoke(statement, method, arguments);
        }
        if (name.endsWith("Batch")) {
            throw Errors.unsupported("OUT parameters in a batch", "run each call by itself");
        }
        boolean hasRows = execute();
        return switch (name) {
            case "execute" -> hasRows;
            case "executeQuery" -> statement.requireRows();
            case "executeUpdate" -> Math.max(0, statement.getUpdateCount());
            default -> Math.max(0, statement.getLargeUpdateCount());
        };
    }

    private @Nullable Object own(Method method, @Nullable Object[] arguments) throws SQLException {
        if (arguments.length == 0) {
            return values().wasNull();
        }
        if (!(arguments[0] instanceof Integer index)) {
            throw Errors.unsupported("named parameters (" + method.getName() + ")", "give their positions");
        }
        if (method.getName().equals("registerOutParameter")) {
            register(index, Objects.requireNonNull(arguments[1]));
            return null;
        }
        Integer type = outs.get(index - 1);
        if (type == null) {
            throw Errors.badArgument("Parameter " + index + " is not registered as an OUT parameter");
        }
        int column = outs.headMap(index - 1).size() + 1;
        if (method.getName().equals("getObject") && arguments.length == 1) {
            return object(values(), column, type);
        }
        @Nullable Object[] moved = Arrays.copyOf(arguments, arguments.length);
        moved[0] = column;
        try {
            return Proxies.invoke(
                    values(), ResultSet.class.getMethod(method.getName(), method.getParameterTypes()), moved);
        } catch (NoSuchMethodException e) {
            throw new LinkageError("A result set has each getter of a call", e);
        }
    }

    private void register(int index, Object type) throws SQLException {
        if (index < 1 || index > statement.parameters.count()) {
            throw Errors.badArgument(
                    "There is no parameter " + index + ": the statement has " + statement.parameters.count());
        }
        if (dialect != Dialect.POSTGRESQL
                && (text.returns() ? index > 1 : dialect == Dialect.H2 || !text.isProcedure())) {
            throw Errors.unsupported("OUT parameters of this call", "read a function's value by {? = call f(…)}");
        }
        int code = type instanceof SQLType named ? named.getVendorTypeNumber() : (Integer) type;
        if (outs.put(index - 1, code) == null) {
            values = null;
        }
    }

    /** A user variable has lost the type of its parameter. */
    private @Nullable Object object(ResultSet row, int column, int type) throws SQLException {
        Object value = row.getObject(column);
        return value == null || dialect != Dialect.MYSQL
                ? value
                : switch (type) {
                    case Types.BIT, Types.BOOLEAN -> row.getBoolean(column);
                    case Types.TINYINT, Types.SMALLINT, Types.INTEGER -> row.getInt(column);
                    case Types.REAL -> row.getFloat(column);
                    case Types.DATE -> row.getDate(column);
                    case Types.TIME -> row.getTime(column);
                    case Types.TIMESTAMP -> row.getTimestamp(column);
                    case Types.CHAR, Types.VARCHAR, Types.LONGVARCHAR -> row.getString(column);
                    default -> value;
                };
    }

    private ResultSet values() throws SQLException {
        if (values == null) {
            throw Errors.badState("The call has not given its OUT parameters: run it first");
        }
        return values;
    }

    private boolean execute() throws SQLException {
        values = null;
        if (text.returns() && !outs.containsKey(0)) {
            throw Errors.badState("Parameter 1 takes the function's value: register it as an OUT parameter");
        }
        Syntax syntax = Syntax.of(dialect);
        if (dialect != Dialect.MYSQL || text.returns()) {
            // PostgreSQL's procedures take an argument for an OUT parameter, and its functions do not.
            String none = text.isProcedure() ? "NULL" : "";
            statement.discard();
            keep(statement.firstRow(text.with(
                    slot -> outs.containsKey(slot) && !statement.parameters.isSet(slot) ? none : null, syntax)));
            return false;
        }
        StringJoiner read = new StringJoiner(", ", "SELECT ", "");
        statement.discard();
        for (int slot : outs.keySet()) {
            if (statement.parameters.isSet(slot)) {
                statement.firstRow(new CallText.Sent("SET " + VARIABLE + slot + " = ?", new int[] {slot}));
            } else {
                statement.firstRow(new CallText.Sent("SET " + VARIABLE + slot + " = NULL", new int[0]));
            }
            read.add(VARIABLE + slot);
        }
        boolean hasRows = statement.execute(text.with(slot -> outs.containsKey(slot) ? VARIABLE + slot : null, syntax));
        keep(statement.firstRow(new CallText.Sent(read.toString(), new int[0])));
        return hasRows;
    }

    private void keep(@Nullable ResultSet row) throws SQLException {
        if (row == null || row.getMetaData().getColumnCount() != outs.size()) {
            throw Errors.badState("The call gives another number of values than the " + outs.size() + " registered");
        }
        values = row.next() ? row : null;
    }
}
