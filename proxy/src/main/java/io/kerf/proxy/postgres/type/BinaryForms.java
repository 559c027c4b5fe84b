package io.kerf.proxy.postgres.type;

import io.kerf.api.run.DateStyle;
import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.ServerError;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.NetUtil;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link BinaryForm} of a type.
 *
 * @param exactFloats whether the session's text of a float has all its digits
 * @param dates null for the ISO style
 */
public record BinaryForms(
        TypeCatalog catalog,
        Encoding encoding,
        boolean exactFloats,
        @Nullable DateStyle dates) {
    private static final Pattern COORDINATES = Pattern.compile("[^-+.\\w]+");
    private static final int INET_V4 = 2;
    private static final int INET_V6 = 3;

    public BinaryForm of(int oid) throws SQLException {
        Builtin builtin = Builtin.of(oid);
        if (builtin != null) {
            return of(builtin);
        }
        Builtin element = Builtin.elementOf(oid);
        if (element != null) {
            return Containers.array(element.oid(), element == Builtin.BOX ? ';' : ',', of(element));
        }
        TypeFacts type = catalog.facts(oid);
        if (ObjectNames.isOne(oid)) {
            return byName(catalog.oidsByName(oid), bySource(type));
        }
        List<BinaryForm> parts = new ArrayList<>();
        for (int part : type.kind() == 'b' || type.kind() == 'p' || type.isText() ? List.<Integer>of() : type.parts()) {
            parts.add(of(part));
        }
        return switch (type.isText() ? TypeFacts.ENUM : type.kind()) {
            case TypeFacts.ENUM -> of(Builtin.TEXT);
            case TypeFacts.DOMAIN -> parts.get(0);
            case TypeFacts.ARRAY -> Containers.array(type.parts().get(0), type.delimiter(), parts.get(0));
            case TypeFacts.COMPOSITE -> Containers.composite(type.parts(), parts);
            case TypeFacts.RANGE -> Containers.range(parts.get(0));
            case TypeFacts.MULTIRANGE -> Containers.multirange(parts.get(0));
            default -> bySource(type);
        };
    }

    /** For a value that the source has given as the bytea of its binary form. */
    BinaryForm ofSent(int oid) {
        SentRecords records = new SentRecords(catalog, encoding);
        return (text, out) -> {
            ByteBuf sent = Unpooled.buffer(text.length());
            bytes(text, sent);
            records.copy(oid, sent, out);
        };
    }

    private static BinaryForm byName(Map<String, Integer> oids, BinaryForm otherwise) {
        return (text, out) -> {
            Integer oid = oids.get(text);
            if (oid == null) {
                otherwise.write(text, out);
            } else {
                out.writeInt(oid);
            }
        };
    }

    private BinaryForm bySource(TypeFacts type) {
        if (type.send().isEmpty()) {
            return (text, out) -> {
                throw new ServerError("42883", "no binary output function available for type " + type.name());
            };
        }
        return (text, out) -> {
            if (!encoding.isUtf8() && text.chars().anyMatch(c -> c > 0x7F)) {
                throw refusal(type.name(), "client_encoding is not UTF8");
            }
            out.writeBytes(catalog.send(type, text));
        };
    }

    private static ServerError refusal(String type, String reason) {
        return new ServerError("0A000", "Kerf cannot give " + type + " in binary format: " + reason)
                .with(ServerError.HINT, "Ask for the text format, or cast the value.");
    }

    private BinaryForm of(Builtin type) {
        return switch (type) {
            case BOOL -> (text, out) -> out.writeBoolean(text.startsWith("t"));
            case BYTEA -> BinaryForms::bytes;
            case CHAR -> (text, out) -> bytes(text.isEmpty() ? "\0" : text.equals("\\") ? "\\\\" : text, out);
            case INT2 -> (text, out) -> out.writeShort(Short.parseShort(text));
            case INT4 -> (text, out) -> out.writeInt(Integer.parseInt(text));
            case INT8 -> (text, out) -> out.writeLong(Long.parseLong(text));
            case OID, XID, CID -> (text, out) -> out.writeInt(Integer.parseUnsignedInt(text));
            case FLOAT4 -> floats((text, out) -> out.writeFloat(Float.parseFloat(text)));
            case FLOAT8 -> floats((text, out) -> out.writeDouble(Double.parseDouble(text)));
            case NUMERIC -> Numerics::write;
            case TEXT, VARCHAR, BPCHAR, NAME, JSON, XML, UNKNOWN, REFCURSOR, VOID ->
                (text, out) -> out.writeBytes(encoding.encode(text));
            case JSONB, JSONPATH -> (text, out) -> out.writeByte(1).writeBytes(encoding.encode(text));
            case UUID, MACADDR, MACADDR8 ->
                (text, out) -> out.writeBytes(
                        HexFormat.of().parseHex(text.replace("-", "").replace(":", "")));
            case DATE -> dates == null ? Times::date : Times.date(dates);
            case TIME, TIMETZ -> Times::time;
            case TIMESTAMP, TIMESTAMPTZ -> dates == null ? Times::timestamp : Times.timestamp(dates);
            case INTERVAL -> Times::interval;
            case INET, CIDR -> (text, out) -> address(text, type == Builtin.CIDR, out);
            case BIT, VARBIT -> BinaryForms::bits;
            case TID ->
                (text, out) -> out.writeInt(
                                Integer.parseUnsignedInt(numbers(text).get(0)))
                        .writeShort(Integer.parseInt(numbers(text).get(1)));
            case POINT, LSEG, BOX, LINE, CIRCLE, PATH, POLYGON -> floats((text, out) -> figure(type, text, out));
            case INT2VECTOR -> Containers.vector(Builtin.INT2.oid(), of(Builtin.INT2));
            case OIDVECTOR -> Containers.vector(Builtin.OID.oid(), of(Builtin.OID));
            case RECORD ->
                (text, out) -> {
                    throw refusal("an anonymous record", "the types of its fields are not known");
                };
        };
    }

    private BinaryForm floats(BinaryForm form) {
        return exactFloats
                ? form
                : (text, out) -> {
                    throw refusal("a floating-point number", "extra_float_digits is below 1");
                };
    }

    /** In either bytea_output. */
    private static void bytes(String text, ByteBuf out) {
        if (text.startsWith("\\x")) {
            out.writeBytes(HexFormat.of().parseHex(text, 2, text.length()));
            return;
        }
        int i = 0;
        while (i < text.length()) {
            char c = text.charAt(i);
            int length = c != '\\' ? 1 : text.charAt(i + 1) == '\\' ? 2 : 4;
            out.writeByte(length == 4 ? Integer.parseInt(text, i + 1, i + 4, 8) : c);
            i += length;
        }
    }

    private static void bits(String text, ByteBuf out) {
        out.writeInt(text.length());
        String padded = text + "0".repeat(-text.length() & 7);
        for (int i = 0; i < padded.length(); i += 8) {
            out.writeByte(Integer.parseInt(padded, i, i + 8, 2));
        }
    }

    private static void address(String text, boolean network, ByteBuf out) {
        int slash = text.indexOf('/');
        String host = slash < 0 ? text : text.substring(0, slash);
        int tail = host.lastIndexOf(':') + 1;
        if (tail > 0 && host.contains(".")) {
            // Netty would read ::1.2.3.4 as ::ffff:1.2.3.4.
            String four = HexFormat.of().formatHex(NetUtil.createByteArrayFromIpAddressString(host.substring(tail)));
            host = host.substring(0, tail) + four.substring(0, 4) + ":" + four.substring(4);
        }
        byte[] bytes = NetUtil.createByteArrayFromIpAddressString(host);
        out.writeByte(bytes.length == 4 ? INET_V4 : INET_V6)
                .writeByte(slash < 0 ? 8 * bytes.length : Integer.parseInt(text.substring(slash + 1)))
                .writeBoolean(network)
                .writeByte(bytes.length)
                .writeBytes(bytes);
    }

    private static List<String> numbers(String text) {
        return COORDINATES.splitAsStream(text).filter(part -> !part.isEmpty()).toList();
    }

    private static void figure(Builtin type, String text, ByteBuf out) {
        List<String> numbers = numbers(text);
        if (type == Builtin.PATH) {
            out.writeBoolean(text.startsWith("("));
        }
        if (type == Builtin.PATH || type == Builtin.POLYGON) {
            out.writeInt(numbers.size() / 2);
        }
        numbers.forEach(number -> out.writeDouble(Double.parseDouble(number)));
    }
}
