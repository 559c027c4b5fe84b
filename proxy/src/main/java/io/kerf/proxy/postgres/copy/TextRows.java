package io.kerf.proxy.postgres.copy;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads COPY's text and CSV formats. All lines must end as the first does. */
final class TextRows extends RowReader {
    private static final int DECODED = 4096;

    private enum Ending {
        LF,
        CR,
        CRLF
    }

    private byte[] text = new byte[256];
    private byte[] field = new byte[256];
    private int length;
    private @Nullable Ending ending;
    private boolean afterReturn;
    private boolean escaped;
    private boolean quoted;
    private boolean awaitsHeader;
    private boolean ended;
    private final @Nullable CharsetDecoder decoder;

    /** The start of a character that the next message completes. */
    private ByteBuffer undecoded = ByteBuffer.allocate(0);

    TextRows(CopyFormat format, int maxRowBytes, Sink sink) {
        super(format, maxRowBytes, sink);
        awaitsHeader = format.header;
        decoder = format.fileEncoding().isUtf8()
                ? null
                : format.fileEncoding().charset().newDecoder();
    }

    @Override
    public void read(byte[] data) throws SQLException {
        if (decoder == null) {
            cut(data);
            return;
        }
        undecoded = ByteBuffer.allocate(undecoded.remaining() + data.length)
                .put(undecoded)
                .put(data)
                .flip();
        CharBuffer characters = CharBuffer.allocate(DECODED);
        CoderResult result;
        do {
            result = decoder.decode(undecoded, characters.clear(), false);
            cut(characters.flip().toString().getBytes(StandardCharsets.UTF_8));
        } while (result.isOverflow());
        if (result.isError() && !ended) {
            throw format.fileEncoding().invalid();
        }
    }

    @Override
    byte[] start() {
        return Arrays.copyOf(text, Math.min(length, SHOWN_BYTES + 1));
    }

    private void cut(byte[] data) throws SQLException {
        for (int i = 0; i < data.length && !ended; i++) {
            byte b = data[i];
            if (afterReturn) {
                afterReturn = false;
                endLine(b == '\n' ? Ending.CRLF : Ending.CR);
                if (b == '\n' || ended) {
                    continue;
                }
            }
            if ((b != '\n' && b != '\r') || escaped || quoted) {
                append(b);
            } else if (b == '\r') {
                afterReturn = true;
            } else {
                endLine(Ending.LF);
            }
        }
    }

    private void append(byte b) throws SQLException {
        checkSize(length + 1L);
        if (length == text.length) {
            text = Arrays.copyOf(text, 2 * length);
        }
        text[length++] = b;
        if (!format.csv) {
            escaped = !escaped && b == '\\';
            return;
        }
        if (b == format.quote && !escaped) {
            quoted = !quoted;
        }
        escaped = quoted && !escaped && b == format.escape && format.escape != format.quote;
        // A server counts only what it knows to end a line.
        if (b == (ending == Ending.LF ? '\n' : '\r')) {
            line++;
        }
    }

    @Override
    public void finish() throws SQLException {
        if (undecoded.hasRemaining() && !ended) {
            throw format.fileEncoding().invalid();
        }
        if (quoted) {
            throw bad("unterminated CSV quoted field");
        }
        if (!ended && (afterReturn || length > 0)) {
            takeLine();
        }
    }

    private void endLine(Ending found) throws SQLException {
        if (ending != null && ending != found) {
            throw bad((format.csv ? "unquoted " : "literal ")
                    + (found == Ending.LF || ending == Ending.CR ? "newline" : "carriage return") + " found in data");
        }
        ending = found;
        takeLine();
    }

    private void takeLine() throws SQLException {
        if (length == 2 && text[0] == '\\' && text[1] == '.') {
            ended = true;
        } else if (!awaitsHeader) {
            sink.row(fields());
        } else if (format.matchesHeader) {
            checkHeader(fields());
        }
        awaitsHeader = false;
        length = 0;
        line++;
    }

    private void checkHeader(byte[] @Nullable [] names) throws SQLException {
        for (int i = 0; i < names.length; i++) {
            byte[] name = names[i];
            String found = name == null ? "" : format.encoding().decode(name);
            if (!found.equals(format.columns.get(i))) {
                throw bad("column name mismatch in header line field %d: got \"%s\", expected \"%s\""
                        .formatted(i + 1, found, format.columns.get(i)));
            }
        }
    }

    private byte[] @Nullable [] fields() throws SQLException {
        field = field.length < length ? new byte[text.length] : field;
        byte[] @Nullable [] fields = new byte[format.columns.size()][];
        int at = 0;
        for (int i = 0; i < fields.length; i++) {
            if (at > length) {
                throw bad("missing data for column \"" + format.columns.get(i) + "\"");
            }
            at = 1 + (format.csv ? readCsv(at, fields, i) : readText(at, fields, i));
        }
        if (at <= length) {
            throw bad("extra data after last expected column");
        }
        return fields;
    }

    private boolean isNull(byte[] bytes, int start, int end) {
        return Arrays.equals(bytes, start, end, format.nullText, 0, format.nullText.length);
    }

    /** Returns where the field ends. */
    private int readCsv(int start, byte[] @Nullable [] fields, int column) {
        int size = 0;
        int at = start;
        boolean within = false;
        while (at < length && (within || text[at] != format.delimiter)) {
            byte b = text[at++];
            if (within
                    && b == format.escape
                    && at < length
                    && (text[at] == format.escape || text[at] == format.quote)) {
                field[size++] = text[at++];
            } else if (b == format.quote) {
                within = !within;
            } else {
                field[size++] = b;
            }
        }
        boolean missing = isNull(text, start, at)
                ? !format.forceNotNull.get(column)
                : format.forceNull.get(column) && isNull(field, 0, size);
        fields[column] = missing ? null : Arrays.copyOf(field, size);
        return at;
    }

    private int readText(int start, byte[] @Nullable [] fields, int column) throws SQLException {
        int size = 0;
        int at = start;
        while (at < length && text[at] != format.delimiter) {
            int b = text[at++];
            if (b == '\\') {
                if (at == length) {
                    break;
                }
                boolean hex = text[at] == 'x' && digitAt(at + 1, 16) >= 0;
                int radix = hex ? 16 : 8;
                int end = at + 3;
                at += hex ? 1 : 0;
                if (digitAt(at, radix) < 0) {
                    b = unescaped(text[at++]);
                } else {
                    for (b = 0; at < end && digitAt(at, radix) >= 0; at++) {
                        b = b * radix + digitAt(at, radix);
                    }
                }
            }
            field[size++] = (byte) b;
        }
        fields[column] = isNull(text, start, at) ? null : Arrays.copyOf(field, size);
        return at;
    }

    private int digitAt(int at, int radix) {
        return at < length ? Character.digit(text[at], radix) : -1;
    }

    private static int unescaped(byte letter) throws SQLException {
        if (letter == '.') {
            throw bad("end-of-copy marker is not alone on its line");
        }
        int control = RowWriter.LETTERS.indexOf(letter);
        return control < 0 ? letter : '\b' + control;
    }
}
