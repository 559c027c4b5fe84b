package io.kerf.engine.plan.block;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the variables of stored code hold in one call. */
final class Variables {
    private final Values values;

    /** Each has one row, which for any but a record has one value. */
    private final Map<Variable, Selected> held = new HashMap<>();

    Variables(Values values) {
        this.values = values;
    }

    Value get(Variable variable) throws SQLException {
        return get(new Code.Use(variable, "", null));
    }

    /** Its value as a row, which for a record may have several. */
    Selected whole(Variable variable) throws SQLException {
        String name = variable.name();
        Selected row = held.get(variable);
        if (row == null) {
            throw variable.isRecord()
                    ? new SQLException("record \"" + name + "\" is not assigned yet", "55000")
                    : Obstacle.met("a value that is not known here: " + name);
        }
        return row;
    }

    Value get(Code.Use use) throws SQLException {
        String name = use.variable().name();
        Selected row = whole(use.variable());
        int column = use.field().isEmpty() ? 0 : row.names().indexOf(use.field());
        if (column < 0) {
            throw new SQLException("record \"" + name + "\" has no field \"" + use.field() + "\"", "42703");
        }
        return row.row(0).get(column);
    }

    List<Value> row(List<Variable> variables) throws SQLException {
        List<Value> row = new ArrayList<>();
        for (Variable variable : variables) {
            row.add(get(variable));
        }
        return row;
    }

    void set(Variable variable, Value value) throws SQLException {
        held.put(variable, Selected.of(values.assigned(value, variable)));
    }

    /** Reading it is then refused. */
    void forget(Variable variable) {
        held.remove(variable);
    }

    /** Makes it NULL, or a record unassigned. */
    void clear(Variable variable) throws SQLException {
        held.remove(variable);
        if (!variable.isRecord()) {
            set(variable, new Value(null, ""));
        }
    }

    /** Where there is no such row or column, they become NULL. */
    void assign(List<Variable> targets, Selected result, int index) throws SQLException {
        List<Value> row = result.row(index);
        for (int i = 0; i < targets.size(); i++) {
            Variable target = targets.get(i);
            if (target.isRecord()) {
                held.put(target, new Selected(result.names(), result.nulls(), List.of(row)));
            } else {
                set(target, i < row.size() ? row.get(i) : new Value(null, ""));
            }
        }
    }

    /** The SQL with the values in their places. */
    String fill(Code code) throws SQLException {
        StringBuilder sql = new StringBuilder(code.texts().get(0));
        for (int i = 0; i < code.uses().size(); i++) {
            Code.Use use = code.uses().get(i);
            String value = Code.Use.SHOWN.equals(use.plain())
                    ? MySqlRows.shown(get(use), use.variable(), values)
                    : values.sql(get(use), use.plain());
            String next = code.texts().get(i + 1);
            sql.append(next.stripLeading().startsWith("[") ? "(" + value + ")" : " " + value + " ")
                    .append(next);
        }
        return sql.toString();
    }
}
