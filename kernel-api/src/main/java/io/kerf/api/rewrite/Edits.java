package io.kerf.api.rewrite;

import io.kerf.api.sql.Span;

/** The changes to a statement's text. Kerf itself puts in the actual names of tables. */
public interface Edits {
    /**
     * Replaces a span, with its parameters. The new text may copy the span or parts of it, with the edits that lie in
     * there. Spans may nest, but not overlap in part.
     */
    void replace(Span span, SqlText text);

    /**
     * Puts text after a part of the statement, such as an alias after an item. Unlike what is {@linkplain #insert inserted}
     * there, it stays out of copies of that part and of whatever the part ends with.
     */
    void append(Span part, SqlText text);

    /** Inserts text, after whatever was inserted there before. */
    default void insert(int offset, SqlText text) {
        replace(Span.at(offset), text);
    }
}
