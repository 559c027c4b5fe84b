package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Collation;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.kerf.proxy.mysql.text.Limited;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes out of a SET the variables that the proxy keeps. They are checked first, and applied once the rest has succeeded. */
final class OwnAssignments {
    static final String SELECT_LIMIT = "sql_select_limit";

    private static final Set<String> OWN = Set.of(SELECT_LIMIT, "names", "charset", Charsets.CLIENT, Charsets.RESULTS);
    private static final Pattern MAY_HAVE = Pattern.compile("(?i)names|char|select_limit");
    private static final Pattern UNPARSED =
            Pattern.compile("(?i)\\b(NAMES|CHARSET|CHAR(ACTER)?\\s+SET|character_set_client|character_set_results)\\b");

    private final Client client;
    private final ServerDefaults defaults;
    private final StringJoiner rest = new StringJoiner(", ", "SET ", "").setEmptyValue("");
    private ClientCharset speaks;
    private Charsets.Results results;
    private @Nullable String collation;
    private long selectLimit;

    private OwnAssignments(Client client) throws SQLException {
        this.client = client;
        defaults = client.defaults();
        speaks = client.charsets.client;
        results = client.charsets.results;
        selectLimit = client.selectLimit;
    }

    /** Null if the statement sets none of them. */
    static @Nullable OwnAssignments of(String sql, boolean prepared, Client client) throws SQLException {
        if (!MAY_HAVE.matcher(sql).find()) {
            return null;
        }
        Lexed text = Lexed.of(sql, client.syntax(), prepared);
        Statement statement = Parser.parse(text);
        if (statement instanceof Statement.Unparsed && UNPARSED.matcher(sql).find()) {
            throw KerfException.refused("this SET of a character set", "Kerf cannot parse it. Use SET NAMES");
        }
        if (!(statement instanceof Control.SetVariables set)
                || set.variables().stream().noneMatch(OwnAssignments::isOwn)) {
            return null;
        }
        if (text.parameterCount() > 0
                || set.variables().stream().anyMatch(variable -> variable.scope() == Control.Scope.GLOBAL)) {
            throw KerfException.refused(
                    "a SET of a character set or a row limit with parameters or global variables", "set it by itself");
        }
        OwnAssignments assignments = new OwnAssignments(client);
        for (Control.Variable variable : set.variables()) {
            assignments.add(variable, text.sql());
        }
        return assignments;
    }

    private static boolean isOwn(Control.Variable variable) {
        boolean ofConnection =
                variable.name().equals("names") || variable.name().equals("charset");
        return variable.scope() != Control.Scope.USER
                && (ofConnection || variable.scope() == Control.Scope.SESSION)
                && OWN.contains(variable.name());
    }

    private void add(Control.Variable variable, String sql) throws SQLException {
        if (!isOwn(variable)) {
            if (variable.scope() == Control.Scope.SESSION && variable.name().endsWith("_connection")) {
                collation = null;
            }
            rest.add(variable.span().textIn(sql));
            return;
        }
        Span span = variable.values().get(0).span();
        String value = span.textIn(sql);
        if (variable.name().equals("names")) {
            names(new Scanner(value, client.syntax()));
            return;
        }
        String name = evaluate(value);
        if (variable.name().equals(SELECT_LIMIT)) {
            selectLimit = limit(String.valueOf(name));
            return;
        }
        if (name == null && variable.name().equals(Charsets.RESULTS)) {
            results = Charsets.Results.UNCONVERTED;
            return;
        }
        if (name == null) {
            throw new SQLException(
                    "Variable '" + Charsets.CLIENT + "' can't be set to the value of 'NULL'", "42000", 1231);
        }
        ClientCharset charset = charset(name);
        if (!variable.name().equals(Charsets.RESULTS)) {
            speaks = charset;
        }
        if (!variable.name().equals(Charsets.CLIENT)) {
            results = new Charsets.Results(charset, defaults.defaultOf(charset).id());
        }
        if (variable.name().equals("charset")) {
            collation = null;
            rest.add(Charsets.CONNECTION + " = @@collation_database");
        }
    }

    private static long limit(String value) throws SQLException {
        if (value.equalsIgnoreCase("DEFAULT")) {
            return Limited.NO_LIMIT;
        }
        if (!value.matches("-?[0-9]{1,20}")) {
            throw new SQLException("Incorrect argument type to variable '" + SELECT_LIMIT + "'", "42000", 1232);
        }
        return new BigInteger(value)
                .max(BigInteger.ZERO)
                .min(BigInteger.valueOf(Limited.NO_LIMIT))
                .longValue();
    }

    private void names(Scanner token) throws SQLException {
        speaks = charset(Objects.requireNonNullElse(token.value(), token.text()));
        token.next();
        String asked = token.accept("COLLATE") && !token.is("DEFAULT") ? token.name() : null;
        String name = asked == null
                ? defaults.defaultOf(speaks).name()
                : asked.toLowerCase(Locale.ROOT).replaceFirst("^uca1400_", speaks.sqlName() + "_$0");
        ServerDefaults.Collation known =
                defaults.find(one -> one.name().equals(name)).orElse(null);
        String its = ClientCharset.canonical(Collation.charsetOf(name));
        if (!its.equals(speaks.sqlName()) && defaults.hasCharset(its)) {
            throw new SQLException(
                    "COLLATION '" + asked + "' is not valid for CHARACTER SET '" + speaks.sqlName() + "'",
                    "42000",
                    1253);
        }
        results = new Charsets.Results(speaks, (known != null ? known : defaults.defaultOf(speaks)).id());
        collation = known == null ? null : name;
        if (known == null) {
            // The server knows more names than it lists with numbers, and has the right error for the others.
            rest.add(Charsets.CONNECTION + " = " + client.syntax().literal(name));
        }
    }

    private ClientCharset charset(String name) throws SQLException {
        if (name.equalsIgnoreCase("DEFAULT")) {
            return Charsets.supported(defaults.serverCharset(), client);
        }
        String byNumber = defaults.find(one -> String.valueOf(one.id()).equals(name))
                .map(ServerDefaults.Collation::charset)
                .orElse(name);
        return Charsets.supported(byNumber, client);
    }

    private @Nullable String evaluate(String value) throws SQLException {
        Scanner token = new Scanner(value, client.syntax());
        if (token.end() == value.length() && token.value() != null) {
            return token.is("NULL") ? null : token.value();
        }
        return Evaluation.text(value, client);
    }

    /** What is left for the kernel to run; empty if nothing. */
    String rest() {
        return rest.toString();
    }

    void apply() throws SQLException {
        client.charsets.client = speaks;
        client.charsets.results = results;
        client.selectLimit = selectLimit;
        if (collation != null) {
            Charsets.assume(collation, defaults, client.session().executor());
        }
    }
}
