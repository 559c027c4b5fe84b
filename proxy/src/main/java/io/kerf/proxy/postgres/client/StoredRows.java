package io.kerf.proxy.postgres.client;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.proxy.postgres.dates.StyleScreen;
import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.wire.ServerError;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A cursor's rows as text, to be read in any order. One page is in memory, and the others in a temporary file. */
public final class StoredRows implements Rows {
    private static final Logger LOG = LoggerFactory.getLogger(StoredRows.class);
    private static final int PAGE_BYTES = 32 << 10;

    private record Page(long offset, int length) {}

    private final ResultSetMetaData metaData;
    private final int width;
    private final boolean scrolls;

    /** By the number of their first row. */
    private final NavigableMap<Long, Page> pages = new TreeMap<>();

    private final List<@Nullable String> page = new ArrayList<>();
    private @Nullable FileChannel file;
    private long pageStart = 1;
    private long pageRows;
    private long size;

    /** From 0, before the first row, to one after the last. */
    private long position;

    private long step;
    private long due;

    public StoredRows(Rows rows, boolean scrolls) throws SQLException {
        this.metaData = rows.metaData();
        this.width = rows.width();
        this.scrolls = scrolls;
    }

    public boolean scrolls() {
        return scrolls;
    }

    /** Takes all rows of an answer. */
    public void fill(Answer answer) throws SQLException {
        long bytes = 0;
        try {
            for (Rows row = answer.next(); row != null; row = answer.next()) {
                for (int i = 1; i <= width; i++) {
                    String text = StyleScreen.shown(row, i);
                    page.add(text);
                    bytes += 16 + (text == null ? 0 : text.length());
                }
                size++;
                pageRows++;
                if (bytes >= PAGE_BYTES) {
                    write();
                    bytes = 0;
                }
            }
            if (file != null && pageRows > 0) {
                write();
            }
        } catch (IOException e) {
            throw failed(e);
        }
    }

    private void write() throws IOException {
        if (file == null) {
            file = FileChannel.open(
                    Files.createTempFile("kerf-", ".rows"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        }
        ByteBuf out = Unpooled.buffer();
        for (String text : page) {
            out.writeInt(text == null ? -1 : ByteBufUtil.utf8Bytes(text))
                    .writeCharSequence(text == null ? "" : text, StandardCharsets.UTF_8);
        }
        pages.put(pageStart, new Page(file.position(), out.readableBytes()));
        while (out.isReadable()) {
            out.readBytes(file, out.readableBytes());
        }
        page.clear();
        pageStart = size + 1;
        pageRows = 0;
    }

    private void read(long row) throws IOException {
        Map.Entry<Long, Page> found = Objects.requireNonNull(pages.floorEntry(row));
        int length = found.getValue().length();
        ByteBuf in = Unpooled.buffer(length, length);
        while (in.isWritable()) {
            if (in.writeBytes(
                            Objects.requireNonNull(file),
                            found.getValue().offset() + in.writerIndex(),
                            in.writableBytes())
                    < 0) {
                throw new IOException("the file has been cut short");
            }
        }
        page.clear();
        while (in.isReadable()) {
            int bytes = in.readInt();
            page.add(bytes < 0 ? null : in.readString(bytes, StandardCharsets.UTF_8));
        }
        pageStart = found.getKey();
        pageRows = page.size() / width;
    }

    private static KerfException failed(IOException cause) {
        return new KerfException(
                ErrorCode.SPOOL_FAILED,
                "The rows of a cursor could not be kept in " + System.getProperty("java.io.tmpdir") + ": " + cause,
                cause);
    }

    /** Decides which rows {@link #next} gives. */
    public void aim(CursorSyntax.Fetch fetch) throws ServerError {
        long count = fetch.count();
        boolean several = fetch.way() == CursorSyntax.Way.ROWS && count != 0;
        long target =
                fetch.way() != CursorSyntax.Way.ABSOLUTE ? position + count : count < 0 ? size + 1 + count : count;
        if (!scrolls && target <= position && position > 0) {
            throw backward();
        }
        step = several ? Long.signum(count) : target - position;
        due = several ? Math.abs(count) : 1;
    }

    /** As {@link Answer#fetched}. */
    public List<@Nullable String> fetched() throws SQLException {
        List<@Nullable String> row = new ArrayList<>();
        step = 0;
        due = 1;
        if (next()) {
            for (int i = 1; i <= width; i++) {
                row.add(text(i));
            }
        }
        stop();
        return row;
    }

    public void aimAtRest() {
        step = 1;
        due = CursorSyntax.ALL;
    }

    public static ServerError backward() {
        return new ServerError("55000", "cursor can only scan forward")
                .with(ServerError.HINT, "Declare it with SCROLL option to enable backward scan.");
    }

    @Override
    public boolean next() throws SQLException {
        if (due <= 0) {
            return stop();
        }
        position = Math.max(0, Math.min(size + 1, position + step));
        if (position == 0 || position > size) {
            return stop();
        }
        due--;
        try {
            if (position < pageStart || position >= pageStart + pageRows) {
                read(position);
            }
        } catch (IOException e) {
            throw failed(e);
        }
        return true;
    }

    /** An idle cursor keeps no long row in memory. */
    private boolean stop() {
        due = 0;
        Page held = pages.get(pageStart);
        if (held != null && held.length() > 2 * PAGE_BYTES) {
            page.clear();
            pageRows = 0;
        }
        return false;
    }

    @Override
    public Cell cell(int column) {
        String text = page.get((int) (position - pageStart) * width + column - 1);
        return new Cell(text, text);
    }

    @Override
    public ResultSetMetaData metaData() {
        return metaData;
    }

    @Override
    public int width() {
        return width;
    }

    @Override
    public @Nullable ResultSet current() {
        return null;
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
