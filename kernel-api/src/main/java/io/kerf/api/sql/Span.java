package io.kerf.api.sql;

/** The characters of a statement's text from {@code start} up to, but without, {@code end}. */
public record Span(int start, int end) {
    public Span {
        if (start < 0 || end < start) {
            throw new IllegalArgumentException("not a span: " + start + ".." + end);
        }
    }

    /** The empty span at an offset, where text can be inserted. */
    public static Span at(int offset) {
        return new Span(offset, offset);
    }

    /** Whether the other lies wholly within this one. */
    public boolean contains(Span other) {
        return start <= other.start && other.end <= end;
    }

    /** Its characters in the text that it is a span of. */
    public String textIn(String sql) {
        return sql.substring(start, end);
    }
}
