package io.kerf.engine.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import java.util.List;

/** Reads the global keys. Those of the proxy, and those of ShardingSphere that change no answer, are only checked. */
final class GlobalReader {
    private static final List<String> UNUSED_FLAGS = List.of(
            "agent-plugins-enabled",
            "proxy-frontend-ssl-enabled",
            "proxy-frontend-ssl-required",
            "proxy-hint-enabled",
            "proxy-meta-data-collector-enabled",
            "persist-schemas-to-repository-enabled",
            "system-schema-metadata-assembly-enabled");
    private static final List<String> UNUSED_NUMBERS = List.of(
            "load-table-metadata-batch-size",
            "cdc-server-port",
            "proxy-default-port",
            "proxy-netty-backlog",
            "proxy-login-timeout-milliseconds",
            "proxy-shutdown-timeout-milliseconds",
            "proxy-max-packet-bytes",
            "proxy-backend-query-fetch-size",
            "proxy-frontend-flush-threshold",
            "proxy-frontend-executor-size",
            "proxy-frontend-max-connections");
    private static final List<String> UNUSED_TEXTS = List.of(
            "system-log-level",
            "proxy-mysql-default-version",
            "proxy-frontend-database-protocol-type",
            "proxy-frontend-ssl-cert-file",
            "proxy-frontend-ssl-key-file",
            "proxy-frontend-ssl-version",
            "proxy-frontend-ssl-cipher");

    private GlobalReader() {}

    static KernelOptions read(Place root) throws KerfException {
        Place props = root.get("props");
        Place parser = root.get("sqlParser");
        KernelOptions defaults = KernelOptions.DEFAULTS;
        KernelOptions options = new KernelOptions(
                props.get("sql-show").flag(defaults.sqlShow()),
                props.get("sql-simple").flag(defaults.sqlSimple()),
                props.get("check-table-metadata-enabled").flag(defaults.checkTableMetadata()),
                count(props.get("kernel-executor-size"), 0, defaults.executorSize()),
                count(props.get("max-connections-size-per-query"), 1, defaults.maxConnectionsPerQuery()),
                localTransactions(root.get("transaction")),
                cacheSize(parser.get("sqlStatementCache")),
                props.get("shard-relevance").flag(defaults.shardRelevance()),
                props.get("shard-locks").flag(defaults.shardLocks()));
        cacheSize(parser.get("parseTreeCache"));
        parser.get("sqlCommentParseEnabled").flag(true);
        unusedProps(props);
        mode(root.get("mode"));
        authority(root.get("authority"));

        Place federation = root.get("sqlFederation");
        federation.get("sqlFederationEnabled").flag(false);
        federation.get("allQueryUseSQLFederation").flag(false);
        cacheSize(federation.get("executionPlanCache"));

        Place translator = root.get("sqlTranslator");
        translator.get("type").choice("translator", "Native");
        translator.get("useOriginalSQLWhenTranslatingFailed").flag(true);
        translator.get("props").accept();

        Place clock = root.get("globalClock");
        if (clock.get("enabled").flag(false)) {
            throw clock.get("enabled").error("Kerf has no global clock: a read of several sources is not one snapshot");
        }
        algorithm(clock);
        clock.get("provider").optionalText();
        root.get("logging").accept();
        return options;
    }

    private static boolean localTransactions(Place transaction) throws KerfException {
        Place type = transaction.get("defaultType");
        String chosen = type.choice("transaction type", "LOCAL", "XA", "BASE").orElse("XA");
        if (chosen.equals("BASE")) {
            throw type.error("Kerf has no BASE transactions; remove the key for atomic commits");
        }
        transaction.get("providerType").choice("provider", "Atomikos", "Narayana", "Seata");
        transaction.get("props").accept();
        return chosen.equals("LOCAL");
    }

    private static void mode(Place mode) throws KerfException {
        Place type = mode.get("type");
        if (type.choice("mode", "Standalone", "Cluster").orElse("").equals("Cluster")) {
            throw type.error("Kerf has no Cluster mode, and would not see the rules kept in its repository;"
                    + " put the rules in this file and remove 'mode'");
        }
        algorithm(mode.get("repository"));
    }

    private static void authority(Place authority) throws KerfException {
        for (Setting user : authority.get("users").items()) {
            user.get("password").optionalText();
            user.get("admin").flag(false);
            user.get("authenticationMethodName").optionalText();
            user.get("user").text();
        }
        for (Place authenticator : authority.get("authenticators").children().values()) {
            algorithm(authenticator);
        }
        authority.get("defaultAuthenticator").optionalText();
        algorithm(authority.get("privilege"));
    }

    private static void unusedProps(Place props) throws KerfException {
        for (String key : UNUSED_FLAGS) {
            props.get(key).flag(false);
        }
        for (String key : UNUSED_NUMBERS) {
            count(props.get(key), -1, 0);
        }
        for (String key : UNUSED_TEXTS) {
            props.get(key).optionalText();
        }
    }

    private static void algorithm(Place algorithm) throws KerfException {
        algorithm.get("type").optionalText();
        algorithm.get("props").accept();
    }

    private static int cacheSize(Place cache) throws KerfException {
        count(cache.get("initialCapacity"), 0, 0);
        return count(cache.get("maximumSize"), 0, KernelOptions.DEFAULTS.planCacheSize());
    }

    private static int count(Place place, int least, int fallback) throws KerfException {
        return (int) place.number(least, Integer.MAX_VALUE, fallback);
    }
}
