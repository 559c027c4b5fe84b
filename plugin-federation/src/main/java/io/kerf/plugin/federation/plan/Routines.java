package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.TableScan;
import io.kerf.api.merge.StoredCalls;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Outline;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides whether one source may run the functions that a query calls. Kerf has read the bodies of those that it can. */
final class Routines {
    private static final Pattern OF_THE_DEFAULT_SOURCE = Pattern.compile(
            "(NEXT|SET)VAL|PG_(TRY_)?ADVISORY_\\w+|(GET|RELEASE)_LOCK|RELEASE_ALL_LOCKS|PG_NOTIFY|SET_CONFIG");

    /** The built-in settings on which no value depends. */
    private static final Pattern INERT = Pattern.compile(
            "(?i)application_name|\\w*work_mem|enable_\\w+|jit\\w*|\\w+_(cost|timeout)|max_parallel_\\w+|plan_cache_mode"
                    + "|effective_\\w+|\\w+_collapse_limit|synchronous_commit|log_\\w+");

    /** Whether there is a policy, and whether anything that users have stored may ask for a setting. */
    private static final String READERS = """
            SELECT EXISTS (SELECT FROM pg_catalog.pg_policy), EXISTS (SELECT FROM (
              SELECT concat(pg_get_expr(polqual, polrelid)) FROM pg_catalog.pg_policy
              UNION ALL SELECT pg_get_ruledef(oid) FROM pg_catalog.pg_rewrite WHERE oid >= 16384
              UNION ALL SELECT pg_get_functiondef(oid) FROM pg_catalog.pg_proc WHERE oid >= 16384 AND prokind <> 'a'
            ) AS stored (code) WHERE code ~* 'current_setting|pg_settings|pg_show_all|pg_stat_|[[:<:]](show|execute)[[:>:]]')""";

    private Routines() {}

    static void check(Outline outline, String source) throws SQLException {
        StoredCalls stored = outline.route.storedCalls();
        for (Expr.Call call : outline.all(Expr.Call.class)) {
            String name = call.name().last().name();
            FunctionTraits.Dependence dependence = outline.traits(call).dependence();
            if (call.function().equals("SET_CONFIG") && !followsAllReads(outline, call) && !isUnread(outline, call)) {
                throw new Declined(
                        "this set_config() across shards",
                        "the shards are read before it is set. Set it in a statement of its own");
            }
            if (dependence.compareTo(FunctionTraits.Dependence.READS) < 0
                    || needsDefaultSource(call)
                    || (call.function().equals("MATCH") && outline.dialect == Dialect.MYSQL)
                    || stored.names().contains(name.toLowerCase(Locale.ROOT))) {
                continue;
            }
            throw new Declined(
                    name + "()",
                    "it is unknown, or may read or write tables in a way that Kerf cannot see."
                            + " If it does neither, declare it "
                            + switch (outline.dialect) {
                                case POSTGRESQL -> "IMMUTABLE";
                                case MYSQL -> "DETERMINISTIC NO SQL";
                                case H2 -> "DETERMINISTIC";
                            });
        }
        if (stored.obstacle() != null) {
            throw new Declined("this query across shards", stored.obstacle());
        }
        if (!stored.sources().contains(source)) {
            throw new Declined(
                    "this query",
                    "its functions have to run on " + String.join(" or ", stored.sources()) + ", and the rest on "
                            + source);
        }
    }

    /** Whether it sets a setting that changes no value by itself, and that nothing in the query can ask for. */
    private static boolean isUnread(Outline outline, Expr.Call call) throws SQLException {
        String name = setting(outline, call);
        if (name == null
                || !(name.contains(".")
                        || (INERT.matcher(name).matches()
                                && outline.query.tables().stream().noneMatch(TableScan::isSystem)))
                || outline.all(Expr.Call.class).stream().anyMatch(other -> mayRead(outline, other, call))) {
            return false;
        }
        boolean usesCode = outline.query.tables().stream().anyMatch(TableScan::mayBeView)
                || outline.all(Expr.Call.class).stream()
                        .anyMatch(other -> outline.traits(other).stored());
        for (String source : outline.query.catalog().sources()) {
            boolean read = outline.query.catalog().withAnyCopy(source, connection -> {
                try (Statement statement = connection.createStatement();
                        ResultSet found = statement.executeQuery(READERS)) {
                    return found.next() && (usesCode || found.getBoolean(1)) && found.getBoolean(2);
                }
            });
            if (read) {
                return false;
            }
        }
        return true;
    }

    /**
     * Whether it is in the outermost select list, and whatever asks for its setting is there too. Sorting or grouping would then have
     * the plan decide which is evaluated first.
     */
    private static boolean followsAllReads(Outline outline, Expr.Call call) {
        Block block = outline.block(outline.query.syntax());
        if (block == null || !isSelected(outline, block, call)) {
            return false;
        }
        boolean inTurn = block.orderBy().isEmpty()
                && !block.select.distinct()
                && !outline.mayAggregate(block)
                && !outline.hasWindows(block);
        return outline.all(Expr.Call.class).stream()
                .filter(other -> mayRead(outline, other, call))
                .allMatch(read -> inTurn && isSelected(outline, block, read) && !outline.isPortable(read));
    }

    private static boolean isSelected(Outline outline, Block block, Expr.Call call) {
        return outline.blockAround(call) == block && block.itemAround(call).isPresent();
    }

    /** Whether a call may ask for what another sets. A built-in setting may change a second one. */
    private static boolean mayRead(Outline outline, Expr.Call read, Expr.Call write) {
        if (!read.function().equals("CURRENT_SETTING")) {
            return false;
        }
        String asked = setting(outline, read);
        String set = setting(outline, write);
        return asked == null || set == null || asked.equalsIgnoreCase(set) || !(asked + set).contains(".");
    }

    private static @Nullable String setting(Outline outline, Expr.Call call) {
        return !call.arguments().isEmpty()
                        && call.arguments().get(0) instanceof Expr.Literal name
                        && outline.query.constant(name) instanceof String text
                ? text
                : null;
    }

    /** Sequences count there, and there all clients keep their locks and listen. */
    static boolean needsDefaultSource(Expr.Call call) {
        Identifier schema = call.name().qualifier();
        return OF_THE_DEFAULT_SOURCE.matcher(call.function()).matches()
                && (schema == null || schema.name().equals("pg_catalog"));
    }
}
