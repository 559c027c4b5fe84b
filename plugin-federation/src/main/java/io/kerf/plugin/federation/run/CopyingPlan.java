package io.kerf.plugin.federation.run;

import io.kerf.api.merge.FinalQuery;
import io.kerf.api.merge.FragmentQuery;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.Rows;
import io.kerf.api.merge.Sent;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.merge.TableCopier;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Copies a query's tables into temporary ones, and lets one source answer from those.
 *
 * @param apart for runs whose own connection can have no temporary table
 */
public record CopyingPlan(Dialect dialect, Resources resources, String source, Choice usual, Choice apart)
        implements MergePlan {
    /** The blanks of a copy's query. */
    public static final int ITEMS = 0;

    public static final int LIMIT = 1;

    /** The tables to copy, and the query that reads them. */
    public record Choice(List<Copy> copies, FinalQuery finish) {}

    /** One table. Its schema has the logical name. */
    public record Copy(String name, TableSchema schema, Optional<String> model, FragmentQuery fetch) {}

    private Choice choose(Execution execution) throws SQLException {
        return usual.finish().canStage(execution) ? usual : apart;
    }

    @Override
    public Rows run(Execution execution) throws SQLException {
        Choice choice = choose(execution);
        List<TableCopier.Table> tables = choice.copies().stream()
                .<TableCopier.Table>map(copy -> new Reading(copy, execution))
                .toList();
        return new TableCopies(resources)
                .copy(dialect, tables, made -> choice.finish().run(execution, blank -> "", made));
    }

    @Override
    public List<ShardQuery> queries() {
        return List.of();
    }

    @Override
    public List<Sent> preview(Execution execution) throws SQLException {
        Choice choice = choose(execution);
        List<Sent> all = new ArrayList<>();
        for (Copy copy : choice.copies()) {
            all.addAll(copy.fetch().preview(execution, blank -> blank == ITEMS ? "<all columns>" : "<cap>"));
        }
        all.add(choice.finish().preview(execution, blank -> ""));
        return all;
    }

    @Override
    public String describe() {
        return "federation: copy "
                + usual.copies().stream().map(copy -> copy.schema().name()).collect(Collectors.joining(", "))
                + "; finish on " + source;
    }

    /** Its query goes to the shards as it is. */
    record Reading(Copy copy, Execution execution) implements TableCopier.Table {
        @Override
        public String name() {
            return copy.name();
        }

        @Override
        public String original() {
            return copy.schema().name();
        }

        @Override
        public TableSchema schema() {
            return copy.schema();
        }

        @Override
        public Optional<String> model() {
            return copy.model();
        }

        @Override
        public void read(String items, long limit, TableCopier.Reader reader) throws SQLException {
            FragmentQuery fetch = copy.fetch();
            fetch.read(
                    execution,
                    fetch.shards(execution),
                    blank -> blank == ITEMS ? items : Long.toString(limit),
                    (shard, rows) -> {
                        while (rows.next()) {
                            reader.read(rows);
                        }
                    });
        }
    }
}
