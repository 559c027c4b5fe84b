package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** How each dialect lists and ends prepared branches, on any connection that is in no transaction. */
final class PreparedBranches {
    private static final int XAER_NOTA = 1397;
    /** MariaDB's answer for a branch that changed nothing, which it has then removed. */
    private static final int XA_RBROLLBACK = 1402;

    private PreparedBranches() {}

    /** Kerf's prepared branches, of any deployment: in MySQL those of the whole server. */
    static Set<BranchId> list(Connection connection, Dialect dialect) throws SQLException {
        String sql =
                switch (dialect) {
                    case MYSQL -> "XA RECOVER";
                    case POSTGRESQL ->
                        "SELECT gid FROM pg_catalog.pg_prepared_xacts WHERE database = current_database()";
                    case H2 -> "SELECT TRANSACTION_NAME FROM INFORMATION_SCHEMA.IN_DOUBT";
                };
        Set<BranchId> ids = new HashSet<>();
        for (List<String> row : Sql.rows(connection, sql)) {
            if (dialect != Dialect.MYSQL) {
                BranchId.parse(row.get(0)).ifPresent(ids::add);
            } else if (row.get(0).equals("1") && row.get(2).equals("0")) {
                BranchId.parse(row.get(3)).ifPresent(ids::add);
            }
        }
        return ids;
    }

    /** Returns false if it is not there, or if another connection has it. */
    static boolean resolve(Connection connection, Dialect dialect, BranchId id, boolean commit) throws SQLException {
        String verb = commit ? "COMMIT" : "ROLLBACK";
        try {
            Sql.run(
                    connection,
                    switch (dialect) {
                        case MYSQL -> "XA " + verb + " " + id.inXa();
                        case POSTGRESQL -> verb + " PREPARED '" + id + "'";
                        case H2 -> verb + " TRANSACTION \"" + id + "\"";
                    });
        } catch (SQLException e) {
            if (dialect == Dialect.MYSQL && e.getErrorCode() == XA_RBROLLBACK) {
                return true;
            }
            boolean absent = dialect == Dialect.MYSQL
                    ? e.getErrorCode() == XAER_NOTA
                    : Set.of("42704", "55000", "90129").contains(Failures.state(e));
            if (absent) {
                return false;
            }
            throw e;
        }
        if (commit) {
            flush(connection, dialect);
        }
        return true;
    }

    /** H2 writes a commit to its file only some time later. */
    static void flush(Connection connection, Dialect dialect) throws SQLException {
        if (dialect == Dialect.H2 && isOnDisk(connection)) {
            Sql.run(connection, "CHECKPOINT SYNC");
        }
    }

    private static boolean isOnDisk(Connection h2) throws SQLException {
        return !Sql.text(h2, "SELECT DATABASE_PATH()").isEmpty();
    }
}
