package io.kerf.engine.session;

import io.kerf.api.merge.Cell;
import io.kerf.api.observe.PoolStatus;
import io.kerf.api.observe.QueryStatistics;
import io.kerf.api.observe.SourceHealth;
import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.execute.Activity;
import io.kerf.engine.lex.Command;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.MemoryMetaData.Column;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables that SHOW gives. */
final class Reports {
    /** As in MySQL. */
    private static final int SHORT_TEXT = 100;

    private static final int FULL_TEXT = 1 << 16;
    private static final int SCALE = 3;

    private Reports() {}

    /** A label with # before it is that of a whole number, and one with a dot that of a fraction. */
    static List<Column> columns(Command.Topic topic) {
        String labels =
                switch (topic) {
                    case PROCESSLIST, FULL_PROCESSLIST -> "#Id User Host db Command #Time State Info Progress";
                    case PLUGINS -> "name version extensions origin";
                    case RULES -> "rule section name definition";
                    case STORAGE_UNITS ->
                        "name url username role group_name status .latency_ms #in_use #pool_size #waiting error";
                    case QUERY_STATS ->
                        "statement #calls #errors .total_ms .avg_ms .max_ms #shards .avg_shards #rows_gathered .avg_rows";
                };
        return Stream.of(labels.split(" ", -1)).map(Reports::column).toList();
    }

    private static Column column(String label) {
        return switch (label.charAt(0)) {
            case '#' -> Column.bigint(label.substring(1));
            case '.' -> new Column(label.substring(1), Types.DECIMAL, "DECIMAL", BigDecimal.class.getName(), 22, SCALE);
            default -> Column.text(label);
        };
    }

    static List<List<Cell>> processes(List<ListedSession> sessions, boolean full) {
        return sessions.stream()
                .sorted(Comparator.comparingLong(ListedSession::id))
                .map(session -> process(session, full ? FULL_TEXT : SHORT_TEXT))
                .toList();
    }

    private static List<Cell> process(ListedSession session, int length) {
        ListedSession.Status status = session.status();
        String sql = status.sql();
        return row(
                session.id(),
                session.caller.user(),
                session.caller.host(),
                session.host.name(),
                sql == null ? "Sleep" : "Query",
                status.millis() / 1000,
                status.state(),
                sql == null ? null : cut(Activity.printable(cut(sql, length)), length),
                sql == null ? null : status.done() + "/" + status.sent());
    }

    private static String cut(String text, int length) {
        return text.length() <= length
                ? text
                : text.substring(0, Character.isHighSurrogate(text.charAt(length - 1)) ? length - 1 : length);
    }

    static List<List<Cell>> plugins(Engine engine) {
        return engine.plugins().stream()
                .map(plugin -> row(
                        plugin.name(),
                        plugin.version(),
                        plugin.extensions().stream()
                                .map(extension -> extension.kind() + " " + extension.order())
                                .collect(Collectors.joining(", ")),
                        plugin.origin()))
                .toList();
    }

    static List<List<Cell>> rules(Engine engine) {
        return engine.ruleEntries().stream()
                .map(entry -> row(entry.rule(), entry.section(), entry.name(), entry.definition()))
                .toList();
    }

    static List<List<Cell>> storageUnits(Engine engine) throws SQLException {
        Sources sources = engine.sources();
        List<SourceHealth> answers = engine.health().ofAll();
        List<PoolStatus> pools = engine.pools();
        List<List<Cell>> rows = new ArrayList<>();
        for (Source source : sources.all()) {
            SourceConfig config = sources.config(source);
            SourceHealth health = answers.get(source.index());
            PoolStatus pool = pools.get(source.index());
            rows.add(row(
                    source.name(),
                    config == null ? null : config.safeUrl(),
                    config == null ? null : config.username(),
                    sources.isReplica(source) ? "replica" : "primary",
                    source.isMember() ? sources.outermost(source.name()).name() : null,
                    health.isUp() ? "UP" : "DOWN",
                    health.isUp() ? ratio(health.nanos(), 1_000_000) : null,
                    (long) pool.inUse(),
                    (long) pool.size(),
                    (long) pool.waiting(),
                    health.problem()));
        }
        return rows;
    }

    static List<List<Cell>> queryStats(List<QueryStatistics> shapes) {
        return shapes.stream()
                .map(shape -> row(
                        shape.shape(),
                        shape.calls(),
                        shape.errors(),
                        ratio(shape.totalNanos(), 1_000_000),
                        ratio(shape.totalNanos() / shape.calls(), 1_000_000),
                        ratio(shape.maxNanos(), 1_000_000),
                        shape.shards(),
                        ratio(shape.shards(), shape.calls()),
                        shape.rows(),
                        ratio(shape.rows(), shape.calls())))
                .toList();
    }

    private static BigDecimal ratio(long sum, long count) {
        return BigDecimal.valueOf(sum).divide(BigDecimal.valueOf(count), SCALE, RoundingMode.HALF_UP);
    }

    private static List<Cell> row(@Nullable Object... values) {
        return Arrays.stream(values)
                .map(value -> new Cell(value, value == null ? null : value.toString()))
                .toList();
    }
}
