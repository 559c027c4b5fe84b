package io.kerf.engine.parse;

/** Stops a parse: the text is not in the grammar, or is past a limit. */
final class ParseFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Where in the text it was met. */
    final int offset;

    final boolean tooLarge;

    private ParseFailure(int offset, String problem, boolean tooLarge) {
        super(problem, null, false, false);
        this.offset = offset;
        this.tooLarge = tooLarge;
    }

    static ParseFailure at(int offset, String problem) {
        return new ParseFailure(offset, problem, false);
    }

    static ParseFailure tooLarge(int offset, String problem) {
        return new ParseFailure(offset, problem, true);
    }

    static ParseFailure tooDeep(int offset) {
        return tooLarge(
                offset,
                "the statement nests too deeply; the limits are %d levels of parentheses, queries or CASE, and %d in all"
                        .formatted(Parser.MAX_NESTING, Parser.MAX_DEPTH));
    }

    /** The problem, after its line and column. */
    String describe(String sql) {
        int line = 1;
        int lineStart = 0;
        for (int i = 0; i < offset; i++) {
            if (sql.charAt(i) == '\n' || (sql.charAt(i) == '\r' && !sql.startsWith("\n", i + 1))) {
                line++;
                lineStart = i + 1;
            }
        }
        return "line " + line + ", column " + (sql.codePointCount(lineStart, offset) + 1) + ": " + getMessage();
    }
}
