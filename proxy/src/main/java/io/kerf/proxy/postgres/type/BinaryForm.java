package io.kerf.proxy.postgres.type;

import io.netty.buffer.ByteBuf;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Writes the binary form of one type's values, given the text that a source has sent. */
@FunctionalInterface
public interface BinaryForm {
    void write(String text, ByteBuf out) throws SQLException;

    /** Writes a value after its length, which is -1 for null. */
    default void writeCounted(@Nullable String text, ByteBuf out) throws SQLException {
        int lengthAt = out.writerIndex();
        out.writeInt(-1);
        if (text != null) {
            write(text, out);
            out.setInt(lengthAt, out.writerIndex() - lengthAt - 4);
        }
    }
}
