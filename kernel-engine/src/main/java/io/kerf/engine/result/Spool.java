package io.kerf.engine.result;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InvalidClassException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rows that are all added, and then read once. The first few stay in memory, and the rest go to a temporary file. */
public final class Spool implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Spool.class);
    private static final int MEMORY_BYTES = 64 << 10;
    private static final int CELL_BYTES = 64;

    /** How a value is written after its text. */
    private enum Form {
        NULL,
        TEXT,
        INTEGER,
        LONG,
        SERIALIZED,
        /** It belongs to its driver, as PostgreSQL's arrays do, and stays in memory. */
        KEPT
    }

    private static final List<Form> FORMS = List.of(Form.values());

    private final Deque<Cell[]> first = new ArrayDeque<>();
    private final Deque<Object> kept = new ArrayDeque<>();
    /** Only what was written can be read, and by the class loader that it came from. */
    private final Map<String, Class<?>> classes = new HashMap<>();

    private @Nullable FileChannel file;
    private @Nullable ObjectOutputStream out;
    private @Nullable ObjectInputStream in;
    private long bytes;
    private long rowsInFile;

    /** Returns about how much memory the row takes. */
    public long add(Cell[] row) throws SQLException {
        long size = 0;
        for (Cell cell : row) {
            size += CELL_BYTES
                    + (cell.value() instanceof byte[] raw ? raw.length : 0)
                    + (cell.text() != null
                            ? 2L * cell.text().length()
                            : cell.value() instanceof String text ? 2L * text.length() : 0);
        }
        bytes += size;
        if (out == null && bytes < MEMORY_BYTES) {
            first.add(row);
            return size;
        }
        try {
            if (out == null) {
                out = create();
            }
            out.writeChar(row.length);
            for (Cell cell : row) {
                write(cell, out);
            }
            rowsInFile++;
            if (bytes >= MEMORY_BYTES) {
                // Both streams hold on to every object until then.
                out.reset();
                bytes = 0;
            }
            return size;
        } catch (IOException e) {
            throw failed(e);
        }
    }

    private ObjectOutputStream create() throws IOException {
        file = FileChannel.open(
                Files.createTempFile("kerf-", ".rows"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        return new ObjectOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), MEMORY_BYTES / 4)) {
            @Override
            protected void annotateClass(Class<?> type) {
                classes.put(type.getName(), type);
            }
        };
    }

    private void write(Cell cell, ObjectOutputStream to) throws IOException {
        byte[] text = cell.text() == null ? null : cell.text().getBytes(StandardCharsets.UTF_8);
        to.writeInt(text == null ? -1 : text.length);
        if (text != null) {
            to.write(text);
        }
        Object value = cell.value();
        if (value == null) {
            to.write(FORMS.indexOf(Form.NULL));
        } else if (value.equals(cell.text())) {
            to.write(FORMS.indexOf(Form.TEXT));
        } else if (value instanceof Integer number) {
            to.write(FORMS.indexOf(Form.INTEGER));
            to.writeInt(number);
        } else if (value instanceof Long number) {
            to.write(FORMS.indexOf(Form.LONG));
            to.writeLong(number);
        } else if (value instanceof Serializable) {
            to.write(FORMS.indexOf(Form.SERIALIZED));
            to.writeObject(value);
        } else {
            to.write(FORMS.indexOf(Form.KEPT));
            kept.add(value);
        }
    }

    /** Null after the last. */
    public Cell @Nullable [] next() throws SQLException {
        if (!first.isEmpty() || rowsInFile == 0) {
            return first.poll();
        }
        try {
            if (in == null) {
                in = rewind();
            }
            Cell[] row = new Cell[in.readChar()];
            for (int i = 0; i < row.length; i++) {
                row[i] = read(in);
            }
            rowsInFile--;
            return row;
        } catch (IOException | ClassNotFoundException e) {
            close();
            throw failed(e);
        }
    }

    private ObjectInputStream rewind() throws IOException {
        Objects.requireNonNull(out).flush();
        FileChannel start = Objects.requireNonNull(file).position(0);
        return new ObjectInputStream(new BufferedInputStream(Channels.newInputStream(start), MEMORY_BYTES / 4)) {
            @Override
            protected Class<?> resolveClass(ObjectStreamClass written) throws IOException {
                Class<?> type = classes.get(written.getName());
                if (type == null) {
                    throw new InvalidClassException(written.getName());
                }
                return type;
            }
        };
    }

    private Cell read(ObjectInputStream from) throws IOException, ClassNotFoundException {
        int length = from.readInt();
        String text = null;
        if (length >= 0) {
            byte[] encoded = new byte[length];
            from.readFully(encoded);
            text = new String(encoded, StandardCharsets.UTF_8);
        }
        Object value =
                switch (FORMS.get(from.readByte())) {
                    case NULL -> null;
                    case TEXT -> text;
                    case INTEGER -> Integer.valueOf(from.readInt());
                    case LONG -> Long.valueOf(from.readLong());
                    case SERIALIZED -> from.readObject();
                    case KEPT -> kept.remove();
                };
        return new Cell(value, text);
    }

    private static KerfException failed(Exception cause) {
        return new KerfException(
                ErrorCode.SPOOL_FAILED,
                "The rest of an open result could not be kept in " + System.getProperty("java.io.tmpdir") + ": "
                        + cause,
                cause);
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            LOG.debug("A temporary file could not be closed", e);
        }
    }
}
