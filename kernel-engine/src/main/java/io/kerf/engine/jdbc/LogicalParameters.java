package io.kerf.engine.jdbc;

import io.kerf.engine.result.Errors;
import io.kerf.engine.result.Unwrappable;
import io.kerf.engine.unit.Unit;
import java.sql.ParameterMetaData;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.IntStream;

/** Describes a statement's parameters by asking one shard, each time: drivers differ in what they can tell. */
final class LogicalParameters extends Unwrappable implements ParameterMetaData {
    private final KerfPreparedStatement statement;

    LogicalParameters(KerfPreparedStatement statement) {
        this.statement = statement;
    }

    private interface Question<T> {
        T ask(ParameterMetaData actual, int position) throws SQLException;
    }

    private <T> T ask(int index, Question<T> question) throws SQLException {
        if (index < 1 || index > getParameterCount()) {
            throw Errors.badArgument("There is no parameter " + index + ": the statement has " + getParameterCount());
        }
        Unit unit = statement.representative();
        int[] slots = Objects.requireNonNullElse(unit.slots(), new int[0]);
        int position = 1
                + IntStream.range(0, slots.length)
                        .filter(i -> statement.parameters.origin(slots[i]) == index - 1)
                        .findFirst()
                        .orElseThrow(
                                () -> Errors.unsupported("describing parameter " + index, "no database receives it"));
        return statement.describe(unit, actual -> question.ask(actual.getParameterMetaData(), position));
    }

    @Override
    public int getParameterCount() {
        return statement.parameters.count();
    }

    @Override
    public String getParameterTypeName(int index) throws SQLException {
        return ask(index, ParameterMetaData::getParameterTypeName);
    }

    @Override
    public String getParameterClassName(int index) throws SQLException {
        return ask(index, ParameterMetaData::getParameterClassName);
    }

    @Override
    public int getParameterType(int index) throws SQLException {
        return ask(index, ParameterMetaData::getParameterType);
    }

    @Override
    public int getParameterMode(int index) throws SQLException {
        return ask(index, ParameterMetaData::getParameterMode);
    }

    @Override
    public int getPrecision(int index) throws SQLException {
        return ask(index, ParameterMetaData::getPrecision);
    }

    @Override
    public int getScale(int index) throws SQLException {
        return ask(index, ParameterMetaData::getScale);
    }

    @Override
    public int isNullable(int index) throws SQLException {
        return ask(index, ParameterMetaData::isNullable);
    }

    @Override
    public boolean isSigned(int index) throws SQLException {
        return ask(index, ParameterMetaData::isSigned);
    }
}
