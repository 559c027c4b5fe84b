package io.kerf.engine.access;

import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Viewer;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The settings that a client may change or read. Those that change how the server reads text must stay as Kerf knows them. */
final class Variables {
    private static final Pattern MYSQL_SESSION =
            Pattern.compile("names|charset|character_set_(client|connection|results"
                    + "|server|database)|collation_(connection|server|database)|default_collation_for_utf8mb4|autocommit"
                    + "|(tx|transaction)_(isolation|read_only)|completion_type|sql_(mode|notes|warnings|auto_is_null|big_selects"
                    + "|buffer_result|quote_show_create|safe_updates|select_limit|if_exists|generate_invisible_primary_key)"
                    + "|note_verbosity|time_zone|timestamp|lc_(time_names|messages)|default_(week_format|regex_flags"
                    + "|(tmp_)?storage_engine)|storage_engine|div_precision_increment|(foreign_key|unique|check_constraint)_checks"
                    + "|auto_increment_(increment|offset)|(last_)?insert_id|identity|rand_seed[12]|(wait|interactive"
                    + "|net_(read|write)|(innodb_)?lock_wait|idle_(readonly_|write_)?transaction)_timeout|innodb_(strict_mode"
                    + "|snapshot_isolation|ft_enable_stopword)|max_(statement_time|execution_time|error_count|join_size"
                    + "|sort_length|length_for_sort_data|seeks_for_key|heap_table_size|recursive_iterations|sp_recursion_depth)"
                    + "|cte_max_recursion_depth|group_concat_max_len|tmp_table_size|big_tables|(sort|join|read|read_rnd"
                    + "|bulk_insert)_buffer_size|join_cache_level|optimizer_(switch|search_depth|prune_level"
                    + "|use_condition_selectivity)|use_stat_tables|eq_range_index_dive_limit|session_track_\\w+|query_cache_type"
                    + "|block_encryption_mode|explicit_defaults_for_timestamp|information_schema_stats_expiry|old_mode"
                    + "|alter_algorithm|old_alter_table|system_versioning_(asof|alter_history)|windowing_use_high_precision"
                    + "|low_priority_updates|wsrep_sync_wait|resultset_metadata");
    private static final Set<String> CLIENT_CHARSET = Set.of("names", "charset", "character_set_client");
    private static final Pattern UTF8 = Pattern.compile("(?i)utf-?8(mb[34])?|unicode");

    /** Forms of SET, and settings that pg_settings does not list. */
    private static final Set<String> POSTGRES_FORMS = Review.words("all constraints names schema seed");
    /** Any user may set these, but they act on more than the client's own statements. */
    private static final Set<String> POSTGRES_RISKY = Review.words("local_preload_libraries exit_on_error");

    private static final Pattern POSTGRES_NAME = Pattern.compile("[\\w$.]{1,200}");
    private static final Pattern SECRET = Pattern.compile(Viewer.SECRET_SETTINGS);

    private Variables() {}

    static void judge(Review review, Control.SetVariables set) throws SQLException {
        for (Control.Variable variable : set.variables()) {
            if (variable.scope() == Control.Scope.GLOBAL) {
                review.needsAdmin(Denial.OPERATION, "SET GLOBAL " + variable.name());
            } else if (review.dialect == Dialect.POSTGRESQL) {
                postgres(review, variable);
            } else if (variable.scope() != Control.Scope.USER) {
                mysql(review, variable);
            }
        }
    }

    private static void mysql(Review review, Control.Variable variable) throws SQLException {
        String name = variable.name();
        Expr expr = variable.values().get(0);
        String value = constant(review, expr instanceof Expr.Collate collate ? collate.value() : expr);
        if (!MYSQL_SESSION.matcher(name).matches()) {
            review.needsAdmin(Denial.OPERATION, "SET " + name);
        } else if (name.endsWith("storage_engine")
                && !isDefault(expr)
                && (value == null || !review.servers.names().isLocalEngine(value))) {
            review.needsAdmin(Denial.OPERATION, "this value of " + name);
        } else if (CLIENT_CHARSET.contains(name) && value == null) {
            // As when a dump restores what it saved. The sources get their text in UTF-8 in any case.
            review.replace(
                    variable.span(), name.equals("character_set_client") ? name + " = utf8mb4" : "NAMES utf8mb4");
        } else if (CLIENT_CHARSET.contains(name) && !UTF8.matcher(value).matches()) {
            review.needsAdmin(Denial.OPERATION, "having the sources read text as " + value);
        }
    }

    private static void postgres(Review review, Control.Variable variable) throws SQLException {
        List<String> values = new ArrayList<>();
        for (Expr expr : variable.values()) {
            values.add(isDefault(expr) ? "default" : Objects.requireNonNullElse(constant(review, expr), "?"));
        }
        String value = values.isEmpty() ? "default" : String.join(",", values);
        boolean role = Set.of("role", "session_authorization").contains(variable.name());
        if (role) {
            review.role = value.matches("default|none") ? null : value;
        } else if (!maySet(review.servers.names(), variable.name(), value)) {
            review.needsAdmin(Denial.OPERATION, "this SET of " + variable.name());
        }
    }

    /** The value is "?" if it is not known. */
    private static boolean maySet(ServerNames server, String name, String value) {
        String given = value.toLowerCase(Locale.ROOT);
        return switch (name) {
            case "names", "client_encoding" ->
                given.equals("default") || UTF8.matcher(given).matches();
            case "standard_conforming_strings" -> given.matches("default|on|true|yes|1");
            case "schema", "search_path" -> !given.matches("(?s).*(\\?|information_schema|pg_toast).*");
            default ->
                POSTGRES_FORMS.contains(name)
                        || (POSTGRES_NAME.matcher(name).matches()
                                && !POSTGRES_RISKY.contains(name)
                                && server.isUserSetting(name));
        };
    }

    private static boolean mayRead(String name) {
        return POSTGRES_NAME.matcher(name).matches() && !SECRET.matcher(name).find();
    }

    private static boolean isDefault(Expr value) {
        return (value instanceof Expr.Keyword keyword && keyword.word() == Expr.Keyword.Word.DEFAULT)
                || (value instanceof Expr.Column word && word.name().name().equalsIgnoreCase("default"));
    }

    private static @Nullable String constant(Review review, Expr value) {
        if (isDefault(value)) {
            return null;
        }
        if (value instanceof Expr.Literal literal && literal.kind() != Expr.Literal.Kind.OTHER) {
            return review.text.literalValue(literal.slot()) instanceof String string ? string : typed(review, value);
        }
        return value instanceof Expr.Column word && word.table() == null
                ? word.name().name()
                : value instanceof Expr.Keyword ? typed(review, value) : null;
    }

    private static String typed(Review review, Expr value) {
        return review.text.sql().substring(value.span().start(), value.span().end());
    }

    /** PostgreSQL's SHOW. */
    static void show(Review review) throws SQLException {
        String name = review.tokens.stream()
                .skip(1)
                .map(token -> token.isName() ? token.value() : token.word())
                .collect(Collectors.joining())
                .toLowerCase(Locale.ROOT);
        if (name.equals("all") && !review.rights.admin()) {
            review.replace(
                    new Span(review.at(0).span().start(), review.at(1).span().end()),
                    "SELECT name, setting || COALESCE(CASE WHEN unit !~ '^[0-9]' THEN unit ELSE ' x ' || unit END, '')"
                            + " AS setting, short_desc AS description FROM pg_catalog.pg_settings ORDER BY lower(name)");
        } else if (!mayRead(name)) {
            review.needsAdmin(Denial.OPERATION, "the setting " + name);
        }
    }

    /** A call of set_config or current_setting, whose setting only a run may tell. */
    static void call(Review review, int at) throws SQLException {
        String function = review.at(at).value();
        boolean sets = function.equals("set_config");
        Token name = argument(review, at, 0);
        if (name == null || (sets && !review.isQueryOrWrite())) {
            review.needsAdmin(
                    Denial.FUNCTION,
                    function + "() " + (name == null ? "with a name that is computed" : "outside a query"));
            return;
        }
        if (review.rights.admin()) {
            return;
        }
        Token value = argument(review, at, 1);
        ServerNames server = review.servers.names();
        boolean constant = name.kind() == Token.Kind.STRING && (value == null || value.kind() == Token.Kind.STRING);
        review.checks.add((text, run) -> {
            if (run == null && !constant) {
                return;
            }
            String setting = valueOf(name, text, run).strip().toLowerCase(Locale.ROOT);
            boolean allowed =
                    sets ? maySet(server, setting, value == null ? "?" : valueOf(value, text, run)) : mayRead(setting);
            if (!allowed) {
                throw Denial.OPERATION.needsAdmin(Dialect.POSTGRESQL, "this " + function + "() of " + setting);
            }
        });
    }

    /** The one string or parameter that an argument is, but for parentheses and casts to text; else null. */
    private static @Nullable Token argument(Review review, int call, int position) {
        int depth = review.at(call).depth() + 1;
        List<Token> parts = new ArrayList<>();
        int commas = 0;
        for (int i = call + 2; review.at(call + 1).is("(") && review.at(i).depth() >= depth; i++) {
            Token token = review.at(i);
            boolean cast = token.is("(", ")", "::", "CAST", "AS")
                    || (token.isName()
                            && PostgresNames.TEXT_TYPES.contains(token.value())
                            && review.at(i - 1).is("::", "AS"));
            if (token.is(",") && token.depth() == depth) {
                commas++;
            } else if (commas == position && !cast) {
                parts.add(token);
            }
        }
        Token only = parts.size() == 1 ? parts.get(0) : Token.NONE;
        return only.kind() == Token.Kind.STRING || only.kind() == Token.Kind.PARAMETER ? only : null;
    }

    private static String valueOf(Token argument, Lexed text, Check.@Nullable Values run) throws SQLException {
        Object value = argument.kind() == Token.Kind.PARAMETER
                ? Objects.requireNonNull(run).get(argument.index())
                : text.literalValue(argument.index());
        return value instanceof String string ? string : "?";
    }
}
