package io.kerf.engine.unit;

import io.kerf.api.error.KerfException;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/**
 * Which question marks stand for one {@code $n} of a PostgreSQL client. The server must get those as one parameter: it
 * infers one type for it, and only then sees that {@code f($1)} is what {@code GROUP BY f($1)} groups by.
 */
public final class Numbering {
    private final int[] numbers;
    private final Syntax syntax;
    private final boolean repeats;

    /** @param numbers the n of each of the application's slots */
    public Numbering(int[] numbers, Syntax syntax) {
        this.numbers = numbers.clone();
        this.syntax = syntax;
        BitSet distinct = new BitSet();
        for (int number : numbers) {
            distinct.set(number);
        }
        this.repeats = distinct.cardinality() < numbers.length;
    }

    /** The n of a slot in a run; 0 if Kerf has computed its value. */
    public int of(int slot, Parameters parameters) {
        int origin = parameters.origin(slot);
        return origin < 0 ? 0 : numbers[origin];
    }

    /** The unit with a question mark only for the first use of each parameter. The driver numbers those from $1. */
    public Unit share(Unit unit, Parameters parameters) throws KerfException {
        int[] slots = unit.slots();
        if (!repeats || slots == null) {
            return unit;
        }
        Lexed text = Lexed.of(unit.sql(), syntax, true);
        Map<Integer, Integer> positions = new HashMap<>();
        StringBuilder sql = new StringBuilder();
        int[] kept = new int[slots.length];
        int count = 0;
        int copied = 0;
        for (int i = 0; i < slots.length; i++) {
            int number = of(slots[i], parameters);
            Integer earlier = number == 0 ? null : positions.putIfAbsent(number, count + 1);
            if (earlier == null) {
                kept[count++] = slots[i];
            } else {
                sql.append(text.sql(), copied, text.parameterOffset(i))
                        .append('$')
                        .append(earlier);
                copied = text.parameterOffset(i) + 1;
            }
        }
        sql.append(text.sql(), copied, text.sql().length());
        return new Unit(unit.source(), sql.toString(), Arrays.copyOf(kept, count), unit.shown());
    }
}
