package io.kerf.engine.merge.rows;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Folds the shards' rows for one group into one value, group after group. */
public interface Fold<T> {
    /** Starts a group. */
    void reset();

    void add(ResultSet row) throws SQLException;

    T result() throws SQLException;

    /** Folds that see the same rows. */
    abstract class Composite<T> implements Fold<T> {
        private final Fold<?>[] parts;

        Composite(List<? extends Fold<?>> parts) {
            this.parts = parts.toArray(new Fold<?>[0]);
        }

        @Override
        public void reset() {
            for (Fold<?> part : parts) {
                part.reset();
            }
        }

        @Override
        public void add(ResultSet row) throws SQLException {
            for (Fold<?> part : parts) {
                part.add(row);
            }
        }
    }

    /** A function that may fail as SQL does. */
    @FunctionalInterface
    interface Step<A, B> {
        B apply(A value) throws SQLException;
    }

    static <A, B> Fold<B> map(Fold<A> fold, Step<A, B> function) {
        return new Composite<>(List.of(fold)) {
            @Override
            public B result() throws SQLException {
                return function.apply(fold.result());
            }
        };
    }

    /** The results of several folds, as one. */
    static <A, B> Fold<B> all(List<Fold<A>> folds, Step<List<A>, B> function) {
        return new Composite<>(folds) {
            @Override
            public B result() throws SQLException {
                List<A> results = new ArrayList<>(folds.size());
                for (Fold<A> fold : folds) {
                    results.add(fold.result());
                }
                return function.apply(results);
            }
        };
    }
}
