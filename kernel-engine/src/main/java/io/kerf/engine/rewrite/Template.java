package io.kerf.engine.rewrite;

import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.DataNode;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.unit.Parameters;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** SQL with holes for the literals of a run, the names on a shard, and values that Kerf computes. Immutable. */
public final class Template {

    /** Stands for a slot of the run's parameters that the plan fills itself. */
    public record Slot(int slot) implements Operand {
        @Override
        public @Nullable Object value(Execution execution) {
            throw new IllegalStateException("the plan fills this slot");
        }
    }

    /** As {@link Slot}, but written into the text even of a prepared statement. */
    public record Inline(Operand operand) implements Operand {
        @Override
        public @Nullable Object value(Execution execution) throws SQLException {
            return operand.value(execution);
        }
    }

    private sealed interface Hole {}

    private record LiteralHole(int slot) implements Hole {}

    private record ValueHole(int slot) implements Hole {}

    private record BlankHole(int index) implements Hole {}

    private record LabelHole(ParameterLabel label) implements Hole {}

    /** {@code spelled} is filled as nodes are met; a race only computes the same text twice. */
    private static final class NameHole implements Hole {
        final int scan;
        final List<DataNode> nodes;
        final Function<DataNode, String> sql;

        @Nullable
        String @Nullable [] spelled;

        NameHole(Scan scan, Function<DataNode, String> sql) {
            this.scan = scan.index();
            this.nodes = scan.placement().nodes();
            this.sql = sql;
        }

        String at(int node) {
            @Nullable String[] known = spelled;
            if (known == null) {
                known = new String[Math.min(nodes.size(), REMEMBERED_NAMES)];
                spelled = known;
            }
            String name = node < known.length ? known[node] : null;
            if (name == null) {
                name = sql.apply(nodes.get(node));
                if (node < known.length) {
                    known[node] = name;
                }
            }
            return name;
        }
    }

    private record Computed(Operand operand, int slot) {}

    private static final int REMEMBERED_NAMES = 64;

    /** One more than there are holes: the text before each, and after the last. */
    private final String[] texts;

    private final Hole[] holes;
    private final Computed[] computed;
    private final int @Nullable [] slots;
    private final int length;
    private final boolean reusable;

    private Template(Builder builder) {
        texts = builder.texts.toArray(String[]::new);
        holes = builder.holes.toArray(Hole[]::new);
        computed = builder.computed.toArray(Computed[]::new);
        slots = builder.prepared
                ? builder.slots.stream().mapToInt(Integer::intValue).toArray()
                : null;
        length = builder.texts.stream().mapToInt(String::length).sum() + 16 * holes.length;
        reusable = builder.prepared
                && builder.holes.stream().allMatch(hole -> hole instanceof LiteralHole || hole instanceof NameHole);
    }

    /** The slot of each question mark, or null if the statement is not a prepared one. Do not change it. */
    public int @Nullable [] slots() {
        return slots;
    }

    /** Whether one statement text always gives the same SQL for a shard. */
    public boolean reusable() {
        return reusable;
    }

    /**
     * A plain statement as a prepared one, where each of these literals is the parameter with its position in the list.
     * Null if anything else varies within a shard, or if a question mark could be mistaken.
     */
    public @Nullable Template withParameters(List<Integer> literals) {
        if (slots != null || Arrays.stream(texts).anyMatch(text -> text.contains("?"))) {
            return null;
        }
        Builder lifted = new Builder(true);
        for (int i = 0; i < holes.length; i++) {
            lifted.text(texts[i]);
            if (holes[i] instanceof LiteralHole literal && literals.contains(literal.slot())) {
                lifted.parameter(literals.indexOf(literal.slot()));
            } else if (holes[i] instanceof NameHole) {
                lifted.hole(holes[i]);
            } else {
                return null;
            }
        }
        lifted.text(texts[holes.length]);
        return lifted.build();
    }

    /** Computes this run's values. Call it once, before rendering for any shard. */
    public void evaluate(Execution execution, Parameters parameters) throws SQLException {
        for (Computed value : computed) {
            parameters.setComputed(value.slot(), value.operand().value(execution));
        }
    }

    /** As {@link #evaluate}, but only those that the text cannot do without. */
    public void evaluateInlined(Execution execution, Parameters parameters) throws SQLException {
        for (Computed value : computed) {
            if (value.operand() instanceof Inline) {
                parameters.setComputed(value.slot(), value.operand().value(execution));
            }
        }
    }

    /** The SQL for a shard, given as the position of each table's node by {@link Scan#index()}. */
    public String render(int[] nodes, Call call) throws SQLException {
        if (holes.length == 0) {
            return texts[0];
        }
        StringBuilder sql = new StringBuilder(length);
        render(nodes, call, sql);
        return sql.toString();
    }

    public void render(int[] nodes, Call call, StringBuilder sql) throws SQLException {
        render(nodes, call, Template::noBlank, sql);
    }

    public void render(int[] nodes, Call call, IntFunction<String> blanks, StringBuilder sql) throws SQLException {
        Lexed text = call.text();
        for (int i = 0; i < holes.length; i++) {
            sql.append(texts[i]);
            Hole hole = holes[i];
            if (hole instanceof LiteralHole literal) {
                sql.append(text.sql(), text.literalStart(literal.slot()), text.literalEnd(literal.slot()));
            } else if (hole instanceof BlankHole blank) {
                sql.append(blanks.apply(blank.index()));
            } else if (hole instanceof LabelHole label) {
                sql.append(label.label().sql(call));
            } else if (hole instanceof NameHole name) {
                sql.append(name.at(nodes[name.scan]));
            } else {
                sql.append(text.syntax().literal(call.parameters().value(((ValueHole) hole).slot())));
            }
        }
        sql.append(texts[holes.length]);
    }

    private static String noBlank(int index) {
        throw new IllegalStateException("only a fragment or a final query can have blanks");
    }

    static final class Builder {
        private final boolean prepared;
        private final List<String> texts = new ArrayList<>();
        private final List<Hole> holes = new ArrayList<>();
        private final List<Computed> computed = new ArrayList<>();
        private final BitSet computedSlots = new BitSet();
        private final List<Integer> slots = new ArrayList<>();
        private final StringBuilder pending = new StringBuilder();

        Builder(boolean prepared) {
            this.prepared = prepared;
        }

        void text(String sql) {
            pending.append(sql);
        }

        void parameter(int slot) {
            pending.append('?');
            slots.add(slot);
        }

        void blank(int index) {
            hole(new BlankHole(index));
        }

        void label(ParameterLabel label) {
            hole(new LabelHole(label));
        }

        void literal(int slot) {
            hole(new LiteralHole(slot));
        }

        void perNode(Scan scan, Function<DataNode, String> sql) {
            hole(new NameHole(scan, sql));
        }

        void value(Operand operand, int slot) {
            if (!(operand instanceof Slot) && !computedSlots.get(slot)) {
                computedSlots.set(slot);
                computed.add(new Computed(operand, slot));
            }
            // In a plain statement a question mark may be an operator, so it cannot become a prepared one.
            if (prepared && !(operand instanceof Inline)) {
                parameter(slot);
            } else {
                hole(new ValueHole(slot));
            }
        }

        private void hole(Hole hole) {
            // A long list has the same text between all its values.
            String last = texts.isEmpty() ? "" : texts.get(texts.size() - 1);
            texts.add(last.contentEquals(pending) ? last : pending.toString());
            pending.setLength(0);
            holes.add(hole);
        }

        Template build() {
            texts.add(pending.toString());
            return new Template(this);
        }
    }
}
