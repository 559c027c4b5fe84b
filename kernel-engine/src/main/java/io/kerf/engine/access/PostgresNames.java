package io.kerf.engine.access;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A PostgreSQL connection leaves its database only through built-in functions and catalogs. These go by their names
 * alone, wherever they stand, so that no search path or schema hides one.
 */
final class PostgresNames {
    static final String CATALOG = "pg_catalog";
    static final Set<String> TEXT_TYPES = Set.of("text", "varchar");

    private static final String STANDARD = "information_schema";
    private static final Pattern RELATIONS = Pattern.compile("pg_(aggregate|am|amop|amproc|attrdef|attribute"
            + "|auth_members|available_extension\\w+|cast|class|collation|constraint|conversion|database|default_acl"
            + "|depend|description|enum|event_trigger|extension|foreign_(data_wrapper|server|table)|group|index|indexes"
            + "|inherits|init_privs|language|largeobject_metadata|matviews|namespace|opclass|operator|opfamily"
            + "|partitioned_table|policies|policy|proc|publication\\w*|range|rewrite|roles|rules|seclabel|sequences?"
            + "|settings|statistic_ext|stat(io)?_(xact_)?(all|user)_(tables|indexes|sequences|functions)|tables"
            + "|tablespace|timezone_\\w+|transform|trigger|ts_\\w+|type|user|views)");
    private static final Pattern HIDDEN =
            Pattern.compile("pg_toast\\w*|pg_temp_\\d+|_pg_user_mappings|user_mapping_options");
    private static final Pattern FILES_AND_LINKS = Pattern.compile(
            "dblink\\w*|pg_file_(read|write|rename|unlink|sync)|pg_logdir_ls|lo_(import|export)|pg_read_\\w*file\\w*|pg_ls_\\w+|pg_stat_file");
    /** Casts written as calls, and the functions behind casts. The planner gives logical names only to a cast itself. */
    private static final Pattern ACTUAL_NAMES = Pattern.compile("reg(class|type)(in|out)?|reg(proc|procedure)out");

    private static final Set<String> PERSONAL = Review.words(
            "pg_database pg_settings information_schema current_database current_catalog current_user current_role session_user user");

    private static final String LOCATION = "pg_tablespace_location";

    private final Review review;

    /** Whether the planner keeps what it reads of the catalog to the logical database. */
    private final boolean query;

    private PostgresNames(Review review) {
        this.review = review;
        query = review.isQueryOrWrite() && review.all(Select.class).stream().allMatch(select -> select.into() == null);
    }

    static void judge(Review review) throws SQLException {
        PostgresNames names = new PostgresNames(review);
        for (int i = 0; i < review.tokens.size(); i++) {
            if (review.at(i).isName()) {
                names.relation(i);
                names.function(i);
            }
        }
    }

    private void relation(int at) throws SQLException {
        String name = review.at(at).value();
        review.personal |= query && PERSONAL.contains(name);
        if (HIDDEN.matcher(name).matches()) {
            review.needsAdmin(Denial.TABLE, name);
        } else if (name.equals(STANDARD)
                || (name.equals(CATALOG)
                        && !review.at(at + 1).is(".")
                        && !review.at(0).is("SET"))
                || RELATIONS.matcher(name).matches()) {
            if (!query) {
                review.needsAdmin(Denial.TABLE, name + " outside a query");
            } else if (isWritten(at)) {
                review.needsAdmin(Denial.TABLE, "a write to " + name);
            }
        } else if (name.startsWith("pg_")
                && !name.equals(CATALOG)
                && review.servers.names().isSystemRelation(name)) {
            review.needsAdmin(Denial.TABLE, name);
        }
    }

    /** {@code value.function} is a call too. */
    private void function(int at) throws SQLException {
        String name = review.at(at).value();
        boolean call = review.at(at + 1).is("(");
        if (!call && !review.at(at - 1).is(".")) {
            return;
        }
        if (name.equals("set_config") || name.equals("current_setting")) {
            Variables.call(review, at);
        } else if (call && name.equals(LOCATION) && query && !review.rights.admin() && hideLocation(at)) {
            return;
        } else if (call && FILES_AND_LINKS.matcher(name).matches()) {
            review.outside(Denial.FUNCTION, name + "()");
        } else if ((ACTUAL_NAMES.matcher(name).matches() && (call || name.endsWith("out")))
                || review.servers.names().isRestrictedFunction(name)) {
            review.needsAdmin(Denial.FUNCTION, "the function " + name + "()");
        }
    }

    /** Perl's driver asks for it with every table. The built-in tablespaces have none, and another's is not told. */
    private boolean hideLocation(int at) {
        for (Expr.Call call : review.all(Expr.Call.class)) {
            if (call.name().last().span().equals(review.at(at).span())
                    && call.arguments().size() == 1
                    && review.all(From.Function.class).stream()
                            .noneMatch(item -> item.calls().contains(call))) {
                Span argument = call.arguments().get(0).span();
                review.replace(new Span(call.span().start(), argument.start()), "(SELECT CASE WHEN (");
                review.replace(
                        new Span(argument.end(), call.span().end()),
                        ")::oid IN (0, 1663, 1664) THEN '' END AS " + LOCATION + ")");
                return true;
            }
        }
        return false;
    }

    /** Whether a name is, or qualifies, the table of a write. */
    private boolean isWritten(int name) {
        int before = name - 1;
        // At most ONLY (database.schema.
        for (int steps = 0; steps < 4 && review.at(before).is(".", "(", "ONLY"); steps++) {
            before -= review.at(before).is(".") ? 2 : 1;
        }
        return review.at(before).is("INTO", "UPDATE")
                || (review.at(before).is("FROM") && review.at(before - 1).is("DELETE"));
    }
}
