package io.kerf.proxy.postgres.type;

import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.ServerError;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A client's value on its way to a source. The source gets the client's own bytes, and reads them; Kerf reads them only to
 * route by, and takes what it cannot read for unknown.
 *
 * @param key what to route by
 */
public record Argument(@Nullable Object key, Parameters.Setter setter) {
    /** Binary forms that may hold text, which the source would take for UTF-8. */
    private static final Set<Integer> HOLD_TEXT =
            Set.of(199, 1003, 1009, 1014, 1015, 2249, 3614, 3615, 3802, 3807, 4072);

    static final Set<Builtin> TEXTS =
            EnumSet.of(Builtin.TEXT, Builtin.VARCHAR, Builtin.BPCHAR, Builtin.NAME, Builtin.JSON, Builtin.UNKNOWN);

    /** A type that is 0, or whose OID differs between the sources, is left for the source to infer. */
    public static Argument ofText(@Nullable String text, int type) {
        int sent = portable(type);
        if (text == null) {
            return new Argument(null, (to, at, key) -> Pgjdbc.parameters(to).setNull(at, sent));
        }
        return new Argument(Keys.ofText(text, Builtin.of(type)), (to, at, key) -> Pgjdbc.parameters(to)
                .setStringParameter(at, text, sent));
    }

    public static Argument ofBinary(
            byte @Nullable [] bytes, int type, Encoding encoding, TypeCatalog catalog, Supplier<ZoneId> zone)
            throws SQLException {
        int base = catalog.base(type);
        if (bytes == null) {
            return ofText(null, base);
        }
        if (ObjectNames.isOne(base) && bytes.length == Integer.BYTES) {
            return ofText(Integer.toUnsignedString(ByteBuffer.wrap(bytes).getInt()), base);
        }
        if (base == ObjectNames.REGCLASS_ARRAY) {
            return ofText(ObjectNames.oidsIn(bytes), base);
        }
        Builtin builtin = Builtin.of(base);
        if (TEXTS.contains(builtin)
                || (!Builtin.isFixed(base) && catalog.facts(base).isText())) {
            return ofText(encoding.decode(bytes), base);
        }
        if (!encoding.isUtf8()
                && (!Builtin.isFixed(base) || HOLD_TEXT.contains(base))
                && IntStream.range(0, bytes.length).anyMatch(i -> bytes[i] < 0)) {
            throw new ServerError("0A000", "Kerf takes this type's binary form only with client_encoding UTF8");
        }
        int sent = portable(base);
        return new Argument(Keys.ofBinary(ByteBuffer.wrap(bytes), builtin, zone), (to, at, key) -> Pgjdbc.parameters(to)
                .setBinaryParameter(at, bytes, sent));
    }

    /** A source would look for the name of a regclass or regtype among its actual tables. */
    public static int portable(int type) {
        return Builtin.isFixed(type) && type != Builtin.UNKNOWN.oid() && !ObjectNames.isLookedUp(type) ? type : 0;
    }

    public void setIn(Parameters parameters, int index) throws SQLException {
        parameters.set(index, key, setter);
    }
}
