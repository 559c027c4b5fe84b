package io.kerf.api.rewrite;

import io.kerf.api.bind.TableScan;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Immutable SQL with holes, which each run and each shard fill in. */
public record SqlText(List<Part> parts) {
    public static final SqlText EMPTY = new SqlText(List.of());

    public SqlText {
        parts = List.copyOf(parts);
    }

    /** One piece of SQL. */
    public sealed interface Part {}

    /** SQL as it is. Users' text does not belong here. */
    public record Text(String sql) implements Part {}

    /** A span of the statement, with the edits within it and the literals and parameters of the run. */
    public record Copy(Span span) implements Part {}

    /** A value, sent as a parameter or a safely quoted literal: null, a number, a Boolean or a String. */
    public record Value(Operand operand) implements Part {}

    /** SQL that depends on the node that a table is read from, such as the name of an index. */
    public record PerNode(TableScan table, Function<DataNode, String> sql) implements Part {}

    /** SQL that a merger gives for each run of a fragment or a final query, such as rows that it has gathered. */
    public record Blank(int index) implements Part {}

    /** This SQL, as a {@link Text}. */
    public static SqlText of(String sql) {
        return EMPTY.text(sql);
    }

    /** The texts, with this SQL between them. */
    public static SqlText join(String separator, List<SqlText> texts) {
        List<Part> all = new ArrayList<>();
        for (int i = 0; i < texts.size(); i++) {
            if (i > 0) {
                all.add(new Text(separator));
            }
            all.addAll(texts.get(i).parts);
        }
        return new SqlText(all);
    }

    /** A new text: this one, then a {@link Text}. */
    public SqlText text(String sql) {
        return with(List.of(new Text(sql)));
    }

    /** A new text: this one, then a {@link Copy}. */
    public SqlText copy(Span span) {
        return with(List.of(new Copy(span)));
    }

    /** A new text: this one, then a {@link Value}. */
    public SqlText value(Operand operand) {
        return with(List.of(new Value(operand)));
    }

    /** A new text: this one, then a {@link PerNode}. */
    public SqlText perNode(TableScan table, Function<DataNode, String> sql) {
        return with(List.of(new PerNode(table, sql)));
    }

    /** A new text: this one, then a {@link Blank}. */
    public SqlText blank(int index) {
        return with(List.of(new Blank(index)));
    }

    /** A new text: this one, then the other. */
    public SqlText append(SqlText other) {
        return with(other.parts);
    }

    private SqlText with(List<Part> more) {
        return new SqlText(Stream.concat(parts.stream(), more.stream()).toList());
    }
}
