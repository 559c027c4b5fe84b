package io.kerf.proxy.mysql;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.HintSet;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Shape;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.session.Engine;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.session.Session;
import io.kerf.engine.source.variables.SessionVariables;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.kerf.proxy.mysql.text.Placeholders;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the character sets of a statement's columns, for a client that asks for unconverted results, as MySQL Connector/J
 * and tools for dumps do. The sources' drivers need utf8mb4, so a source is asked apart. Any thread.
 */
final class StoredCharsets {
    private static final int MOST_CHARACTERS = 4 << 20;

    /** Another process may change a table unnoticed. */
    private static final Duration KEPT = Duration.ofMinutes(10);

    /** The reason why no source has told may pass. */
    private static final Duration RETRY = Duration.ofSeconds(10);

    /** A literal after one of these is a name, but no part of a statement's shape. */
    private static final Set<String> BEFORE_NAME = Set.of("COLLATE", "USING", "CHARSET", "SET");

    /** @param scope null unless the client may have temporary tables */
    private record Key(
            @Nullable Object scope,
            String database,
            long generation,
            @Nullable String collation,
            @Nullable String charset,
            Shape shape) {}

    private final Cache<Key, List<@Nullable StoredForm>> known = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MOST_CHARACTERS)
            .<Key, List<@Nullable StoredForm>>weigher(
                    (key, forms) -> key.shape().weight() + weight(forms))
            .expireAfter(
                    Expiry.<Key, List<@Nullable StoredForm>>creating((key, forms) -> forms.isEmpty() ? RETRY : KEPT))
            .build();

    /**
     * For each column its form, or null if it is no text. Empty if they cannot be told. Call this before the statement runs,
     * since its rows would be in the way.
     */
    List<@Nullable StoredForm> of(String sql, boolean prepared, Verb verb, Client client) throws SQLException {
        if (verb == Verb.OTHER || verb == Verb.CALL) {
            client.charsets.scope = new Object();
        }
        if (verb.changesRows() && Verb.mentions(sql, client.syntax(), "RETURNING")) {
            String query = returned(sql, prepared, client);
            return query == null ? List.of() : of(query, prepared, Verb.QUERY, client);
        }
        if (verb != Verb.QUERY) {
            return List.of();
        }
        Session session = client.session();
        Lexed text = Lexed.of(sql, client.syntax(), prepared);
        // With binary results nothing tells the client what it gets, so they never go by an old answer.
        if (client.charsets.results.charset() == ClientCharset.BINARY) {
            return describe(sql, client);
        }
        Engine engine = session.engine();
        SessionVariables settings = session.executor().variables();
        Key key = new Key(
                session.executor().hasPins() ? client.charsets.scope : null,
                engine.databaseName(),
                engine.generation(),
                settings.get(Charsets.CONNECTION),
                settings.get("character_set_connection"),
                text.shape());
        List<@Nullable StoredForm> forms = known.getIfPresent(key);
        if (forms == null) {
            // Tracing gives each query a comment of its own.
            String bare = text.hints().equals(HintSet.NONE) ? withoutComments(sql, client) : sql;
            if (bare.length() < sql.length()) {
                return of(bare, prepared, verb, client);
            }
            forms = describe(sql, client);
            if (isDecidedByShape(sql, client)) {
                known.put(key, forms);
            }
        }
        return forms;
    }

    /** The same for a prepared statement, whose parameters have types by now. */
    List<@Nullable StoredForm> of(String sql, Parameters parameters, Verb verb, Client client) throws SQLException {
        List<@Nullable StoredForm> forms = of(sql, true, verb, client);
        if (parameters.count() == 0 || forms.isEmpty() || !forms.contains(StoredForm.UNKNOWN)) {
            return forms;
        }
        List<String> alike = new ArrayList<>();
        for (int i = 0; i < parameters.count(); i++) {
            Object value = parameters.value(i);
            alike.add(value == null ? "NULL" : value instanceof byte[] ? "X''" : value instanceof Number ? "0" : "''");
        }
        List<@Nullable StoredForm> typed =
                of(Placeholders.fill(sql, alike, List.of(), client.syntax()), false, verb, client);
        return typed.isEmpty() ? forms : typed;
    }

    private static String withoutComments(String sql, Client client) throws SQLException {
        StringBuilder bare = new StringBuilder();
        int end = 0;
        for (Scanner token = new Scanner(sql, client.syntax()); !token.atEnd(); token.next()) {
            String gap = sql.substring(end, token.start());
            bare.append(gap.isBlank() ? gap : " ").append(sql, token.start(), token.end());
            end = token.end();
        }
        return sql.substring(end).isBlank() ? bare + sql.substring(end) : bare.toString();
    }

    /** The form of a text keeps the column's definitions. */
    private static int weight(List<@Nullable StoredForm> forms) {
        return 128 + forms.stream().mapToInt(form -> form == null ? 2 : 256).sum();
    }

    /** A query with the columns of a write's RETURNING, which a server does not describe. */
    private static @Nullable String returned(String sql, boolean prepared, Client client) throws SQLException {
        Lexed text = Lexed.of(sql, client.syntax(), prepared);
        if (!(Parser.parse(text) instanceof Dml dml) || dml.returning().isEmpty()) {
            return null;
        }
        String items = dml.returning().stream()
                .map(item -> item.span().textIn(text.sql()))
                .collect(Collectors.joining(", "));
        return dml.descendants().stream()
                .filter(From.Table.class::isInstance)
                .findFirst()
                .map(table -> "SELECT " + items + " FROM " + table.span().textIn(text.sql()))
                .orElse(null);
    }

    void forget() {
        known.invalidateAll();
    }

    /** That of one of a result's columns; null if it is no text. */
    @Nullable
    StoredForm of(List<@Nullable StoredForm> forms, ColumnCache.Defined[] columns, int at, Verb verb, Client client)
            throws SQLException {
        if (!columns[at].text()) {
            return null;
        }
        return forms.size() == columns.length ? forms.get(at) : undescribed(columns[at].column(), verb, client);
    }

    /** The columns of a statement that is being prepared. */
    List<ColumnCache.Defined> relabel(List<ColumnCache.Defined> given, String sql, Verb verb, Client client)
            throws SQLException {
        if (client.charsets.results.charset() != null || given.stream().noneMatch(ColumnCache.Defined::text)) {
            return given;
        }
        List<@Nullable StoredForm> forms = of(sql, true, verb, client);
        ColumnCache.Defined[] columns = given.toArray(ColumnCache.Defined[]::new);
        for (int i = 0; i < columns.length; i++) {
            StoredForm form = of(forms, columns, i, verb, client);
            columns[i] = form == null ? columns[i] : form.relabel(columns[i], client);
        }
        return List.of(columns);
    }

    /** For a column of a statement that no source describes, such as a CALL. */
    private @Nullable StoredForm undescribed(Column column, Verb verb, Client client) throws SQLException {
        Column.Names names = column.names();
        if (verb == Verb.SHOW || verb == Verb.DESCRIBE) {
            return StoredForm.ofSystem(column);
        }
        if (verb == Verb.QUERY
                || names.schema().isEmpty()
                || names.originalTable().isEmpty()) {
            return StoredForm.UNKNOWN;
        }
        String sql = "SELECT " + Dialect.MYSQL.quote(names.original()) + " FROM " + Dialect.MYSQL.quote(names.schema())
                + "." + Dialect.MYSQL.quote(names.originalTable());
        List<@Nullable StoredForm> forms = of(sql, false, Verb.QUERY, client);
        return forms.size() == 1 ? forms.get(0) : StoredForm.UNKNOWN;
    }

    private static boolean isDecidedByShape(String sql, Client client) throws SQLException {
        boolean names = false;
        for (Scanner token = new Scanner(sql, client.syntax()); !token.atEnd(); token.next()) {
            if ((names && token.isLiteral())
                    || (token.isVariable() && !token.text().startsWith("@@"))) {
                return false;
            }
            names = BEFORE_NAME.contains(token.word());
        }
        return true;
    }

    /** The kernel keeps it once it has asked, and describing a query could change it on the source. */
    private static void keepFoundRows(Session session) throws SQLException {
        try {
            session.executor().foundRows();
        } catch (KerfException e) {
            // There is none to lose. The statement is refused if it runs now.
            if (e.code() != ErrorCode.REFUSED) {
                throw e;
            }
        }
    }

    private static List<@Nullable StoredForm> describe(String sql, Client client) throws SQLException {
        Session session = client.session();
        if (Verb.mentions(sql, client.syntax(), "FOUND_ROWS", "(")) {
            keepFoundRows(session);
        }
        Prepared prepared = session.prepare(sql);
        List<Column> columns = StandIns.unconverted(
                () -> {
                    // These come first, since the client's rights are checked as they are made.
                    List<Unit> units = new ArrayList<>(session.standIns(prepared));
                    if (QueryColumns.mayAsk(sql)) {
                        units.addAll(0, session.plainStandIns(prepared));
                    }
                    return units;
                },
                client);
        boolean open = !columns.isEmpty()
                && prepared.parameterCount() > 0
                && (!(Parser.parse(Lexed.of(sql, client.syntax(), true)) instanceof Query query)
                        || QueryColumns.selectsParameter(query));
        List<@Nullable StoredForm> forms = new ArrayList<>();
        for (Column column : columns) {
            forms.add(open && column.names().schema().isEmpty() ? StoredForm.UNKNOWN : StoredForm.of(column, client));
        }
        return forms;
    }
}
