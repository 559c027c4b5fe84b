package io.kerf.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/**
 * Samples of several subjects that took turns, so that all met the same disturbances. The order changes in each
 * round.
 */
final class Rounds<T> {
    interface Turn<T> {
        T take(int subject) throws Exception;
    }

    private final int subjects;
    private final List<List<T>> rounds = new ArrayList<>();
    private int played;

    Rounds(int subjects) {
        this.subjects = subjects;
    }

    static <T> Rounds<T> of(int subjects, int count, Turn<T> turn) throws Exception {
        Rounds<T> rounds = new Rounds<>(subjects);
        for (int i = 0; i < count; i++) {
            rounds.play(turn);
        }
        return rounds;
    }

    /** Gives the round's samples, in the order of the subjects. */
    List<T> play(Turn<T> turn) throws Exception {
        // A turn leaves the scheduler in a state that the next one feels, so each subject follows each other as often.
        int step = played / subjects % 2 == 0 ? 1 : -1;
        Map<Integer, T> taken = new TreeMap<>();
        for (int i = 0; i < subjects; i++) {
            int subject = Math.floorMod(played + step * i, subjects);
            taken.put(subject, turn.take(subject));
        }
        played++;
        List<T> samples = List.copyOf(taken.values());
        rounds.add(samples);
        return samples;
    }

    /** The rounds so far were the warm-up. */
    void forget() {
        rounds.clear();
    }

    /** Of a figure that is worked out within each round. */
    double median(ToDoubleFunction<List<T>> figure) {
        double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
        return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
    }

    double median(int subject, ToDoubleFunction<T> figure) {
        return median(round -> figure.applyAsDouble(round.get(subject)));
    }

    /** What a subject takes beyond the first. */
    double added(int subject, ToDoubleFunction<T> figure) {
        return median(round -> figure.applyAsDouble(round.get(subject)) - figure.applyAsDouble(round.get(0)));
    }

    double ratio(int subject, int other, ToDoubleFunction<T> figure) {
        return median(round -> figure.applyAsDouble(round.get(subject)) / figure.applyAsDouble(round.get(other)));
    }
}
