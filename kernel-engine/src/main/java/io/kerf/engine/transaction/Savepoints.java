package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.ArrayList;
import java.util.List;

/** The savepoints of a transaction. On the sources they go by numbers, so no name of a user's is written into SQL. */
final class Savepoints {
    /** Set when a branch joins, and stands there for every savepoint from before. */
    private static final int JOINED = 0;
    /** PostgreSQL lets a transaction write again only by ending the savepoint under which it became read-only. */
    static final String SEAL = "SAVEPOINT read_only_by_kerf; SET TRANSACTION READ ONLY";

    private record Savepoint(String name, int number, ClientSettings.Mark settings, int replayed) {}

    private final Dialect dialect;
    private final List<Branch> branches;
    private final ClientSettings settings;
    private final List<Savepoint> stack = new ArrayList<>();
    /** Statements about the whole transaction, which a branch that joins later must run too. */
    private final List<String> replay = new ArrayList<>();

    private int next = 1;

    Savepoints(Dialect dialect, List<Branch> branches, ClientSettings settings) {
        this.dialect = dialect;
        this.branches = branches;
        this.settings = settings;
    }

    int nextNumber() {
        return next;
    }

    boolean isEmpty() {
        return stack.isEmpty();
    }

    void replayOnJoin(String sql) {
        replay.add(sql);
    }

    boolean isSealed() {
        return replay.contains(SEAL);
    }

    /** Takes back a {@link #SEAL}, and with it all later savepoints on the sources. */
    void unseal() throws SQLException {
        replay.remove(SEAL);
        for (Branch branch : branches) {
            branch.run("RELEASE SAVEPOINT read_only_by_kerf");
        }
    }

    void joined(Branch branch) throws SQLException {
        if (!stack.isEmpty()) {
            branch.run("SAVEPOINT " + branch.savepoint(JOINED));
        }
        for (String sql : replay) {
            branch.run(sql);
        }
    }

    void set(String name) throws SQLException {
        int number = next++;
        for (Branch branch : branches) {
            branch.run("SAVEPOINT " + branch.savepoint(number));
        }
        if (dialect != Dialect.POSTGRESQL) {
            stack.removeIf(older -> matches(older, name));
        }
        stack.add(new Savepoint(name, number, settings.mark(), replay.size()));
    }

    void rollbackTo(String name) throws SQLException {
        rollbackTo(find(name));
    }

    void rollbackToLatest() throws SQLException {
        rollbackTo(stack.size() - 1);
    }

    private void rollbackTo(int position) throws SQLException {
        Savepoint savepoint = stack.get(position);
        stack.subList(position + 1, stack.size()).clear();
        replay.subList(savepoint.replayed, replay.size()).clear();
        if (dialect == Dialect.POSTGRESQL) {
            settings.restore(savepoint.settings);
        }
        for (Branch branch : branches) {
            boolean later = branch.firstSavepoint > savepoint.number;
            branch.settingsUndone();
            branch.run("ROLLBACK TO SAVEPOINT " + branch.savepoint(later ? JOINED : savepoint.number));
            if (later) {
                for (String sql : replay) {
                    branch.run(sql);
                }
            }
        }
    }

    void release(String name) throws SQLException {
        int position = find(name);
        int number = stack.get(position).number;
        if (replay.indexOf(SEAL) >= stack.get(position).replayed) {
            unseal();
        }
        stack.subList(position, stack.size()).clear();
        for (Branch branch : branches) {
            if (dialect != Dialect.H2 && branch.firstSavepoint <= number) {
                branch.run("RELEASE SAVEPOINT " + branch.savepoint(number));
            }
        }
    }

    boolean has(String name) {
        return stack.stream().anyMatch(savepoint -> matches(savepoint, name));
    }

    private int find(String name) throws SQLException {
        for (int i = stack.size() - 1; i >= 0; i--) {
            if (matches(stack.get(i), name)) {
                return i;
            }
        }
        throw missing(dialect, name);
    }

    private boolean matches(Savepoint savepoint, String name) {
        return dialect == Dialect.MYSQL ? savepoint.name.equalsIgnoreCase(name) : savepoint.name.equals(name);
    }

    static SQLException missing(Dialect dialect, String name) {
        String message = "SAVEPOINT " + name + " does not exist";
        return switch (dialect) {
            case MYSQL -> new SQLSyntaxErrorException(message, "42000", 1305);
            case POSTGRESQL -> new SQLException(message, "3B001");
            case H2 -> new SQLException(message, "90063", 90063);
        };
    }
}
