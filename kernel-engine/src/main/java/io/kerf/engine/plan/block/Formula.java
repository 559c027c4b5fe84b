package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Span;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** A piece of a query, with numbered holes where it had columns and calls: one between each two texts. */
record Formula(List<Template> texts, List<Integer> holes) {
    /** Adds the SQL for a hole. */
    @FunctionalInterface
    interface Filler {
        void fill(int hole, Phrase into) throws SQLException;
    }

    static Formula of(SqlText sql, Map<Span, Integer> all, EditSet edits) {
        List<Span> outermostFirst = all.keySet().stream()
                .sorted(Comparator.comparingInt(Span::start).thenComparingInt(span -> -span.end()))
                .toList();
        Formula formula = new Formula(new ArrayList<>(), new ArrayList<>());
        SqlText text = SqlText.EMPTY;
        for (SqlText.Part part : sql.parts()) {
            if (!(part instanceof SqlText.Copy copy)) {
                text = text.append(new SqlText(List.of(part)));
                continue;
            }
            Span rest = copy.span();
            for (Span hole : outermostFirst) {
                if (rest.contains(hole)) {
                    formula.texts.add(edits.compile(
                            text.copy(new Span(rest.start(), hole.start())).text(" ")));
                    formula.holes.add(all.get(hole));
                    text = SqlText.of(" ");
                    rest = new Span(hole.end(), rest.end());
                }
            }
            text = text.copy(rest);
        }
        formula.texts.add(edits.compile(text));
        return formula;
    }

    Phrase addTo(Phrase phrase, Filler filler) throws SQLException {
        for (int i = 0; i < holes.size(); i++) {
            filler.fill(holes.get(i), phrase.add(texts.get(i)));
        }
        return phrase.add(texts.get(holes.size()));
    }
}
