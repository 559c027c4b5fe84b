package io.kerf.proxy.postgres.copy;

import io.kerf.proxy.postgres.wire.Replies;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Sends rows in one of COPY's formats, each as a message. */
final class RowWriter {
    /** What stands for the control characters from backspace to carriage return. */
    static final String LETTERS = "btnvfr";

    private static final byte[] END_MARKER = {'\\', '.'};

    private final CopyFormat format;
    private final Replies replies;
    private boolean started;

    RowWriter(CopyFormat format, Replies replies) {
        this.format = format;
        this.replies = replies;
    }

    void start() throws SQLException {
        replies.startCopy(false, format.isBinary(), format.columns.size());
        if (format.header) {
            byte[] @Nullable [] names = new byte[format.columns.size()][];
            for (int i = 0; i < names.length; i++) {
                names[i] = format.encoding().encode(format.columns.get(i));
            }
            send(names, new BitSet());
        }
    }

    void row(byte[] @Nullable [] cells) throws SQLException {
        if (format.isBinary()) {
            replies.copyData(out -> Replies.cells(afterSignature(out), cells));
        } else {
            send(cells, format.forceQuote);
        }
    }

    private void send(byte[] @Nullable [] cells, BitSet forced) throws SQLException {
        if (format.fileEncoding().isUtf8()) {
            replies.copyData(out -> line(cells, forced, out));
            return;
        }
        ByteBuf text = Unpooled.buffer();
        line(cells, forced, text);
        byte[] converted = format.fileEncoding().encode(text.toString(StandardCharsets.UTF_8));
        replies.copyData(out -> out.writeBytes(converted));
    }

    void finish() {
        if (format.isBinary()) {
            replies.copyData(out -> afterSignature(out).writeShort(-1));
        }
        replies.send(Replies.Signal.COPY_DONE);
    }

    /** Clients that read row by row expect it in the first row's message. */
    private ByteBuf afterSignature(ByteBuf out) {
        if (!started) {
            out.writeBytes(CopyFormat.SIGNATURE).writeLong(0);
            started = true;
        }
        return out;
    }

    private void line(byte[] @Nullable [] cells, BitSet forced, ByteBuf out) {
        for (int i = 0; i < cells.length; i++) {
            if (i > 0) {
                out.writeByte(format.delimiter);
            }
            byte[] cell = cells[i];
            if (cell == null) {
                out.writeBytes(format.nullText);
            } else if (!format.csv) {
                escaped(cell, out);
            } else if (forced.get(i) || needsQuotes(cell)) {
                quoted(cell, out);
            } else {
                out.writeBytes(cell);
            }
        }
        out.writeByte('\n');
    }

    private void escaped(byte[] cell, ByteBuf out) {
        int copied = 0;
        for (int i = 0; i < cell.length; i++) {
            byte b = cell[i];
            boolean control = b >= '\b' && b <= '\r';
            if (control || b == '\\' || b == format.delimiter) {
                out.writeBytes(cell, copied, i - copied)
                        .writeByte('\\')
                        .writeByte(control ? LETTERS.charAt(b - '\b') : b);
                copied = i + 1;
            }
        }
        out.writeBytes(cell, copied, cell.length - copied);
    }

    private boolean needsQuotes(byte[] cell) {
        for (byte b : cell) {
            if (b == format.delimiter || b == format.quote || b == '\n' || b == '\r') {
                return true;
            }
        }
        return Arrays.equals(cell, format.nullText) || (format.columns.size() == 1 && Arrays.equals(cell, END_MARKER));
    }

    private void quoted(byte[] cell, ByteBuf out) {
        out.writeByte(format.quote);
        for (byte b : cell) {
            if (b == format.quote || b == format.escape) {
                out.writeByte(format.escape);
            }
            out.writeByte(b);
        }
        out.writeByte(format.quote);
    }
}
