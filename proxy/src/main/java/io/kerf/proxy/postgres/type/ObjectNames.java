package io.kerf.proxy.postgres.type;

import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Mentions;
import io.kerf.engine.logical.NamingType;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives regclass and regtype back to the columns and parameters that the kernel has made text: see {@link NamingType}. */
public final class ObjectNames {
    static final int REGCLASS = 2205;
    static final int REGTYPE = 2206;
    static final int REGCLASS_ARRAY = 2210;
    static final int REGTYPE_ARRAY = 2211;

    private static final Pattern MENTION = Pattern.compile(
            "(?i)regclass|regtype|pg_typeof|pg_\\w+_size|_privilege\\b|pg_partition_root|_identity_index");
    private static final Pattern SIZE = Pattern.compile("PG_(RELATION|TABLE|INDEXES|TOTAL_RELATION)_SIZE");

    private ObjectNames() {}

    /** Whether a text is worth parsing for this. Most are spared the pattern. */
    public static boolean mayBeIn(String sql) {
        return (Mentions.has(sql, "reg") || Mentions.has(sql, "pg_") || Mentions.has(sql, "has_"))
                && MENTION.matcher(sql).find();
    }

    public static boolean isOne(int type) {
        return type == REGCLASS || type == REGTYPE;
    }

    /** Whether the kernel looks up the names in a parameter of this type. */
    public static boolean isLookedUp(int type) {
        return isOne(type) || type == REGCLASS_ARRAY;
    }

    /** The text of a binary array of regclass, which has their OIDs. */
    static String oidsIn(byte[] array) throws ServerError {
        ByteBuffer in = ByteBuffer.wrap(array);
        StringJoiner oids = new StringJoiner(",", "{", "}");
        try {
            int dimensions = in.getInt();
            if (dimensions > 1) {
                throw new ServerError("0A000", "Kerf takes a binary array of regclass only with one dimension");
            }
            in.position(dimensions == 1 ? 20 : 12);
            while (in.hasRemaining()) {
                int length = in.getInt();
                if (length != -1 && length != Integer.BYTES) {
                    throw new IllegalArgumentException();
                }
                oids.add(length < 0 ? "NULL" : Integer.toUnsignedString(in.getInt()));
            }
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            throw new ServerError("22P03", "incorrect binary data format in an array of regclass");
        }
        return oids.toString();
    }

    public static List<Column> columns(Statement statement, List<Column> given) {
        List<Expr> items = statement instanceof Query query
                ? NamingType.items(query)
                : statement instanceof Dml write
                        ? write.returning().stream().map(Select.Item::expr).toList()
                        : List.of();
        List<Column> columns = new ArrayList<>(given);
        // Between two stars it is not known which column an item is.
        int shared = Math.min(items.size(), columns.size());
        int front = 0;
        for (; front < shared && !items.get(front).expands(); front++) {
            columns.set(front, retyped(columns.get(front), items.get(front)));
        }
        for (int back = 1;
                back < shared - front && !items.get(items.size() - back).expands();
                back++) {
            int at = columns.size() - back;
            columns.set(at, retyped(columns.get(at), items.get(items.size() - back)));
        }
        return columns;
    }

    private static Column retyped(Column column, Expr item) {
        boolean array = Builtin.elementOf(column.type()) == Builtin.TEXT;
        NamingType type =
                array ? NamingType.ofElements(item) : column.type() == Builtin.TEXT.oid() ? NamingType.of(item) : null;
        if (type == null) {
            return column;
        }
        int oid = type == NamingType.REGCLASS ? (array ? REGCLASS_ARRAY : REGCLASS) : array ? REGTYPE_ARRAY : REGTYPE;
        return new Column(column.name(), 0, 0, oid, array ? -1 : Integer.BYTES, -1);
    }

    /** The first use of a parameter decides its type. {@code numbers} has the n of each question mark. */
    public static int[] parameters(Statement statement, List<Integer> numbers, int[] declared, int[] given) {
        Map<Integer, Integer> first = new HashMap<>();
        for (int slot = 0; slot < numbers.size(); slot++) {
            first.putIfAbsent(numbers.get(slot), slot);
        }
        int[] types = given.clone();
        for (Node node : statement.descendants()) {
            Typed argument = argumentOf(node);
            if (argument != null && argument.value() instanceof Expr.Parameter parameter) {
                int n = numbers.get(parameter.index());
                if (declared[n - 1] == 0
                        && (types[n - 1] == Builtin.TEXT.oid() || Builtin.elementOf(types[n - 1]) == Builtin.TEXT)
                        && first.getOrDefault(n, -1) == parameter.index()) {
                    types[n - 1] = argument.type();
                }
            }
        }
        return types;
    }

    private record Typed(Expr value, int type) {}

    private static @Nullable Typed argumentOf(Node node) {
        if (node instanceof Expr.Cast cast && NamingType.of(cast) != null) {
            return new Typed(cast.value(), NamingType.of(cast) == NamingType.REGCLASS ? REGCLASS : REGTYPE);
        }
        if (node instanceof Expr.Cast cast && NamingType.ofElements(cast) != null) {
            return new Typed(cast.value(), REGCLASS_ARRAY);
        }
        if (node instanceof Expr.Call call && !call.arguments().isEmpty()) {
            String function = call.function();
            if (SIZE.matcher(function).matches()) {
                return new Typed(call.arguments().get(0), REGCLASS);
            }
            if (function.matches("HAS_\\w+_PRIVILEGE")
                    && call.arguments().size() == (function.equals("HAS_COLUMN_PRIVILEGE") ? 4 : 3)) {
                return new Typed(call.arguments().get(0), Builtin.NAME.oid());
            }
        }
        return null;
    }
}
