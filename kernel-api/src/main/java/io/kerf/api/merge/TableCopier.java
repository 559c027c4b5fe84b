package io.kerf.api.merge;

import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Gathers tables for stored code, which finds them as temporary tables under their logical names. Any thread may use it. */
public interface TableCopier {
    /** Reads the tables, and lends the statements that make and drop their copies. */
    <T> T copy(Dialect dialect, List<Table> tables, Use<T> use) throws SQLException;

    /** A table in one run. */
    interface Table {
        /** The name that its copy must have. */
        String name();

        /** Its own name, for messages. */
        default String original() {
            return name();
        }

        /** Its columns and indexes. */
        TableSchema schema();

        /** A table of the code's source, as SQL, that the copy must be {@code LIKE}: the code uses its defaults or its full-text indexes. */
        default Optional<String> model() {
            return Optional.empty();
        }

        /** Selects these items from each row that the code may need, up to a limit, within the client's transaction. */
        void read(String items, long limit, Reader reader) throws SQLException;
    }

    /** Takes rows. */
    @FunctionalInterface
    interface Reader {
        /** Takes the row that the result is on. */
        void read(ResultSet row) throws SQLException;
    }

    /** Runs the code. */
    @FunctionalInterface
    interface Use<T> {
        /** The statements are valid until it returns. */
        T apply(FinalQuery.Staging copies) throws SQLException;
    }
}
