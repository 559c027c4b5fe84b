package io.kerf.api.sql;

import java.util.List;

/** A WITH clause. */
public record With(Span span, boolean recursive, List<Cte> tables) implements Node {

    /**
     * One named query. In PostgreSQL its body can also be a write.
     *
     * @param materialized whether it says so
     */
    public record Cte(Span span, Identifier name, List<Identifier> columns, Statement body, boolean materialized)
            implements Node {
        @Override
        public List<Node> children() {
            return Children.of(body);
        }
    }

    @Override
    public List<Node> children() {
        return Children.of(tables);
    }
}
