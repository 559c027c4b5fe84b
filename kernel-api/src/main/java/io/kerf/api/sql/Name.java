package io.kerf.api.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A name with its qualifiers, such as {@code public.t_order}. */
public record Name(Span span, List<Identifier> parts) {
    /** What Kerf puts after the quoted name of a MySQL stored function, to tell it from a built-in one. */
    public static final String STORED = "/*kerf_stored*/";

    /** Whether it ends with {@link #STORED}. */
    public boolean isMarkedStored() {
        return parts.size() == 1
                && last().quoted()
                && span.end() - last().span().end() == STORED.length();
    }

    /** The name itself, without its qualifiers. */
    public Identifier last() {
        return parts.get(parts.size() - 1);
    }

    /** The part before the last: a table's schema, or in MySQL its database. */
    public @Nullable Identifier qualifier() {
        return parts.size() > 1 ? parts.get(parts.size() - 2) : null;
    }
}
