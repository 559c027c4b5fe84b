package io.kerf.proxy.postgres.client;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.sql.RelativeLiteral;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Script;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.type.ObjectNames;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a Parse message has made. */
public final class Parsed {
    private static final Set<String> WRITES = Set.of("INSERT 0 ", "UPDATE ", "DELETE ");

    /** Spares a plain write a parse. */
    private static final Pattern HAS_COLUMNS = Pattern.compile("(?i)select|returning");

    /** As the client has sent it. */
    public final String sql;

    public final Request request;

    /** The client's text that has the PREPARE; null if a message has made it. */
    public @Nullable String preparation;

    /** The time by which a named statement reads a literal such as 'now'; null if it has none. */
    public @Nullable String parsedAt;

    /** How often it has been bound. */
    public long runs;

    /** Null for a statement that can have no parameters. */
    public final @Nullable Placeholders placeholders;

    /** 0 where the client has left it open. */
    public final int[] declared;

    public final boolean named;

    /** As declared, until the statement has been described. */
    public int[] types;

    /** The columns that the client has been told of, and may rely on from then on. */
    public @Nullable List<Column> promised;

    /** The schema's generation when the promise was last known to hold. */
    public long generation;

    /** What the kernel has given, and what the client is told in its place. */
    public record Columns(List<Column> given, List<Column> shown) {}

    /** Those of its last run, so that the next one need not read the text. */
    public @Nullable Columns columns;

    /** What a text is, whoever sends it. */
    record Text(
            Syntax syntax,
            Request request,
            @Nullable Placeholders placeholders,
            boolean plainWrite,
            boolean nests,
            boolean relative) {}

    /** Whether it is a write with parameters that gives no rows, so that several of its runs can go as one batch. */
    public final boolean batchable;

    /** Whether it has parentheses, without which there is no anonymous record. */
    public final boolean nests;

    /** Whether it may have a literal such as 'today', which a source that kept it prepared would never read again. */
    public final boolean relative;

    public Parsed(Client client, String sql, int[] given, boolean named) throws SQLException {
        Syntax syntax = client.syntax();
        Text text = client.shared().texts.get(sql);
        if (text == null || !text.syntax().equals(syntax)) {
            text = read(sql, syntax);
            client.shared().texts.offer(sql, text);
        }
        client.blocks.checkUsable(text.request());
        Map<Integer, String> casts = new HashMap<>();
        for (int i = 0; i < given.length; i++) {
            if (!Builtin.isFixed(given[i]) || ObjectNames.isLookedUp(given[i])) {
                casts.put(i, client.types.name(given[i]));
            }
        }
        this.sql = sql;
        this.request = text.request();
        this.named = named;
        this.batchable = text.plainWrite();
        this.nests = text.nests();
        this.relative = text.relative();
        placeholders = casts.isEmpty() ? text.placeholders() : cast(text, casts);

        declared = Arrays.copyOf(given, Math.max(given.length, placeholders == null ? 0 : placeholders.count()));
        for (int i = 0; i < declared.length; i++) {
            if (declared[i] == 0 || declared[i] == Builtin.UNKNOWN.oid()) {
                if (placeholders == null || !placeholders.uses(i)) {
                    throw undetermined(i);
                }
                declared[i] = placeholders.isLimit(i) ? Builtin.INT8.oid() : 0;
            }
        }
        types = declared;
    }

    /** Roughly, in bytes. */
    public long size() {
        return 2L * sql.length() + (preparation == null ? 0 : preparation.length()) + 8L * declared.length;
    }

    public static ServerError undetermined(int index) {
        return new ServerError("42P18", "could not determine data type of parameter $" + (index + 1));
    }

    private static Text read(String sql, Syntax syntax) throws SQLException {
        Script script = new Script(sql, syntax);
        Request request = script.hasNext() ? script.next() : Request.EMPTY;
        if (script.hasNext()) {
            throw new ServerError("42601", "cannot insert multiple commands into a prepared statement");
        }
        Request query = query(request, syntax);
        Placeholders marks = query == null ? null : new Placeholders(query.sql(), syntax, Map.of());
        if (marks != null && request.kind() == Request.Kind.OTHER && marks.count() == 0) {
            marks = null;
        }
        boolean relative = marks != null && !RelativeLiteral.in(sql, syntax).isEmpty();
        boolean plainWrite = marks != null
                && !relative
                && marks.count() > 0
                && marks.numbers().size() == marks.count()
                && WRITES.contains(request.tag())
                && !request.isWriteWithRows(syntax)
                && CursorSyntax.current(request.sql(), syntax) == null;
        return new Text(syntax, request, marks, plainWrite, sql.indexOf('(') >= 0, relative);
    }

    private static @Nullable Placeholders cast(Text text, Map<Integer, String> casts) throws SQLException {
        Placeholders plain = text.placeholders();
        Request query = query(text.request(), text.syntax());
        if (plain == null || query == null) {
            return null;
        }
        Set<Integer> columns = new HashSet<>();
        if (HAS_COLUMNS.matcher(plain.sql()).find()) {
            for (Node node :
                    Parser.parse(Lexed.of(plain.sql(), text.syntax(), true)).descendants()) {
                if (node instanceof Select.Item item
                        && item.expr() instanceof Expr.Parameter parameter
                        && item.span().textIn(plain.sql()).equals("?")) {
                    columns.add(parameter.index());
                }
            }
        }
        return new Placeholders(query.sql(), text.syntax(), casts, columns);
    }

    private static @Nullable Request query(Request request, Syntax syntax) throws SQLException {
        return switch (request.kind()) {
            case PLANNED, PREVIEW -> request;
            case DECLARE -> CursorSyntax.declaration(request, syntax).query();
            case OTHER -> request.fillsTable(syntax) ? request : null;
            default -> null;
        };
    }

    /** Holds the statement to the types of its first columns, since the client decodes by those. */
    public void promise(Client client, @Nullable List<Column> columns) throws ServerError {
        if (request.kind() != Request.Kind.PLANNED) {
            return;
        }
        if (promised != null && !alike(promised, columns)) {
            client.shared().descriptions.invalidateAll();
            // Drivers prepare anew when they see this routine.
            throw new ServerError("0A000", "cached plan must not change result type")
                    .with(ServerError.ROUTINE, "RevalidateCachedQuery");
        }
        promised = columns;
        generation = client.session.engine().generation();
    }

    private static boolean alike(List<Column> one, @Nullable List<Column> other) {
        if (other == null || one.size() != other.size()) {
            return false;
        }
        for (int i = 0; i < one.size(); i++) {
            if (one.get(i).type() != other.get(i).type()
                    || !one.get(i).name().equals(other.get(i).name())) {
                return false;
            }
        }
        return true;
    }
}
