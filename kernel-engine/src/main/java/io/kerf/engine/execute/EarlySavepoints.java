package io.kerf.engine.execute;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.transaction.Transaction;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** MySQL's savepoints from before the first statement of a transaction, which they do not begin. */
record EarlySavepoints(List<String> names) {
    static final EarlySavepoints NONE = new EarlySavepoints(List.of());

    EarlySavepoints with(String name) {
        List<String> more = new ArrayList<>(names);
        more.removeIf(name::equalsIgnoreCase);
        more.add(name);
        return new EarlySavepoints(more);
    }

    /** Those that are left after ROLLBACK TO, which keeps the one that it names, or RELEASE. */
    EarlySavepoints upTo(String name, boolean kept) throws SQLException {
        for (int i = 0; i < names.size(); i++) {
            if (names.get(i).equalsIgnoreCase(name)) {
                return new EarlySavepoints(List.copyOf(names.subList(0, kept ? i + 1 : i)));
            }
        }
        throw Transaction.noSuchSavepoint(Dialect.MYSQL, name);
    }
}
