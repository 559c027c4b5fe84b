package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.FieldType;
import io.kerf.proxy.mysql.text.ClientCharset;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** How a server has a column's text before it converts that for a client. Any thread. */
final class StoredForm {
    private static final int UTF8MB3_GENERAL_CI = 33;
    private static final int UTF8MB3_BIN = 83;
    private static final int BINARY_FLAG = 0x80;
    private static final long UNLIMITED = 0xFFFFFFFFL;

    /** A text whose character set no source can tell. Only ASCII is sure to be the same in it. */
    static final StoredForm UNKNOWN = new StoredForm(0, null);

    private record Relabelled(ColumnCache.Defined given, ColumnCache.Defined stored) {}

    private final int collation;
    private final @Nullable ClientCharset charset;
    private volatile @Nullable Relabelled last;

    private StoredForm(int collation, @Nullable ClientCharset charset) {
        this.collation = collation;
        this.charset = charset;
    }

    /** From a definition that a source has not converted. Null unless that is of text. */
    static @Nullable StoredForm of(Column unconverted, Client client) throws SQLException {
        if (!unconverted.isText()) {
            return null;
        }
        String name = client.defaults().charsetOf(unconverted.collation());
        if (name == null) {
            return UNKNOWN;
        }
        ClientCharset wide = ClientCharset.wide(name);
        return new StoredForm(
                unconverted.collation(),
                wide != null
                        ? wide
                        : client.protocol.charset(name, client.session().engine()));
    }

    /** That of the server's own texts, such as those of SHOW. */
    static StoredForm ofSystem(Column column) {
        return new StoredForm(
                (column.flags() & BINARY_FLAG) != 0 ? UTF8MB3_BIN : UTF8MB3_GENERAL_CI, ClientCharset.UTF8MB3);
    }

    /** For a client without a character set for results. A text that cannot be converted stays utf8mb4, and says so. */
    ColumnCache.Defined relabel(ColumnCache.Defined given, Client client) {
        Column column = given.column();
        if (charset == null || !column.isText()) {
            return given;
        }
        Relabelled known = last;
        if (known == null || !known.given().equals(given)) {
            // A table's TEXT has room for a part of one more character.
            int odd = column.names().originalTable().isEmpty() ? 0 : charset.minBytes() - 1;
            long length = FieldType.isBlob(column.type())
                    ? Math.min(UNLIMITED, column.length() * charset.minBytes() + odd)
                    : column.length() / 4 * charset.maxBytes();
            known = new Relabelled(given, ColumnCache.encode(column.in(collation, length), client));
            last = known;
        }
        return known.stored();
    }

    /** Whether the bytes that a source sends are the stored ones, or are called what they are. */
    boolean passes(boolean labelled) {
        return charset == null ? labelled : charset.isUtf8();
    }

    /** Whether a text of ASCII needs no conversion. */
    boolean keepsAscii() {
        return charset == null || charset.minBytes() == 1;
    }

    byte[] encode(String text, Column column, Client client) throws KerfException {
        String subject = "the stored bytes of column " + column.names().label();
        if (charset == null) {
            throw KerfException.refused(
                    subject, "the proxy cannot tell or convert their character set. Use SET NAMES utf8mb4");
        }
        byte[] bytes = charset.encodeAll(text);
        if (bytes == null) {
            client.protocol.stored.forget();
            throw KerfException.refused(subject, "they are no longer " + charset.sqlName() + ". Try again");
        }
        return bytes;
    }
}
