package io.kerf.proxy.postgres.client;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Statement;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.variables.SessionVariables;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.postgres.dates.StyledDates;
import io.kerf.proxy.postgres.sql.Assignment;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The run-time parameters that a client starts with, those that the proxy keeps itself, and those that it reports. */
public final class ClientSettings {
    private static final String ENCODING = "client_encoding";
    private static final String APPLICATION = "application_name";
    private static final String FLOAT_DIGITS = "extra_float_digits";
    private static final String DATE_STYLE = "datestyle";
    private static final String TIME_ZONE = "TimeZone";
    private static final Pattern NAME = Pattern.compile("[a-z_][\\w$]*+(?:\\.[a-z_][\\w$]*+)*+");

    /** With what is said while no source answers. */
    private static final Map<String, String> REPORTED = Map.of(
            "DateStyle",
            "ISO, MDY",
            "IntervalStyle",
            "postgres",
            TIME_ZONE,
            "UTC",
            "integer_datetimes",
            "on",
            "server_encoding",
            "UTF8",
            "standard_conforming_strings",
            "on");

    private final Client client;
    private final Map<String, String> startUp = new LinkedHashMap<>();
    private final Map<String, String> initial = new HashMap<>();
    private final Map<String, String> told = new HashMap<>();

    /**
     * Nearly every client sets these, and they change no result. The sources get them only once a statement asks, so that
     * a connection changes hands without a round trip.
     */
    private final Map<String, String> held = new HashMap<>();

    private Encoding committed = Encoding.UTF8;
    private Encoding lasting = Encoding.UTF8;
    private @Nullable SessionVariables reportedFor;
    private boolean reportedReadOnly;

    ClientSettings(Client client) {
        this.client = client;
    }

    void start(Map<String, String> given, String serverVersion) throws SQLException {
        Map<String, String> defaults = client.shared().defaults.reported();
        REPORTED.forEach((name, otherwise) -> initial.put(name, defaults.getOrDefault(name, otherwise)));
        initial.put("server_version", serverVersion);
        initial.put("is_superuser", client.user.admin() ? defaults.getOrDefault("is_superuser", "off") : "off");
        initial.put("session_authorization", client.user.name());
        initial.put("in_hot_standby", "off");
        initial.put(APPLICATION, "");
        startUp.put(APPLICATION, "");
        startUp.put(ENCODING, Encoding.UTF8.name());
        startUp.putAll(given);
        defaults.forEach((name, value) -> {
            if (REPORTED.containsKey(name)) {
                startUp.remove(name.toLowerCase(Locale.ROOT), value);
            }
        });
        startUp.remove(DATE_STYLE, "ISO");
        String style = client.shared().defaults.dateStyle();
        if (style != null && !given.containsKey(DATE_STYLE)) {
            startUp.put(DATE_STYLE, style);
        }
        reset(null);
        report();
    }

    /** Goes back to the start-up value of one parameter or, for null, of all. The kernel has already forgotten its own. */
    public void reset(@Nullable String only) throws SQLException {
        held.keySet().removeIf(name -> only == null || name.equals(only));
        for (Map.Entry<String, String> entry : startUp.entrySet()) {
            String name = entry.getKey();
            if ((only == null || name.equals(only)) && !keeps(new Assignment(name, entry.getValue(), false), true)) {
                set(name, entry.getValue());
            }
        }
        reportedFor = null;
    }

    private void set(String name, String value) throws SQLException {
        if (!NAME.matcher(name).matches()) {
            throw new ServerError("42704", "unrecognized configuration parameter \"" + name + "\"");
        }
        Syntax syntax = client.syntax();
        client.run(
                "SET " + name + " = " + (name.equals("search_path") ? schemas(value, syntax) : syntax.literal(value)));
    }

    /** SET would take the whole list for one name. */
    private static String schemas(String list, Syntax syntax) {
        StringJoiner literals = new StringJoiner(", ").setEmptyValue("''");
        for (String item : list.split(",(?=(?:[^\"]*+\"[^\"]*+\")*+[^\"]*+$)", -1)) {
            String name = item.strip();
            if (!name.isEmpty()) {
                String quoted = name.startsWith("\"") ? new Scanner(name, syntax).name() : null;
                literals.add(syntax.literal(quoted != null ? quoted : syntax.fold(name)));
            }
        }
        return literals.toString();
    }

    /** Returns whether the proxy has dealt with a SET or RESET, so that the kernel must not run it. */
    public boolean keeps(Assignment set) throws SQLException {
        return keeps(set, !set.local() && !client.executor().inTransaction());
    }

    private boolean keeps(Assignment set, boolean forGood) throws SQLException {
        String name = set.name();
        String value = set.value();
        if (name.equals(ENCODING)) {
            Encoding encoding = Encoding.named(value != null ? value : Objects.requireNonNull(startUp.get(ENCODING)));
            boolean inTransaction = client.executor().inTransaction();
            lasting = set.local() ? lasting : encoding;
            committed = inTransaction ? committed : lasting;
            use(inTransaction ? encoding : lasting);
            return true;
        }
        if (value == null) {
            return false;
        }
        boolean inert = name.equals(APPLICATION) || (name.equals(FLOAT_DIGITS) && value.matches("[123]"));
        if (inert && forGood && client.executor().variables().get(name) == null) {
            String printable = value.replaceAll("[^ -~]", "?");
            held.put(name, printable.substring(0, Math.min(printable.length(), 63)));
            reportedFor = null;
            return true;
        }
        return false;
    }

    private void use(Encoding encoding) {
        if (!encoding.equals(client.replies.encoding())) {
            client.replies.encoding(encoding);
            reportedFor = null;
        }
    }

    void transactionEnded(boolean commit) {
        committed = commit ? lasting : committed;
        lasting = committed;
        use(committed);
    }

    /** What SHOW gives; null if only a source knows. */
    public @Nullable String show(String name) {
        if (name.equals(ENCODING)) {
            return client.replies.encoding().name();
        }
        if (name.equals("session_authorization")) {
            return value(name);
        }
        return client.executor().variables().get(name) == null ? held.get(name) : null;
    }

    /** Gives the kernel the held values that a statement might read, and takes back a name that nothing reads. */
    public void revealTo(Request request) throws SQLException {
        Executor executor = client.executor();
        StyledDates dates = dates();
        if (dates != null && mayRunCode(request)) {
            learnZone(dates);
        }
        String digits = held.get(FLOAT_DIGITS);
        if (digits != null
                && Mentions.has(request.sql(), FLOAT_DIGITS)
                && executor.variables().get(FLOAT_DIGITS) == null) {
            executor.assume(FLOAT_DIGITS, digits);
        }
        String name = held.get(APPLICATION);
        String given = executor.variables().get(APPLICATION);
        if (name == null || (given != null && !given.equals(name))) {
            return;
        }
        Boolean read = (Mentions.has(request.sql(), APPLICATION) || Mentions.has(request.sql(), "pg_settings"))
                ? Boolean.TRUE
                : mayRunCode(request) ? client.types.readsApplicationName() : null;
        if (read == null) {
            // Until it is known, only a plain query goes without.
            read = given != null
                    || (mayRunCode(request)
                            && (!request.tag().startsWith("SELECT")
                                    || request.sql().contains("(")));
        }
        if (read != (given != null) && (read || !executor.inTransaction())) {
            executor.assume(APPLICATION, read ? name : null);
        }
    }

    private static boolean mayRunCode(Request request) {
        return request.kind() == Request.Kind.PLANNED
                || request.kind() == Request.Kind.COPY
                || request.tag().equals("DO")
                || request.tag().equals("TRUNCATE TABLE");
    }

    public <T> T withExactFloats(Step<T> query) throws SQLException {
        return client.executor().assuming(FLOAT_DIGITS, "3", query);
    }

    /** A source's driver would hang up on another encoding. */
    public void checkSetConfig(String sql, @Nullable Parameters parameters) throws SQLException {
        if (!Mentions.has(sql, "set_config")) {
            return;
        }
        Statement statement = Parser.parse(Lexed.of(sql, client.syntax(), parameters != null));
        for (Node node : statement.descendants()) {
            if (node instanceof Expr.Call call
                    && call.function().equals("SET_CONFIG")
                    && call.arguments().size() == 3) {
                String name = constant(call.arguments().get(0), sql, parameters).toLowerCase(Locale.ROOT);
                String value = constant(call.arguments().get(1), sql, parameters);
                // Other users have no right to it.
                if (client.user.admin()
                        && name.equals(ENCODING)
                        && !(client.replies.encoding().isUtf8() && value.matches("(?i)utf-?8"))) {
                    throw KerfException.refused(
                            "set_config() of client_encoding", "the proxy converts, not the sources. Use SET");
                }
            }
        }
    }

    /** Empty if it is computed. */
    private String constant(Expr value, String sql, @Nullable Parameters parameters) throws SQLException {
        if (value instanceof Expr.Cast cast) {
            return constant(cast.value(), sql, parameters);
        }
        Object found = value instanceof Expr.Parameter parameter && parameters != null
                ? parameters.value(parameter.index())
                : value instanceof Expr.Literal
                        ? new Scanner(sql.substring(value.span().start()), client.syntax()).value()
                        : null;
        return found instanceof String text ? text : "";
    }

    /** Null in the ISO style. */
    public @Nullable StyledDates dates() {
        String style = client.executor().variables().get(DATE_STYLE);
        return style == null || style.startsWith("ISO")
                ? null
                : StyledDates.of(style, value(TIME_ZONE), client.shared().zones);
    }

    private void learnZone(StyledDates dates) throws SQLException {
        if (client.executor().variables().get("timezone_abbreviations") != null) {
            throw KerfException.refused("DateStyle " + dates.setting(), "timezone_abbreviations is set. Reset either");
        }
        if (dates.zones().knows(dates.zone())) {
            return;
        }
        Engine engine = client.session.engine();
        Iterator<Source> sources = Shared.defaultFirst(engine).iterator();
        for (boolean known = false; !known; ) {
            try {
                known = engine.sources()
                        .withAnyCopy(sources.next(), connection -> dates.zones().learn(dates.zone(), connection));
            } catch (SQLException down) {
                if (!sources.hasNext()) {
                    throw down;
                }
            }
        }
    }

    public boolean hasExactFloats() {
        String digits = client.executor().variables().get(FLOAT_DIGITS);
        return digits == null || !(digits.startsWith("-") || digits.equals("0"));
    }

    /** Only to route by: any zone will do where Java does not know the session's. */
    public ZoneId zone() {
        try {
            String name = value(TIME_ZONE);
            return name.contains("/") ? ZoneId.of(name) : ZoneOffset.UTC;
        } catch (DateTimeException e) {
            return ZoneOffset.UTC;
        }
    }

    private String value(String name) {
        String key = name.toLowerCase(Locale.ROOT);
        String set = client.executor().variables().get(key);
        return set != null ? set : held.getOrDefault(key, initial.getOrDefault(name, ""));
    }

    /** Sends a ParameterStatus for each value that the client has not heard of. */
    @SuppressWarnings("ReferenceEquality") // They are immutable, and a change makes another.
    void report() {
        Executor executor = client.executor();
        if (executor.variables() != reportedFor || executor.readOnly() != reportedReadOnly) {
            reportedFor = executor.variables();
            reportedReadOnly = executor.readOnly();
            tell(ENCODING, client.replies.encoding().name());
            tell("default_transaction_read_only", reportedReadOnly ? "on" : "off");
            initial.keySet().forEach(name -> tell(name, value(name)));
        }
    }

    private void tell(String name, String value) {
        if (!value.equals(told.put(name, value))) {
            client.replies.parameter(name, value);
        }
    }
}
