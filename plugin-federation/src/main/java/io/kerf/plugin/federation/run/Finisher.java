package io.kerf.plugin.federation.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.merge.Rows;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hands gathered rows to the source that finishes the query, in one run. */
final class Finisher {
    private final Dialect dialect;
    private final Layout layout;
    private final long maxInlineBytes;
    private final Execution execution;

    private record Handover(Map<Integer, String> blanks, FinalQuery.@Nullable Staging staging) {
        String blank(int index) {
            return Objects.requireNonNull(blanks.get(index));
        }
    }

    Finisher(Dialect dialect, Layout layout, long maxInlineBytes, Execution execution) {
        this.dialect = dialect;
        this.layout = layout;
        this.maxInlineBytes = maxInlineBytes;
        this.execution = execution;
    }

    Rows finish(List<Gathered> inputs) throws SQLException {
        Handover handover = handOver(inputs);
        return layout.finish()
                .over(column -> values(column, inputs))
                .run(execution, handover::blank, handover.staging());
    }

    /** Those of every column like it. A computed one may stand in its place. */
    private static Optional<List<String>> values(ColumnSchema column, List<Gathered> inputs) {
        List<String> values = new ArrayList<>();
        boolean found = false;
        for (Gathered rows : inputs) {
            for (int i = 0; i < rows.width(); i++) {
                ColumnSchema schema = rows.input().columns().get(i).schema();
                if (schema == null) {
                    return Optional.empty();
                }
                if (schema.equals(column)) {
                    found = true;
                    rows.values(i).forEach(values::add);
                }
            }
        }
        return found ? Optional.of(values) : Optional.empty();
    }

    /** Empty if they cannot be sent to a shard. */
    Optional<Keys> keys(Probe probe, List<Gathered> inputs) throws SQLException {
        Handover handover = handOver(inputs);
        return probe.query()
                .over(column -> values(column, inputs))
                .read(execution, handover::blank, handover.staging(), this::keys);
    }

    private Optional<Keys> keys(Rows rows) throws SQLException {
        List<String> values = new ArrayList<>();
        String collation = null;
        boolean nulls = false;
        while (rows.next()) {
            String value = rows.text(1);
            nulls |= value == null;
            Stream.ofNullable(value).forEach(values::add);
            collation = dialect != Dialect.H2 ? rows.text(3) : null;
        }
        try {
            ColumnSchema type = Wire.describe(dialect, "", rows.metaData(), 1, collation);
            // MySQL's SQL mode may have made NULL of a date with a zero in it.
            boolean lost = nulls
                    && dialect == Dialect.MYSQL
                    && (type.family() == TypeFamily.DATE || type.family() == TypeFamily.DATETIME);
            return lost || values.size() + (nulls ? 1 : 0) > Probe.MOST_KEYS
                    ? Optional.empty()
                    : Keys.of(Carrier.of(dialect, type), values, nulls);
        } catch (Wire.Uncarriable e) {
            return Optional.empty();
        }
    }

    /** Whether the rows of a sorted input, of which each shard has sent a batch, fill a page of this length. */
    boolean fillsPage(Input.Check check, List<Gathered> inputs, long batch, long page) throws SQLException {
        Handover handover = handOver(inputs);
        handover.blanks().put(check.batchBlank(), Long.toString(batch));
        handover.blanks().put(check.pageBlank(), Long.toString(page));
        return check.probe()
                .query()
                .over(column -> values(column, inputs))
                .read(
                        execution,
                        handover::blank,
                        handover.staging(),
                        rows -> rows.next() && Long.toString(page).equals(rows.text(1)));
    }

    private Handover handOver(List<Gathered> inputs) throws SQLException {
        Map<Integer, String> blanks = new HashMap<>();
        StagedRows staged = new StagedRows(dialect);
        boolean mayStage = dialect != Dialect.POSTGRESQL
                && (!layout.keepsTables() || layout.finish().canStage(execution));
        for (Gathered rows : inputs) {
            rows.borrowTexts(inputs);
            refuseZeroDates(rows);
            Input input = rows.input();
            // MariaDB reads the paths of JSON_TABLE in the connection's character set, without converting them.
            boolean inline =
                    input.fullText() == null && !execution.hasWideCharset() && InlineRows.canHold(dialect, rows);
            if (input.lookup() >= 0) {
                blanks.put(input.blank(), InlineRows.lookup(rows, input.lookup()));
                blanks.put(input.blank() + 1, InlineRows.AFTER_KEY);
            } else if (mayStage && (!inline || rows.characters() > maxInlineBytes)) {
                blanks.put(input.blank(), staged.add(rows));
            } else if (inline) {
                blanks.put(input.blank(), InlineRows.relation(dialect, rows));
            } else {
                throw KerfException.refused(
                        "this query in a read-only transaction",
                        "the rows of " + input.tables()
                                + " need a temporary table, and another of its tables needs this connection");
            }
            for (int i = 0; i < rows.width(); i++) {
                blanks.put(
                        input.columns().get(i).typeBlank(),
                        rows.carrier(i).column().type());
            }
        }
        return new Handover(blanks, staged.staging());
    }

    private void refuseZeroDates(Gathered rows) throws KerfException {
        for (int i = 0; i < rows.width(); i++) {
            ColumnSchema column = rows.carrier(i).column();
            if (layout.nullTested().contains(column)
                    && rows.values(i).anyMatch(date -> date.startsWith("0000-00-00"))) {
                throw KerfException.refused(
                        "IS NULL on " + column.name() + " of " + rows.input().tables() + " across shards",
                        "the column is NOT NULL and holds a zero date, which MySQL takes for NULL in some plans."
                                + " Write (x <=> NULL) or (x = '0000-00-00'), whichever is meant");
            }
        }
    }
}
