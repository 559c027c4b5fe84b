package io.kerf.engine.lex;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The key of the plan cache. Two queries or writes have one shape if they differ only in their literals, and those are
 * of the same kinds. Any other two statements have one shape only if they are the same text.
 */
public final class Shape {
    private final Lexed text;
    private final int slots;
    private final int hash;

    Shape(Lexed text) {
        this.text = text;
        this.slots = text.sharesPlans() ? text.literalCount() : 0;
        this.hash = slots == 0 ? text.sql().hashCode() : hashBetweenLiterals();
    }

    private int hashBetweenLiterals() {
        String sql = text.sql();
        int sum = 0;
        for (int gap = 0; gap <= slots; gap++) {
            int end = gapEnd(gap);
            int i = gapStart(gap);
            // Two characters to a step halve the chain of multiplications, each of which waits for the last.
            for (; i + 1 < end; i += 2) {
                sum = 961 * sum + (31 * sql.charAt(i) + sql.charAt(i + 1));
            }
            sum = i < end ? 31 * sum + sql.charAt(i) : sum;
            sum = 31 * sum + (gap < slots ? text.literalKind(gap).hashCode() : 0);
        }
        return sum;
    }

    private int gapStart(int gap) {
        return gap == 0 ? 0 : text.literalEnd(gap - 1);
    }

    private int gapEnd(int gap) {
        return gap == slots ? text.sql().length() : text.literalStart(gap);
    }

    /** The number of characters that the key keeps alive. */
    public int weight() {
        return Math.max(text.sql().length(), text.typed().length());
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public boolean equals(@Nullable Object object) {
        if (!(object instanceof Shape other)
                || hash != other.hash
                || slots != other.slots
                || text.prepared() != other.text.prepared()
                || text.isCounted() != other.text.isCounted()
                || !Objects.equals(text.planHints(), other.text.planHints())
                || !Objects.equals(text.viewer(), other.text.viewer())
                || !Objects.equals(text.syntax(), other.text.syntax())) {
            return false;
        }
        if (slots == 0) {
            return text.sql().equals(other.text.sql());
        }
        for (int gap = 0; gap <= slots; gap++) {
            int start = gapStart(gap);
            int otherStart = other.gapStart(gap);
            int size = gapEnd(gap) - start;
            if (size != other.gapEnd(gap) - otherStart
                    || !text.sql().regionMatches(start, other.text.sql(), otherStart, size)
                    || (gap < slots && text.literalKind(gap) != other.text.literalKind(gap))) {
                return false;
            }
        }
        return true;
    }

    /** The text with the kind of each literal in its place. */
    @Override
    public String toString() {
        StringBuilder shown = new StringBuilder();
        for (int gap = 0; gap <= slots; gap++) {
            shown.append(text.sql(), gapStart(gap), gapEnd(gap));
            shown.append(gap < slots ? "<" + text.literalKind(gap) + ">" : "");
        }
        return shown.toString();
    }
}
