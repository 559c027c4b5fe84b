package io.kerf.engine.plan.block;

import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.rewrite.Template;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A query that calls functions which Kerf follows. Once they have run, a query without calls or tables takes its place. */
sealed interface Stage permits Stage.Around, ListStage {
    /** One run of it. */
    interface Started {
        /** Makes the calls, unless it has done so. */
        void call() throws SQLException;

        /** Adds the query that takes its place. Before the calls, that has the right types but no rows to go by. */
        Phrase answer(Phrase into) throws SQLException;
    }

    /** The first query that it sends. */
    Template rows();

    /** Reads all that it needs of tables, which must not show what any call writes. */
    Started select(Run run, Values values, Notices notices) throws SQLException;

    /** A query that reads nothing but all the rows of others, of which one stands between each two texts. */
    record Around(List<Template> texts, List<Stage> inner) implements Stage {
        @Override
        public Template rows() {
            return inner.get(0).rows();
        }

        @Override
        public Started select(Run run, Values values, Notices notices) throws SQLException {
            List<Started> started = new ArrayList<>();
            for (Stage each : inner) {
                started.add(each.select(run, values, notices));
            }
            return new Started() {
                @Override
                public void call() throws SQLException {
                    for (Started each : started) {
                        each.call();
                    }
                }

                @Override
                public Phrase answer(Phrase into) throws SQLException {
                    for (int i = 0; i < started.size(); i++) {
                        started.get(i).answer(into.add(texts.get(i)));
                    }
                    return into.add(texts.get(started.size()));
                }
            };
        }
    }
}
