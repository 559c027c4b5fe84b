package io.kerf.proxy.postgres.type;

import io.kerf.api.merge.Rows;
import io.kerf.proxy.postgres.dates.StyleScreen;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.ServerError;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives the cells of each row in the formats that a client has asked for. Text is the source's own bytes. */
public final class RowCells {
    private final List<Column> columns;
    private final Formats formats;
    private final Encoding encoding;
    private final @Nullable BinaryForm[] forms;
    /** Which column of the rows, from 1, each cell comes from. */
    private final int[] places;

    private final byte[] @Nullable [] cells;
    private @Nullable ByteBuf scratch;

    public RowCells(List<Column> columns, Formats formats, BinaryForms binary) throws SQLException {
        formats.require(columns.size(), "columns");
        this.columns = columns;
        this.formats = formats;
        this.encoding = binary.encoding();
        this.forms = new BinaryForm[columns.size()];
        this.cells = new byte[columns.size()][];
        this.places = new int[columns.size()];
        for (int i = 0; i < forms.length; i++) {
            places[i] = i + 1;
            forms[i] = formats.isBinary(i) ? binary.of(columns.get(i).type()) : null;
            StoredNames.Renaming names = StoredNames.of(columns.get(i).type(), binary.catalog());
            if (names != null) {
                BinaryForm form = forms[i] != null ? forms[i] : binary.of(Builtin.TEXT.oid());
                forms[i] = (text, out) -> form.write(names.of(text), out);
            }
        }
    }

    /** Call this where the client has been told of other types than the source gives: those come in their binary form. */
    public void showing(List<Column> shown, BinaryForms binary) {
        for (int i = 0; i < forms.length; i++) {
            if (shown.get(i).type() != columns.get(i).type()) {
                forms[i] = binary.ofSent(shown.get(i).type());
            }
        }
    }

    /** Call this with the columns whose binary form the rows have once more, at their end. */
    public void twins(List<Integer> twins, BinaryForms binary) {
        for (int i = 0; i < twins.size(); i++) {
            int column = twins.get(i);
            if (formats.isBinary(column)) {
                forms[column] = binary.ofSent(columns.get(column).type());
                places[column] = forms.length + i + 1;
            }
        }
    }

    /** The array is used again for the next row. */
    public byte[] @Nullable [] of(Rows rows) throws SQLException {
        ResultSet row = rows.current();
        for (int i = 0; i < cells.length; i++) {
            BinaryForm form = forms[i];
            // The driver decodes a bytea, and gives any other cell as it came.
            if (form == null && row != null && columns.get(i).type() != Builtin.BYTEA.oid()) {
                byte[] raw = row.getBytes(i + 1);
                cells[i] = raw == null ? null : encoding.fromUtf8(raw);
            } else {
                String text = StyleScreen.shown(rows, places[i]);
                cells[i] = text == null ? null : form == null ? encoding.encode(text) : binary(form, text, i);
            }
        }
        return cells;
    }

    private byte[] binary(BinaryForm form, String text, int column) throws SQLException {
        scratch = scratch == null ? Unpooled.buffer(64) : scratch.clear();
        try {
            form.write(text, scratch);
        } catch (IllegalArgumentException | IndexOutOfBoundsException | ArithmeticException | DateTimeException e) {
            throw new ServerError(
                    "22P03", "Kerf cannot give column \"" + columns.get(column).name() + "\" in binary format: " + e);
        }
        return ByteBufUtil.getBytes(scratch);
    }
}
