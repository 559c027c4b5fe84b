package io.kerf.plugin.federation.plan;

import io.kerf.api.merge.StoredCalls;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Expr;
import java.sql.SQLException;
import java.util.Locale;

/** Decides whether one source may run the functions that a query calls. Kerf has read the bodies of those that it can. */
final class Routines {
    private Routines() {}

    static void check(Outline outline, String source) throws SQLException {
        StoredCalls stored = outline.route.storedCalls();
        for (Expr.Call call : outline.all(Expr.Call.class)) {
            String name = call.name().last().name();
            FunctionTraits.Dependence dependence = outline.traits(call).dependence();
            if (dependence.compareTo(FunctionTraits.Dependence.READS) < 0
                    || isSequence(call)
                    || stored.names().contains(name.toLowerCase(Locale.ROOT))) {
                continue;
            }
            if (call.function().equals("MATCH")) {
                throw new Declined(
                        "MATCH … AGAINST across shards",
                        "its relevance depends on all of a table's rows. Use it as a condition of WHERE: IN BOOLEAN MODE,"
                                + " or on InnoDB with an ORDER BY of your own");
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

    /** Sequences count on the default source. */
    static boolean isSequence(Expr.Call call) {
        return call.function().equals("NEXTVAL") && call.name().parts().size() == 1;
    }
}
