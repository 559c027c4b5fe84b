package io.kerf.engine.execute.state;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a statement needs of its connection's session, or does to it, beyond reading the client's variables.
 *
 * @param settings the PostgreSQL settings that it sets, each with whether that ends with the transaction
 * @param locks the names that it gives to MySQL's GET_LOCK; none if any is computed
 */
public record SessionUse(Set<Trait> traits, Map<String, Boolean> settings, List<String> locks) {

    public SessionUse(Set<Trait> traits, Map<String, Boolean> settings) {
        this(traits, settings, List.of());
    }

    /** One way of using the session. */
    public enum Trait {
        /** It may leave what can be neither moved nor undone, so the client keeps the connection: see {@code Executor.pin}. */
        LEAVES_STATE,
        /** It may take an advisory lock that outlives the transaction. */
        TAKES_LOCKS,
        /** Its advisory locks exclude others only if all are taken in one database. */
        NAMES_LOCKS,
        /** It counts as a write only for its settings and advisory locks, which leave nothing to commit. */
        WRITES_NO_DATA,
        /** It calls stored functions. If it runs on one shard, what they leave is the client's, as after a procedure. */
        CALLS_FUNCTIONS,
        /** It is a statement of a MariaDB procedure, whose CALL counts the rows that its functions write. */
        COUNTS_WRITES,
        ASSIGNS_USER_VARIABLES,
        /** It reads MySQL's LAST_INSERT_ID(), or changes it in a way that Kerf cannot follow. */
        LAST_INSERT_ID,
        /** It has MySQL's SQL_CALC_FOUND_ROWS, whose count stays on its connection. */
        COUNTS_FOUND_ROWS,
        /** It asks its connection about the statement before, as SHOW WARNINGS does. */
        RECALLS_STATEMENT,
        /** It asks its connection what it last drew from a sequence. */
        RECALLS_SEQUENCES,
        /** It is PostgreSQL's PREPARE TRANSACTION, after which there is none. */
        PREPARES,
        /** It could end the transaction on its source, as a MySQL procedure can. */
        MAY_COMMIT
    }

    public SessionUse and(SessionUse other) {
        Set<Trait> both = new HashSet<>(traits);
        both.addAll(other.traits);
        return new SessionUse(
                both, settings.isEmpty() ? other.settings : settings, locks.isEmpty() ? other.locks : locks);
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }
}
