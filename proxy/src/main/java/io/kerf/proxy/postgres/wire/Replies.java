package io.kerf.proxy.postgres.wire;

import io.kerf.proxy.net.Wire;
import io.kerf.proxy.postgres.order.Place;
import io.kerf.proxy.postgres.order.Stage;
import io.netty.buffer.ByteBuf;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Writes the server's messages. */
public final class Replies {
    /** The messages that have no body. */
    public enum Signal {
        PARSED('1'),
        BOUND('2'),
        CLOSED('3'),
        NO_DATA('n'),
        SUSPENDED('s'),
        EMPTY_QUERY('I'),
        COPY_DONE('c');

        private final char type;

        Signal(char type) {
            this.type = type;
        }
    }

    private final Wire wire;
    private Encoding encoding = Encoding.UTF8;
    private int lengthAt;
    private UnaryOperator<ServerError> naming = UnaryOperator.identity();

    /** Whether a Parse and a Bind have yet to be answered, since only the statement's run tells if they succeed. */
    private boolean owesParsed;

    private boolean owesBound;

    public Replies(Wire wire) {
        this.wire = wire;
    }

    public Encoding encoding() {
        return encoding;
    }

    public void encoding(Encoding changed) {
        encoding = changed;
    }

    /** The sources' notices pass through this. */
    public void naming(UnaryOperator<ServerError> logical) {
        naming = logical;
    }

    /** Sends a ParseComplete or a BindComplete with the next message, unless it is withdrawn. */
    public void owe(Signal signal) {
        if (owesBound || (owesParsed && signal == Signal.PARSED)) {
            settle();
        }
        owesParsed |= signal == Signal.PARSED;
        owesBound = signal == Signal.BOUND;
    }

    /** Drops what is owed for the stage that has failed, and after it. Returns whether that includes a Parse. */
    public boolean withdraw(Stage failed) {
        boolean unparsed = owesParsed && failed == Stage.PARSE;
        owesParsed &= !unparsed;
        owesBound &= failed == Stage.EXECUTE;
        return unparsed;
    }

    /** Sends what is owed. */
    public void settle() {
        settleBefore(Stage.EXECUTE);
    }

    private void settleBefore(Stage stage) {
        if (owesParsed && stage != Stage.PARSE) {
            owesParsed = false;
            end(open(Signal.PARSED.type));
        }
        if (owesBound && stage == Stage.EXECUTE) {
            owesBound = false;
            end(open(Signal.BOUND.type));
        }
    }

    private ByteBuf begin(char type) {
        settle();
        return open(type);
    }

    private ByteBuf open(char type) {
        ByteBuf out = wire.out().writeByte(type);
        lengthAt = out.writerIndex();
        return out.writeInt(0);
    }

    private void end(ByteBuf out) {
        out.setInt(lengthAt, out.writerIndex() - lengthAt);
    }

    private ByteBuf string(ByteBuf out, String text) {
        // A zero would end the string early, and what follows would be read as fields.
        out.writeCharSequence(text.replace('\0', ' '), encoding.charset());
        return out.writeByte(0);
    }

    public void send(Signal signal) {
        end(begin(signal.type));
    }

    public void authentication(int step, byte[] data) {
        end(begin('R').writeInt(step).writeBytes(data));
    }

    /** Says that the server speaks version 3.0, and none of these options. */
    public void negotiate(List<String> unknownOptions) {
        ByteBuf out = begin('v').writeInt(3 << 16).writeInt(unknownOptions.size());
        unknownOptions.forEach(option -> string(out, option));
        end(out);
    }

    public void cancelKey(int id, int secret) {
        end(begin('K').writeInt(id).writeInt(secret));
    }

    public void parameter(String name, String value) {
        end(string(string(begin('S'), name), value));
    }

    public void ready(char status) {
        end(begin('Z').writeByte(status));
    }

    public void complete(String tag) {
        end(string(begin('C'), tag));
    }

    public void functionResult(byte @Nullable [] value) {
        ByteBuf out = begin('V').writeInt(value == null ? -1 : value.length);
        end(value == null ? out : out.writeBytes(value));
    }

    public void notification(int sender, String channel, String payload) {
        end(string(string(begin('A').writeInt(sender), channel), payload));
    }

    public void parameterTypes(int[] types) {
        ByteBuf out = begin('t').writeShort(types.length);
        for (int type : types) {
            out.writeInt(type);
        }
        end(out);
    }

    /** Null columns are those of a statement that gives no rows. */
    public void describe(@Nullable List<Column> columns, Formats formats) throws ServerError {
        if (columns == null) {
            send(Signal.NO_DATA);
            return;
        }
        formats.require(columns.size(), "columns");
        ByteBuf out = begin('T').writeShort(columns.size());
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            string(out, column.name())
                    .writeInt(column.table())
                    .writeShort(column.position())
                    .writeInt(column.type())
                    .writeShort(column.size())
                    .writeInt(column.modifier())
                    .writeShort(formats.isBinary(i) ? 1 : 0);
        }
        end(out);
    }

    public void row(byte[] @Nullable [] cells) {
        end(cells(begin('D'), cells));
        wire.drain();
    }

    /** The form of a row in both DataRow and binary COPY. */
    public static ByteBuf cells(ByteBuf out, byte[] @Nullable [] cells) {
        out.writeShort(cells.length);
        for (byte[] cell : cells) {
            if (cell == null) {
                out.writeInt(-1);
            } else {
                out.writeInt(cell.length).writeBytes(cell);
            }
        }
        return out;
    }

    public void startCopy(boolean in, boolean binary, int width) {
        ByteBuf out = begin(in ? 'G' : 'H').writeByte(binary ? 1 : 0).writeShort(width);
        for (int i = 0; i < width; i++) {
            out.writeShort(binary ? 1 : 0);
        }
        end(out);
    }

    public void copyData(Consumer<ByteBuf> body) {
        ByteBuf out = begin('d');
        body.accept(out);
        end(out);
        wire.drain();
    }

    /** Never FATAL, whatever a source said of its own connection. */
    public void error(ServerError error) {
        report(begin('E'), "ERROR", error);
    }

    public void fatal(ServerError error) {
        report(begin('E'), "FATAL", error);
    }

    public void notices(@Nullable SQLWarning first) {
        for (SQLWarning notice = first; notice != null; notice = notice.getNextWarning()) {
            notice(notice, Stage.EXECUTE);
        }
    }

    /** Sends those of a source that came by this stage and so many rows. Returns the last of them, or null. */
    public @Nullable SQLWarning notices(@Nullable SQLWarning first, Stage reached, long rows) {
        SQLWarning last = null;
        for (SQLWarning notice = first; notice != null; notice = notice.getNextWarning()) {
            Place place = Place.of(notice);
            if (place != null && place.isAfter(reached, rows)) {
                break;
            }
            if (place != null) {
                notice(notice, place.stage());
            }
            last = notice;
        }
        return last;
    }

    private void notice(SQLWarning notice, Stage stage) {
        if (Place.take(notice)) {
            settleBefore(stage);
            ServerError fields = naming.apply(ServerError.of(notice));
            report(open('N'), severity(fields), fields);
        }
    }

    private static String severity(ServerError notice) {
        return Objects.requireNonNullElse(notice.field(ServerError.SEVERITY), "WARNING");
    }

    public void notice(ServerError notice) {
        report(begin('N'), severity(notice), notice);
    }

    private void report(ByteBuf out, String severity, ServerError error) {
        string(out.writeByte(ServerError.SEVERITY), severity);
        string(out.writeByte('V'), severity);
        error.fields().forEach((field, value) -> {
            if (field != ServerError.SEVERITY) {
                string(out.writeByte(field), value);
            }
        });
        end(out.writeByte(0));
    }
}
