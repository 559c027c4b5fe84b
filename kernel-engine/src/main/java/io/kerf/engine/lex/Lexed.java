package io.kerf.engine.lex;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.Execution;
import io.kerf.api.run.HintSet;
import io.kerf.api.sql.Span;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A statement's text, with the places of its literals and parameters. It is immutable. */
public final class Lexed {
    /** The most characters that a statement may have. */
    public static final int MAX_LENGTH = 32 << 20;

    private static final int[] NONE = {};
    private static final List<Lexeme> KINDS = List.of(Lexeme.values());
    private static final List<String> SHARING_VERBS =
            List.of("SELECT", "INSERT", "UPDATE", "DELETE", "WITH", "REPLACE", "MERGE", "VALUES", "(");

    private final String sql;
    private final Syntax syntax;
    private final boolean prepared;

    /** For each literal its start, and its end times 16 plus its kind. */
    private int[] literals = NONE;

    private int literalCount;
    private int[] parameters = NONE;
    private int parameterCount;
    private boolean sharesPlans;

    /** The scan stopped early, at more values than can be planned. The parser refuses such a text. */
    private boolean overflows;

    private String typed;
    private HintSet hints = HintSet.NONE;
    private HintSet planHints = HintSet.NONE;
    private @Nullable Viewer viewer;
    private boolean counted;

    private Lexed(String sql, Syntax syntax, boolean prepared) {
        this.sql = sql;
        this.typed = sql;
        this.syntax = syntax;
        this.prepared = prepared;
    }

    /**
     * Never fails on bad SQL, only on a bad hint or past the size limit.
     *
     * @param prepared whether a question mark is a parameter
     */
    public static Lexed of(String sql, Syntax syntax, boolean prepared) throws KerfException {
        if (sql.length() > MAX_LENGTH) {
            throw tooLong();
        }
        HintComments.Found found = HintComments.find(sql, syntax, prepared);
        Lexed text = new Lexed(found == null ? sql : found.sql(), syntax, prepared);
        text.scan();
        if (!text.fits()) {
            throw new KerfException(ErrorCode.TOO_LARGE, "The statement " + HeapShare.problem());
        }
        if (found != null) {
            text.typed = sql;
            text.hints = found.hints();
            text.planHints = found.hints().ofPlan();
        }
        return text;
    }

    /** The same text, to be planned under a thread's hints as well. */
    public Lexed under(HintSet scope) {
        if (!scope.shapesPlan()) {
            return this;
        }
        Lexed text = withSameHints(sql, prepared);
        text.planHints = scope.over(hints).ofPlan();
        return text;
    }

    /** The same text, to be planned for one client of a proxy. */
    public Lexed seenBy(Viewer client) {
        Lexed text = withSameHints(sql, prepared);
        text.viewer = client;
        return text;
    }

    /** Null unless its plan is for one client of a proxy alone. */
    public @Nullable Viewer viewer() {
        return viewer;
    }

    /** The same text as a statement of a MariaDB procedure, whose CALL counts the rows that its functions write. */
    public Lexed counted() {
        Lexed text = withSameHints(sql, prepared);
        text.counted = true;
        return text;
    }

    public boolean isCounted() {
        return counted;
    }

    /** The statement that some pieces of this one make up. */
    public Lexed excerpt(List<Span> pieces) {
        StringBuilder kept = new StringBuilder();
        pieces.forEach(piece -> kept.append(sql, piece.start(), piece.end()));
        return withSameHints(kept.toString(), prepared);
    }

    /** Another text for the same statement, with its hints. */
    public Lexed rewritten(String other) throws KerfException {
        return withSameHints(limited(other), prepared);
    }

    /** As {@link #rewritten}, for a text that has no parameters, and whose values the driver then gets as text. */
    public Lexed unprepared(String other) throws KerfException {
        return withSameHints(limited(other), false);
    }

    /** As {@link #unprepared(String)}, for stored code that has an sql_mode of its own. */
    public Lexed unprepared(String other, Syntax own) throws KerfException {
        return withSameHints(limited(other), false, own);
    }

    private static String limited(String other) throws KerfException {
        if (other.length() > MAX_LENGTH) {
            throw tooLong();
        }
        return other;
    }

    private Lexed withSameHints(String other, boolean prepared) {
        return withSameHints(other, prepared, syntax);
    }

    private Lexed withSameHints(String other, boolean prepared, Syntax syntax) {
        Lexed text = new Lexed(other, syntax, prepared);
        text.scan();
        text.typed = typed;
        text.hints = hints;
        text.planHints = planHints;
        text.viewer = viewer;
        text.counted = counted;
        return text;
    }

    /** The text as it came, with its hints. */
    public String typed() {
        return typed;
    }

    /** The hints of its comments. */
    public HintSet hints() {
        return hints;
    }

    /** The hints that its plan is made under. */
    public HintSet planHints() {
        return planHints;
    }

    static KerfException tooLong() {
        return new KerfException(
                ErrorCode.TOO_LARGE, "The statement is longer than the limit of 32 MB (" + MAX_LENGTH + " characters)");
    }

    private boolean fits() {
        return HeapShare.holds(sql.length(), 0, literalCount + parameterCount);
    }

    private void scan() {
        Lexer lexer = new Lexer(sql, syntax, prepared);
        Lexeme kind = lexer.next();
        for (int i = 0; i < SHARING_VERBS.size() && !sharesPlans; i++) {
            sharesPlans = lexer.is(SHARING_VERBS.get(i));
        }
        boolean ended = false;
        Set<String> numbered = null;
        for (; kind != Lexeme.END && !overflows; kind = lexer.next()) {
            sharesPlans &= !ended;
            if (kind.literal != null) {
                addLiteral(lexer.start, lexer.position, kind);
            } else if (kind == Lexeme.SYMBOL) {
                ended = sql.charAt(lexer.start) == ';';
            } else if (kind == Lexeme.PARAMETER) {
                addParameter(lexer.start);
            } else if (kind == Lexeme.NUMBERED_PARAMETER) {
                // The parser does not take these. The count lets such a statement pass through as it is.
                numbered = numbered == null ? new HashSet<>() : numbered;
                if (numbered.add(lexer.text().substring(1))) {
                    addParameter(lexer.start);
                }
            }
        }
    }

    /** What opens and closes each executable comment that the server runs. */
    public List<Span> codeMarks() {
        List<Span> marks = new ArrayList<>();
        Lexer lexer = new Lexer(sql, syntax, prepared);
        lexer.marks = marks;
        boolean more = sql.contains("/*");
        while (more) {
            more = lexer.next() != Lexeme.END;
        }
        return marks;
    }

    private void addLiteral(int start, int end, Lexeme kind) {
        if (2 * literalCount == literals.length) {
            overflows = !fits();
            literals = Arrays.copyOf(literals, Math.max(8, 2 * literals.length));
        }
        literals[2 * literalCount] = start;
        literals[2 * literalCount + 1] = end << 4 | KINDS.indexOf(kind);
        literalCount++;
    }

    private void addParameter(int offset) {
        if (parameterCount == parameters.length) {
            overflows = !fits();
            parameters = Arrays.copyOf(parameters, Math.max(4, 2 * parameters.length));
        }
        parameters[parameterCount++] = offset;
    }

    /** The text without its hints. All offsets refer to this. */
    public String sql() {
        return sql;
    }

    public Syntax syntax() {
        return syntax;
    }

    public boolean prepared() {
        return prepared;
    }

    public int parameterCount() {
        return parameterCount;
    }

    /** The offset of a question mark, counted from 0. */
    public int parameterOffset(int index) {
        return parameters[Objects.checkIndex(index, parameterCount)];
    }

    /** The index of the first parameter at or after an offset. */
    public int firstParameterFrom(int offset) {
        int low = 0;
        int high = parameterCount;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (parameterOffset(middle) < offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    public int literalCount() {
        return literalCount;
    }

    public int literalStart(int slot) {
        return literals[2 * Objects.checkIndex(slot, literalCount)];
    }

    public int literalEnd(int slot) {
        return literals[2 * Objects.checkIndex(slot, literalCount) + 1] >> 4;
    }

    /** The slot of the first literal that ends after an offset. */
    public int firstLiteralFrom(int offset) {
        int low = 0;
        int high = literalCount;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (literalEnd(middle) <= offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** The value as {@link Execution#literal} describes it. It is read anew on each call. */
    public Object literalValue(int slot) {
        return Literals.value(sql, literalStart(slot), literalEnd(slot), literalKind(slot), syntax);
    }

    Lexeme literalKind(int slot) {
        return KINDS.get(literals[2 * slot + 1] & 0xF);
    }

    /**
     * Whether it is one query or write. In any other text a string may be a name or a body of code, so that its plan
     * holds for its own literals alone.
     */
    public boolean sharesPlans() {
        return sharesPlans;
    }

    /** The key of its plan. */
    public Shape shape() {
        return new Shape(this);
    }
}
