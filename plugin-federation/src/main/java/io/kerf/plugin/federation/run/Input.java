package io.kerf.plugin.federation.run;

import io.kerf.api.merge.FragmentQuery;
import io.kerf.api.place.Partitioner;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Comparison;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Rows that are gathered from the shards, to stand in for one or more tables.
 *
 * @param tables their names, for messages
 * @param fetch selects each column as {@link Wire} says, and has the blanks that are named here
 * @param count counts the same rows, up to {@link #ROWS}
 * @param filtered whether the query gives it conditions
 * @param tested whether its SQL has conditions that links complete
 * @param idle true in a run in which none of its rows matter
 * @param top how many rows its select needs, if it is sorted
 * @param check null if as many of each shard are enough
 * @param blank where its rows go in the final query; -1 for a table that stays in place, and only lends its keys
 * @param lookup the column by which a correlated subquery looks up its rows, or -1. The key then follows the blank, and
 *     the next blank follows the key
 * @param fullText the columns of each full-text index, if it has to be a MyISAM table that the final query searches
 * @param place where its FROM item starts in the text. The branches of a union have the same, and the same columns
 */
public record Input(
        String tables,
        List<Column> columns,
        FragmentQuery fetch,
        FragmentQuery count,
        boolean filtered,
        boolean tested,
        @Nullable Operand top,
        @Nullable Check check,
        List<Link> links,
        @Nullable Partitioner partitioner,
        Guess guess,
        Operand idle,
        int blank,
        int lookup,
        @Nullable List<String> fullText,
        int place) {

    /** The blank for conditions on keys. */
    public static final int KEYS = 0;
    /** The blank for the number of rows that a sorted input needs. */
    public static final int TOP = 1;
    /** The blank for the number of rows at which a shard stops. */
    public static final int ROWS = 2;
    /** The blank for the number of characters at which a shard stops. */
    public static final int BYTES = 3;

    /** The first of the blanks around the targets that are expressions. */
    public static final int TARGETS = 4;

    /**
     * One column of an input.
     *
     * @param schema null if it is computed, so that only a result tells its type
     * @param typeBlank where the name of its type goes in the final query, or -1
     * @param domain PostgreSQL's domain that it has to have there
     * @param demands what must hold of a computed one, called {@link Wire#VALUE}, if a stored one is to act like it
     */
    public record Column(
            String name,
            @Nullable ColumnSchema schema,
            boolean indexed,
            int typeBlank,
            @Nullable String domain,
            List<String> demands) {

        /** One that has no place but in what Kerf writes itself. */
        public Column(String name, @Nullable ColumnSchema schema) {
            this(name, schema, false, -1, null, List.of());
        }
    }

    /**
     * Says that this input's rows matter only if a value of theirs compares in some way with one from elsewhere.
     *
     * @param seesNulls whether a NULL on either side matters too, as for NOT IN
     */
    public record Link(Origin origin, Target target, Comparison operator, boolean seesNulls) {}

    /** Where a link's keys come from. */
    public sealed interface Origin {
        /** Those that have to be gathered first. */
        List<Integer> inputs();

        /** Whether the server may compare by more digits than the keys show. */
        boolean rounded();
    }

    /** A column of another input. */
    public record Lent(int input, int column) implements Origin {
        @Override
        public List<Integer> inputs() {
            return List.of(input);
        }

        @Override
        public boolean rounded() {
            return false;
        }
    }

    /** Values that the finishing source computes. For a recursive CTE it reads the very input that they narrow. */
    public record Computed(Probe probe, boolean rounded) implements Origin {
        @Override
        public List<Integer> inputs() {
            return probe.inputs();
        }
    }

    /**
     * What a link tests. An expression may have parameters, so it always stands in the SQL, between two blanks.
     *
     * @param column as SQL; empty for an expression
     * @param blank the one before an expression; -1 for a column
     * @param shardingColumn the column of the driver that it equals, if that places rows
     * @param alternative whether it stands in one branch of an OR, so that a row may matter without it
     */
    public record Target(
            String column,
            int blank,
            ColumnSchema schema,
            @Nullable String shardingColumn,
            boolean alternative) {
        /** Whether it is no plain column. */
        public boolean isExpression() {
            return blank >= 0;
        }

        void leaveOpen(Map<Integer, String> blanks) {
            if (isExpression()) {
                blanks.put(blank, "1 = 1 OR ");
                blanks.put(blank + 1, " IS NULL");
            }
        }

        void fail(Map<Integer, String> blanks) {
            blanks.put(blank, "1 = 0 AND ");
            blanks.put(blank + 1, " IS NULL");
        }

        void test(String test, Map<Integer, String> blanks) {
            blanks.put(blank, "");
            blanks.put(blank + 1, " " + test);
        }
    }

    /**
     * Counts the rows of a select that surely precede all that a sorted input has left on its shards.
     *
     * @param needsTies whether the order goes on beyond this input, so that rows count only with all their ties
     * @param batchBlank for the number of rows that each shard was asked for
     * @param pageBlank for the number at which the count stops
     */
    public record Check(Probe probe, boolean needsTies, int batchBlank, int pageBlank) {}

    /**
     * What is known of its size before it runs.
     *
     * @param few whether a unique key or a limit bounds it
     * @param share the part of the table that its filters are guessed to leave
     */
    public record Guess(Sizes.Table table, boolean few, double share) {}

    boolean staysInPlace() {
        return blank < 0;
    }

    boolean isIdle(Execution execution) throws SQLException {
        return Boolean.TRUE.equals(idle.value(execution));
    }

    /** The rows that its select needs. No cap lets an input have as many as stand for all. */
    long page(Execution execution) throws SQLException {
        return top != null && top.value(execution) instanceof Long rows ? rows : Integer.MAX_VALUE;
    }

    /** A little more than the page, so that a few rows without a partner cost no second round. */
    long firstBatch(Execution execution) throws SQLException {
        long page = page(execution);
        return check == null
                ? page
                : Math.min(Integer.MAX_VALUE, check.needsTies() ? 2 * page + 1 : page + page / 5 + 1);
    }

    /** What goes into {@link #KEYS}. */
    String conditions(List<String> predicates) {

        return predicates.isEmpty()
                ? ""
                : (filtered || tested ? " AND " : " WHERE ") + String.join(" AND ", predicates);
    }
}
