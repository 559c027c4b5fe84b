package io.kerf.engine.execute.state;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What Kerf does with a SET of a variable. */
public enum VariableKind {
    /** Set on one source, read back, and given to every connection that the client uses. */
    CARRIED,
    /** It cannot be carried, so with one source and no rules the client keeps its connection. */
    STAYS,
    /** It belongs to the server, so the statement goes to every source. */
    GLOBAL,
    AUTOCOMMIT,
    ISOLATION,
    READ_ONLY,
    DEFERRABLE,
    /** PostgreSQL's SET CONSTRAINTS. */
    CONSTRAINTS,
    /** PostgreSQL's RESET ALL. */
    ALL;

    private static final Map<String, String> REFUSED = Map.ofEntries(
            Map.entry("sql_select_limit", "each shard would apply the limit; use LIMIT"),
            Map.entry("insert_id", "each shard would use the value"),
            Map.entry("rand_seed1", "each shard would repeat the sequence"),
            Map.entry("rand_seed2", "each shard would repeat the sequence"),
            Map.entry("seed", "each shard would repeat the sequence"),
            Map.entry("completion_type", "Kerf commits on the sources itself"),
            Map.entry("array_nulls", "Kerf carries values between shards in arrays"),
            Map.entry("gtid_next", "a transaction may span several sources"),
            Map.entry("gtid_seq_no", "a transaction may span several sources"),
            Map.entry("pseudo_thread_id", "clients share connections"));

    private static final Set<String> H2_CARRIED = Set.of("schema", "timezone", "lock_timeout", "query_timeout");
    private static final Set<String> H2_SESSION = Set.of(
            "catalog",
            "schema_search_path",
            "non_keywords",
            "variable_binary",
            "lazy_query_execution",
            "truncate_large_length",
            "throttle");

    public static VariableKind of(Control.Variable variable, Dialect dialect, boolean direct) throws KerfException {
        String name = variable.name();
        if (variable.scope() == Control.Scope.USER) {
            return CARRIED;
        }
        if (variable.scope() == Control.Scope.GLOBAL) {
            return GLOBAL;
        }
        boolean h2Session = dialect == Dialect.H2 && H2_SESSION.contains(name);
        if (direct && (h2Session || (REFUSED.containsKey(name) && !name.equals("completion_type")))) {
            return STAYS;
        }
        if (REFUSED.containsKey(name) && !isDefault(variable)) {
            throw KerfException.refused("SET " + name, REFUSED.get(name));
        }
        if (h2Session) {
            throw KerfException.refused("SET " + name, "it cannot be carried from one connection to another");
        }
        return of(name, dialect);
    }

    public static boolean isCarried(String name, Dialect dialect) {
        return !REFUSED.containsKey(name) && of(name, dialect) == CARRIED;
    }

    private static VariableKind of(String name, Dialect dialect) {
        boolean postgres = dialect == Dialect.POSTGRESQL;
        return switch (name) {
            case "autocommit" -> postgres ? CARRIED : AUTOCOMMIT;
            case "tx_isolation", "transaction_isolation", "default_transaction_isolation" -> ISOLATION;
            case "tx_read_only", "transaction_read_only", "default_transaction_read_only" -> READ_ONLY;
            case "transaction_deferrable" -> postgres ? DEFERRABLE : CARRIED;
            case "constraints" -> postgres ? CONSTRAINTS : CARRIED;
            case "all" -> postgres ? ALL : CARRIED;
            default -> dialect == Dialect.H2 && !H2_CARRIED.contains(name) ? GLOBAL : CARRIED;
        };
    }

    /** Whether it is RESET, or set to DEFAULT. */
    public static boolean isDefault(Control.Variable variable) {
        List<Expr> values = variable.values();
        return values.isEmpty()
                || (values.get(0) instanceof Expr.Keyword keyword && keyword.word() == Expr.Keyword.Word.DEFAULT)
                || (values.get(0) instanceof Expr.Column word
                        && !word.name().quoted()
                        && word.name().name().equalsIgnoreCase("default"));
    }

    /** The names under which a carried variable is read back. */
    public static List<String> carriedAs(Control.Variable variable, Dialect dialect) {
        return variable.scope() == Control.Scope.USER
                ? List.of("@" + variable.name())
                : carriedAs(variable.name(), dialect);
    }

    public static List<String> carriedAs(String name, Dialect dialect) {
        if (dialect == Dialect.MYSQL) {
            // A collation sets its character set too.
            return switch (name) {
                case "names", "charset" ->
                    List.of("character_set_client", "character_set_results", "collation_connection");
                case "character_set_connection" -> List.of("collation_connection");
                case "character_set_server" -> List.of("collation_server");
                case "character_set_database" -> List.of("collation_database");
                case "identity" -> List.of("last_insert_id");
                default -> List.of(name);
            };
        }
        if (dialect == Dialect.POSTGRESQL) {
            return switch (name) {
                case "names" -> List.of("client_encoding");
                case "schema" -> List.of("search_path");
                case "session_authorization" -> List.of(name, "role");
                default -> List.of(name);
            };
        }
        return List.of(name);
    }
}
