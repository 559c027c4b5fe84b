package io.kerf.engine.plan.block;

import io.kerf.api.merge.Rows;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one server's values are read, written as SQL, and assigned. */
interface Values {
    String type(ResultSetMetaData columns, int column) throws SQLException;

    @Nullable
    String text(Rows rows, int column, String type) throws SQLException;

    /** An expression of the value's type. {@code plain} is that of a {@link Code.Use}. */
    String sql(Value value, @Nullable String plain);

    /** What a variable holds once it is given the value. */
    Value assigned(Value value, Variable target) throws SQLException;

    boolean isTrue(Value value) throws SQLException;

    /** The type of a result's column, as a declaration has it. */
    String declared(ResultSetMetaData columns, int column) throws SQLException;

    /** An item of FROM that has these rows, with columns of the declared types. */
    String table(List<String> types, List<List<Value>> rows) throws SQLException;

    /** A column of that, counted from 0. */
    String column(int position, String type);
}
