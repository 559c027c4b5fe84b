package io.kerf.engine.plan.write;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Puts an INSERT together for each shard, from that shard's rows with their own parameters. */
final class SplitInsert {

    /** {@code order} gives each row's unit. */
    @SuppressWarnings("ArrayRecordComponent") // Handed over once, and never compared.
    record Parts(List<Unit> units, int[] order) {}

    private final Template head;
    private final List<Template> rows = new ArrayList<>();
    private final Template tail;
    private final ShardSql whole;
    private final @Nullable Timestamps timestamps;
    private final @Nullable Shares shares;

    SplitInsert(Draft draft, Dml.Insert insert, Scan table, GeneratedKeys generated, ShardSql whole)
            throws SQLException {
        QueryBody.Values values = (QueryBody.Values) Objects.requireNonNull(insert.source());
        timestamps = Timestamps.ofShards(draft, insert);
        EditSet edits = draft.wholeSpreadEdits();
        head = edits.compile(
                new Span(draft.span().start(), values.rows().get(0).span().start()));
        values.rows().forEach(row -> rows.add(edits.compile(row.span())));
        tail = edits.compile(new Span(
                values.rows().get(rows.size() - 1).span().end(), draft.span().end()));
        this.whole = whole;
        shares = draft.bound().dialect() == Dialect.MYSQL ? new Shares(draft, insert, table, generated) : null;
    }

    /** {@code shards} gives each row's shard. */
    Parts divide(Selection.Shard[] shards, Run run) throws SQLException {
        Map<Selection.Shard, Integer> positions = new HashMap<>();
        List<Selection.Shard> distinct = new ArrayList<>();
        List<List<Template>> groups = new ArrayList<>();
        int[] order = new int[shards.length];
        for (int row = 0; row < shards.length; row++) {
            order[row] = positions.computeIfAbsent(shards[row], shard -> {
                distinct.add(shard);
                groups.add(new ArrayList<>());
                return groups.size() - 1;
            });
            groups.get(order[row]).add(rows.get(row));
        }
        if (distinct.size() == 1) {
            return new Parts(List.of(whole.unit(shards[0], run)), order);
        }
        run.shards(distinct);
        Parameters parameters = run.call().parameters();
        head.evaluate(run, parameters);
        for (Template row : rows) {
            row.evaluate(run, parameters);
        }
        tail.evaluate(run, parameters);
        List<Unit> units = new ArrayList<>();
        for (int i = 0; i < distinct.size(); i++) {
            units.add(whole.redirected(unit(distinct.get(i), groups.get(i), run.call()), run));
        }
        Timestamps.pinAll(timestamps, units, run);
        if (shares != null) {
            shares.assign(units, order, distinct, run);
        }
        return new Parts(units, order);
    }

    private Unit unit(Selection.Shard shard, List<Template> own, Call call) throws SQLException {
        StringBuilder sql = new StringBuilder();
        IntStream.Builder slots = IntStream.builder();
        append(head, shard, call, sql, slots);
        for (int i = 0; i < own.size(); i++) {
            append(own.get(i), shard, call, i == 0 ? sql : sql.append(", "), slots);
        }
        append(tail, shard, call, sql, slots);
        return new Unit(
                shard.source(),
                sql.toString(),
                head.slots() == null ? null : slots.build().toArray());
    }

    private static void append(
            Template template, Selection.Shard shard, Call call, StringBuilder sql, IntStream.Builder slots)
            throws SQLException {
        template.render(shard.nodes(), call, sql);
        int[] own = template.slots();
        for (int i = 0; own != null && i < own.length; i++) {
            slots.add(own[i]);
        }
    }
}
