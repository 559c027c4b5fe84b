package io.kerf.proxy.postgres.type;

import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.ServerError;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.sql.SQLException;

/** Makes a source's own binary form of a record right for the client: the OIDs of its fields, and the encoding of their text. */
final class SentRecords {
    private final TypeCatalog catalog;
    private final Encoding encoding;

    SentRecords(TypeCatalog catalog, Encoding encoding) {
        this.catalog = catalog;
        this.encoding = encoding;
    }

    void copy(int type, ByteBuf in, ByteBuf out) throws SQLException {
        int base = catalog.base(type);
        TypeFacts facts = Builtin.of(base) != null || Builtin.elementOf(base) != null ? null : catalog.facts(base);
        char kind = facts == null ? ' ' : facts.kind();
        if (facts != null
                && facts.send().startsWith("pg_catalog.reg")
                && !Builtin.isFixed(in.getInt(in.readerIndex()))
                && !catalog.isDirect()) {
            throw new ServerError(
                            "0A000", "Kerf cannot give this record in binary format: a field has a source's own OID")
                    .with(ServerError.HINT, "Select the field as a column.");
        }
        if (base == Builtin.RECORD.oid() || kind == TypeFacts.COMPOSITE) {
            out.writeBytes(in, 4);
            while (in.isReadable()) {
                counted(oid(in, out), in, out);
            }
        } else if (Builtin.elementOf(base) != null || kind == TypeFacts.ARRAY) {
            int dimensions = in.getInt(in.readerIndex());
            out.writeBytes(in, 8);
            int element = oid(in, out);
            out.writeBytes(in, 8 * dimensions);
            while (in.isReadable()) {
                counted(element, in, out);
            }
        } else if (Argument.TEXTS.contains(Builtin.of(base))
                || base == Builtin.JSONB.oid()
                || base == Builtin.XML.oid()
                || kind == TypeFacts.ENUM) {
            out.writeBytes(encoding.fromUtf8(ByteBufUtil.getBytes(in)));
        } else {
            out.writeBytes(in);
        }
    }

    private int oid(ByteBuf in, ByteBuf out) throws SQLException {
        int oid = in.readInt();
        if (!Builtin.isFixed(oid)) {
            oid = catalog.typeOfAny(oid);
        }
        out.writeInt(oid);
        return oid;
    }

    private void counted(int type, ByteBuf in, ByteBuf out) throws SQLException {
        int length = in.readInt();
        int lengthAt = out.writerIndex();
        out.writeInt(length);
        if (length >= 0) {
            copy(type, in.readSlice(length), out);
            out.setInt(lengthAt, out.writerIndex() - lengthAt - 4);
        }
    }
}
