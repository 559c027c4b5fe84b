package io.kerf.engine.plan.restate;

import io.kerf.api.sql.Span;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** A piece of a statement with gaps, where each run puts values in place of some expressions. */
public record Spliced(List<Template> pieces) {
    /** The gaps are in the order of the text. */
    public static Spliced of(EditSet edits, Span whole, List<Span> gaps) {
        List<Template> pieces = new ArrayList<>();
        int from = whole.start();
        for (Span gap : gaps) {
            pieces.add(edits.compile(new Span(from, gap.start())));
            from = gap.end();
        }
        pieces.add(edits.compile(new Span(from, whole.end())));
        return new Spliced(pieces);
    }

    /** Takes one value for each gap. */
    public void addTo(Phrase phrase, Iterator<String> values) throws SQLException {
        for (int i = 0; i < pieces.size(); i++) {
            (i == 0 ? phrase : phrase.add(" " + values.next() + " ")).add(pieces.get(i));
        }
    }
}
