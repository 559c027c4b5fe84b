package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Divides a query whose followed code only reads, so that it does not matter how often that is called. A select with calls of its
 * own becomes a {@link FilteringList}. In any other query, the parts that have calls give way to their rows. What is sent on the way
 * may have calls in deeper parts, and is divided in its turn.
 */
record ReadingQuery(CallingQuery whole) {

    /** {@code outer} is the WITH that it sees. */
    Stage read(Query query, Span outer, boolean nested) throws SQLException, Obstacle {
        if (!query.locks().isEmpty() || (query.with() != null && outer.end() > 0)) {
            throw new Obstacle("call it without a lock, and outside any second WITH");
        }
        Span with = query.with() == null ? outer : query.with().span();
        List<Node> parts = new ArrayList<>();
        collect(query, parts);
        if (query.body() instanceof Select select
                && (parts.stream().anyMatch(whole::isFollowed) || (whole.mysql && labelsByText(select)))) {
            return new FilteringList(whole, query, select, with).stage(nested);
        }
        parts.sort(Comparator.comparingInt(part -> part.span().start()));
        EditSet edits = whole.draft.logicalEdits();
        List<Template> texts = new ArrayList<>();
        List<Stage> stages = new ArrayList<>();
        SqlText text = SqlText.EMPTY.copy(outer).text(" ");
        int end = query.span().start();
        for (Node part : parts) {
            requireAlone(part);
            text = text.copy(new Span(end, part.span().start()));
            Span seen = query.with() != null && with.contains(part.span()) ? before(part, query.with()) : with;
            texts.add(edits.compile(text.text(part instanceof From.Function ? " (" : " ")));
            text = SqlText.of(" ");
            if (part instanceof From.Function function) {
                String alias = whole.alias(function);
                stages.add(whole.rowsOf(query, function, seen));
                text = SqlText.of(") AS " + whole.bound.dialect().quote(alias) + " ");
            } else if (part instanceof QueryBody body) {
                stages.add(read(CallingQuery.asQuery(body), seen, true));
            } else {
                throw new Obstacle("call it within a SELECT");
            }
            end = part.span().end();
        }
        texts.add(edits.compile(text.copy(new Span(end, query.span().end()))));
        return new Stage.Around(texts, stages);
    }

    /** Finds the outermost calls, and the outermost queries and functions in FROM that have some. */
    private void collect(Node node, List<Node> parts) {
        for (Node child : node.children()) {
            if (whole.hasCalls(child)) {
                if (child instanceof Query
                        || whole.isFollowed(child)
                        || (child instanceof Select && node instanceof QueryBody.SetOperation)
                        || (child instanceof From.Function
                                && child.children().stream().anyMatch(whole::isFollowed))) {
                    parts.add(child);
                } else {
                    collect(child, parts);
                }
            }
        }
    }

    /** Its label must not become the text of some rows. */
    private boolean labelsByText(Select select) {
        return select.items().stream().anyMatch(item -> item.alias() == null && whole.hasCalls(item));
    }

    private void requireAlone(Node part) throws Obstacle {
        if (CallingQuery.within(part, Expr.Column.class).anyMatch(column -> whole.bound
                .itemOf(column)
                .filter(item -> !part.span().contains(item.span()))
                .isPresent())) {
            throw new Obstacle("call it outside a correlated subquery");
        }
    }

    /** The CTEs that a part of one of them sees. */
    private static Span before(Node part, With with) throws Obstacle {
        if (with.recursive()) {
            throw new Obstacle("call it outside a recursive WITH");
        }
        Span seen = Span.at(0);
        for (With.Cte cte : with.tables()) {
            seen = cte.span().end() <= part.span().start()
                    ? new Span(with.span().start(), cte.span().end())
                    : seen;
        }
        return seen;
    }
}
