package io.kerf.proxy.postgres.sql;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.unit.Numbering;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.postgres.type.Argument;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A statement in JDBC's form: a question mark for each {@code $n}, and two for one that is an operator. */
public final class Placeholders {
    private static final int MAX_NUMBER = 65_535;

    private final String sql;
    private final int[] numbers;
    private final Numbering numbering;
    private final BitSet used = new BitSet();
    private final BitSet limits = new BitSet();

    /** @param casts the type to cast a parameter to, by its index from 0 */
    public Placeholders(String text, Syntax syntax, Map<Integer, String> casts) throws ServerError {
        this(text, syntax, casts, Set.of());
    }

    /** @param columns the question marks, from 0, that are a whole column, which a cast would give a name */
    public Placeholders(String text, Syntax syntax, Map<Integer, String> casts, Set<Integer> columns)
            throws ServerError {
        int slot = 0;
        StringBuilder converted = new StringBuilder();
        IntStream.Builder found = IntStream.builder();
        int copied = 0;
        int limited = -1;
        for (Scanner tokens = new Scanner(text, syntax); !tokens.atEnd(); tokens.next()) {
            String symbol = tokens.isSymbol() ? tokens.text() : "";
            boolean parameter = symbol.length() > 1 && symbol.startsWith("$");
            if (parameter || symbol.contains("?")) {
                converted.append(text, copied, tokens.start());
                // Two question marks that touched would be read as one operator.
                if (copied > 0 && tokens.start() == copied) {
                    converted.append(' ');
                }
                copied = tokens.end();
            }
            if (parameter) {
                int number = number(symbol);
                String cast = casts.get(number - 1);
                converted.append(cast == null ? "?" : "CAST(? AS " + cast + ")");
                converted.append(columns.contains(slot++) && cast != null ? " AS \"?column?\"" : "");
                found.add(number);
                used.set(number - 1);
                limited = limited == 0 ? number : -1;
            } else {
                converted.append(symbol.contains("?") ? symbol.replace("?", "??") : "");
                if (limited > 0 && !tokens.isSymbol()) {
                    limits.set(limited - 1);
                }
                limited = tokens.is("LIMIT") || tokens.is("OFFSET") || tokens.is("FIRST") || tokens.is("NEXT") ? 0 : -1;
            }
        }
        if (limited > 0) {
            limits.set(limited - 1);
        }
        sql = copied == 0 ? text : converted.append(text, copied, text.length()).toString();
        numbers = found.build().toArray();
        numbering = new Numbering(numbers, syntax);
    }

    private static int number(String symbol) throws ServerError {
        int number = symbol.length() > 9 ? 0 : Integer.parseInt(symbol.substring(1));
        if (number < 1 || number > MAX_NUMBER) {
            throw new ServerError("42P02", "there is no parameter " + symbol);
        }
        return number;
    }

    public String sql() {
        return sql;
    }

    /** The n of each question mark. */
    public List<Integer> numbers() {
        return IntStream.of(numbers).boxed().toList();
    }

    /** The highest n. */
    public int count() {
        return used.length();
    }

    /** Whether the parameter with this index from 0 occurs. */
    public boolean uses(int index) {
        return used.get(index);
    }

    /** Whether a parameter is all of a LIMIT or OFFSET, and so a bigint. */
    public boolean isLimit(int index) {
        return limits.get(index);
    }

    public Numbering numbering() {
        return numbering;
    }

    /** Takes one argument for each n. */
    public Parameters bind(List<Argument> arguments) throws SQLException {
        Parameters parameters = new Parameters(numbers.length);
        parameters.numbering(numbering);
        for (int slot = 0; slot < numbers.length; slot++) {
            arguments.get(numbers[slot] - 1).setIn(parameters, slot);
        }
        return parameters;
    }
}
