package io.kerf.engine.rewrite;

import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The edits to one statement, from which its templates are made. */
public final class EditSet implements Edits {

    /** An insertion belongs only to copies that start before {@code owner}. */
    private record Edit(Span span, SqlText text, int owner) {}

    private final Bound bound;
    private final Lexed text;
    /** MySQL's outermost unnamed items by their starts, each followed by those within it. */
    private final NavigableMap<Integer, List<Select.Item>> unnamedItems = new TreeMap<>();

    private final NavigableMap<Integer, List<Edit>> byStart = new TreeMap<>();
    private final Set<Span> labelled = new HashSet<>();
    private final IdentityHashMap<Operand, Integer> slots = new IdentityHashMap<>();
    private int nextSlot;

    EditSet(Bound bound) {
        this.bound = bound;
        this.text = bound.lexed();
        this.nextSlot = text.parameterCount();
        if (bound.dialect() == Dialect.MYSQL) {
            bound.all(Select.Item.class).stream()
                    .filter(item -> item.alias() == null
                            && !(item.expr() instanceof Expr.Column || item.expr() instanceof Expr.Star))
                    .sorted(Comparator.comparingInt(item -> item.span().start()))
                    .forEach(this::noteUnnamed);
        }
    }

    private void noteUnnamed(Select.Item item) {
        Map.Entry<Integer, List<Select.Item>> last = unnamedItems.lastEntry();
        boolean within = last != null && last.getValue().get(0).span().contains(item.span());
        unnamedItems
                .computeIfAbsent(within ? unnamedItems.lastKey() : item.span().start(), start -> new ArrayList<>())
                .add(item);
    }

    /** A copy to add more edits to. Its templates take slots after those that this set has given out so far. */
    public EditSet fork() {
        EditSet fork = new EditSet(bound);
        byStart.forEach((start, edits) -> fork.byStart.put(start, new ArrayList<>(edits)));
        fork.labelled.addAll(labelled);
        fork.nextSlot = nextSlot;
        return fork;
    }

    /** A set without these edits, whose templates have the tables' logical names. It takes slots as a fork does. */
    public EditSet unedited() {
        EditSet blank = new EditSet(bound);
        blank.nextSlot = nextSlot;
        return blank;
    }

    /** Makes executable comments plain code, so that a copy may begin or end within one. */
    public void unwrapComments() {
        text.codeMarks().forEach(mark -> add(new Edit(mark, SqlText.of(" "), mark.start())));
    }

    @Override
    public void replace(Span span, SqlText replacement) {
        SqlText spaced = replacement;
        if (span.start() < span.end()) {
            spaced = isGlued(span.start(), span.start() - 1) ? SqlText.of(" ").append(spaced) : spaced;
            spaced = isGlued(span.end() - 1, span.end()) ? spaced.text(" ") : spaced;
        }
        add(new Edit(span, spaced, span.start()));
        keepLabelsAround(span);
    }

    @Override
    public void append(Span part, SqlText addition) {
        Span end = Span.at(part.end());
        add(new Edit(end, addition, part.start()));
        keepLabelsAround(end);
    }

    private void keepLabelsAround(Span span) {
        Map.Entry<Integer, List<Select.Item>> before = unnamedItems.floorEntry(span.start());
        if (before != null) {
            before.getValue().stream()
                    .filter(item -> item.span().contains(span)
                            && span.start() < item.span().end())
                    .forEach(this::keepLabel);
        }
    }

    /** The alias that an item needs once it is replaced, as SQL. Empty where the database has no such need. */
    public String aliasFor(Select.Item item) {
        return bound.dialect() == Dialect.MYSQL && item.alias() == null
                ? " AS " + MySqlLabels.quoted(bound.text(item.span()))
                : "";
    }

    /** Takes back the alias that a table was given, because its whole mention is going to be replaced. False if it had none. */
    public boolean dropAlias(Scan scan) {
        return byStart.getOrDefault(scan.aliasOffset(), new ArrayList<>()).removeIf(EditSet::isInsertion);
    }

    /** Whether only a quote sets a word apart from its neighbour, as in {@code FROM"t"}. */
    private boolean isGlued(int edge, int neighbour) {
        String sql = text.sql();
        return neighbour >= 0
                && neighbour < sql.length()
                && (sql.charAt(edge) == '"' || sql.charAt(edge) == '`')
                && Character.isJavaIdentifierPart(sql.charAt(neighbour));
    }

    /** MySQL labels a column with the text of its expression, which an edit would change. */
    private void keepLabel(Select.Item item) {
        if (labelled.add(item.span())) {
            add(new Edit(
                    Span.at(item.span().end()),
                    SqlText.of(" AS ").append(label(item)),
                    item.span().start()));
        }
    }

    /** That which MySQL gives an item without an alias, in quotes. */
    public SqlText label(Select.Item item) {
        String typed = bound.text(item.span());
        int first = text.firstParameterFrom(item.span().start());
        int end = text.firstParameterFrom(item.span().end());
        // The label of a subquery's item shows nowhere.
        boolean varies = first < end
                && bound.all(Expr.class).stream()
                        .noneMatch(outer -> !item.span().contains(outer.span())
                                && outer.span().contains(item.span()));
        Optional<ParameterLabel.Spelling> spelling =
                varies ? ParameterLabel.spelling(bound.catalog()) : Optional.empty();
        if (spelling.isEmpty()) {
            return SqlText.of(MySqlLabels.quoted(typed));
        }
        List<String> pieces = new ArrayList<>();
        int from = item.span().start();
        for (int parameter = first; parameter < end; parameter++) {
            pieces.add(text.sql().substring(from, text.parameterOffset(parameter)));
            from = text.parameterOffset(parameter) + 1;
        }
        pieces.add(text.sql().substring(from, item.span().end()));
        return SqlText.EMPTY.value(new ParameterLabel(pieces, first, spelling.get()));
    }

    private void add(Edit edit) {
        List<Edit> here = byStart.computeIfAbsent(edit.span().start(), start -> new ArrayList<>());
        int length = edit.span().end() - edit.span().start();
        // Insertions come first, in order. Then the widest, and of two equal ones the later, which may copy the other.
        int at = 0;
        while (at < here.size()
                && (isInsertion(here.get(at))
                        || (length > 0
                                && here.get(at).span().end() > edit.span().end()))) {
            at++;
        }
        here.add(at, edit);
    }

    private static boolean isInsertion(Edit edit) {
        return edit.span().start() == edit.span().end();
    }

    /** A slot of the run's parameters that the caller fills itself; {@link Template.Slot} puts it in the text. */
    public int newSlot() {
        return nextSlot++;
    }

    public Template compile(Span span) {
        return compile(SqlText.EMPTY.copy(span));
    }

    public Template compile(SqlText sql) {
        Template.Builder template = new Template.Builder(text.prepared());
        append(sql, template, Collections.newSetFromMap(new IdentityHashMap<>()));
        return template.build();
    }

    /** {@code open} holds the edits that are being expanded, which a copy within them must not meet again. */
    private void append(SqlText sql, Template.Builder into, Set<Edit> open) {
        for (SqlText.Part part : sql.parts()) {
            if (part instanceof SqlText.Text plain) {
                into.text(plain.sql());
            } else if (part instanceof SqlText.Copy copy) {
                copy(copy.span(), into, open);
            } else if (part instanceof SqlText.Blank blank) {
                into.blank(blank.index());
            } else if (part instanceof SqlText.PerNode perNode) {
                into.perNode((Scan) perNode.table(), perNode.sql());
            } else if (((SqlText.Value) part).operand() instanceof ParameterLabel label) {
                into.label(label);
            } else {
                Operand operand = ((SqlText.Value) part).operand();
                into.value(
                        operand,
                        operand instanceof Template.Slot slot
                                ? slot.slot()
                                : slots.computeIfAbsent(operand, key -> newSlot()));
            }
        }
    }

    private void copy(Span span, Template.Builder into, Set<Edit> open) {
        int from = span.start();
        for (List<Edit> edits :
                byStart.subMap(span.start(), true, span.end(), true).values()) {
            for (Edit edit : edits) {
                if (edit.span().start() >= from && belongs(edit, span, open)) {
                    original(from, edit.span().start(), into);
                    open.add(edit);
                    append(edit.text(), into, open);
                    open.remove(edit);
                    from = edit.span().end();
                }
            }
        }
        original(from, span.end(), into);
    }

    private boolean belongs(Edit edit, Span span, Set<Edit> open) {
        if (open.contains(edit) || !span.contains(edit.span())) {
            return false;
        }
        if (!isInsertion(edit)) {
            return true;
        }
        // One at the edge of a replaced span lies outside it, and is met there.
        int at = edit.span().start();
        boolean atEdge = open.stream()
                .anyMatch(outer -> outer.span().start() == at || outer.span().end() == at);
        return !atEdge
                && (span.start() < edit.owner() || (at <= bound.syntax().span().start() && at < span.end()));
    }

    /** The text as typed, with holes for its literals and a note of its parameters. */
    private void original(int start, int end, Template.Builder into) {
        int parameter = text.firstParameterFrom(start);
        int literal = text.firstLiteralFrom(start);
        int from = start;
        while (true) {
            int literalAt = literal < text.literalCount() ? text.literalStart(literal) : Integer.MAX_VALUE;
            int parameterAt = parameter < text.parameterCount() ? text.parameterOffset(parameter) : Integer.MAX_VALUE;
            int next = Math.min(literalAt, parameterAt);
            if (next >= end) {
                into.text(text.sql().substring(from, end));
                return;
            }
            into.text(text.sql().substring(from, next));
            if (literalAt < parameterAt) {
                into.literal(literal);
                from = text.literalEnd(literal++);
            } else {
                into.parameter(parameter++);
                from = next + 1;
            }
        }
    }
}
