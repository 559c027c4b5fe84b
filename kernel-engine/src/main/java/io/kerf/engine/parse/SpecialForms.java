package io.kerf.engine.parse;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.ReservedWords;
import io.kerf.engine.lex.Syntax;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Marks the words of constructs with a syntax of their own, such as {@code xmlelement(NAME a, …)}. */
final class SpecialForms extends Forms {
    /** Reserved words that PostgreSQL takes for a label without AS. None can end an item in another way. */
    private static final Set<String> BARE_LABELS = ReservedWords.words("""
            ALL AND ASC BETWEEN BOTH CASE CHECK COLLATE COLUMN CONSTRAINT CROSS DEFAULT DESC ELSE FOREIGN FULL ILIKE IN
            INNER IS JOIN LEADING LEFT LIKE NATURAL NOT ONLY OR OUTER PRIMARY REFERENCES RIGHT SET TABLE THEN TRAILING
            UNIQUE USING WHEN
            """);

    /** These are labels only after a whole value. */
    private static final Set<String> LABELS_AFTER_VALUE = ReservedWords.words(
            "ASYMMETRIC CONCURRENTLY DISTINCT FALSE LATERAL NULL SELECT SIMILAR SYMMETRIC TABLESAMPLE TRUE VARIADIC");

    private static final Set<String> ITEM_ENDS =
            ReservedWords.words(", FROM ) ; WHERE UNION INTERSECT EXCEPT ORDER LIMIT INTO");

    /** After these, MariaDB reads .t as t. */
    private static final Set<String> BEFORE_NAME =
            ReservedWords.words("SELECT FROM JOIN STRAIGHT_JOIN WHERE ON AND OR BY HAVING , ( = < > <= >= <> + -");

    private static final Set<String> AFTER_FROM = ReservedWords.words("WHERE BY HAVING UPDATE RETURNING SET");
    private static final Set<String> NORMAL_FORMS = Set.of("NFC", "NFD", "NFKC", "NFKD");
    private static final Set<String> COLUMN_OPTIONS = Set.of("PATH", "DEFAULT");

    /** The first long-term release that reserves the word. */
    private static final int MYSQL_WITH_QUALIFY = 80400;

    /** The parentheses of DISTINCT ON and OPERATOR, which no value ends with. */
    private final BitSet beforeValues = new BitSet();

    private SpecialForms(Tokens tokens) {
        super(tokens);
    }

    static void settle(Tokens tokens, Syntax syntax) {
        Dialect dialect = syntax.dialect();
        boolean qualifies = !syntax.mariaDb() && syntax.mysqlVersion() >= MYSQL_WITH_QUALIFY;
        JsonForms json = new JsonForms(tokens);
        H2Forms h2 = dialect == Dialect.H2 ? new H2Forms(tokens) : null;
        SpecialForms forms = new SpecialForms(tokens);
        if (dialect == Dialect.POSTGRESQL) {
            forms.bareLabels();
        } else if (dialect == Dialect.MYSQL) {
            forms.aliasSigns();
        }
        for (int i = 0; i < tokens.list().size(); i++) {
            json.settle(i);
            if (qualifies && forms.is(i, "QUALIFY")) {
                tokens.get(i).setType(SqlParser.QUALIFY);
            }
            forms.standard(i, dialect);
            if (h2 != null) {
                h2.settle(i);
            } else if (dialect == Dialect.POSTGRESQL) {
                forms.postgres(i);
            } else {
                forms.mysql(i);
            }
        }
    }

    private void standard(int i, Dialect dialect) {
        if (is(i, "AT") && is(i + 1, "LOCAL") && dialect != Dialect.MYSQL) {
            suffix(i, i + 2);
        } else if (is(i, "UESCAPE") && tokens.get(i - 1).is(SqlParser.Text) && dialect != Dialect.MYSQL) {
            tokens.get(i).setType(SqlParser.Operator);
        } else if (isCall(i, "NTH_VALUE")) {
            int after = tokens.get(i + 1).close + 1;
            if (is(after, "FROM") && (is(after + 1, "FIRST") || is(after + 1, "LAST"))) {
                mark(after, after + 2, SqlParser.Tail);
            }
        }
    }

    private void mysql(int i) {
        SqlToken token = tokens.get(i);
        SqlToken previous = tokens.get(i - 1);
        SqlToken next = tokens.get(i + 1);
        if (token.is(SqlParser.UNIQUE) && previous.is(SqlParser.SELECT)) {
            token.setType(SqlParser.DISTINCT);
        } else if (token.is(SqlParser.UnitInterval) && previous.is(SqlParser.AS) && next.is(SqlParser.Unit)) {
            token.setType(SqlParser.Word);
        } else if (token.is(SqlParser.UnitInterval) && previous.is(SqlParser.ZONE) && is(i - 2, "TIME")) {
            token.setType(SqlParser.TypeWord);
        } else if (token.is(SqlParser.FOR) && next.is("SYSTEM_TIME")) {
            token.setType(SqlParser.ForHistory);
        } else if (token.is("TIMESTAMP") && previous.is("OF") && token.is(SqlParser.Word) && !next.opensParentheses()) {
            token.setType(SqlParser.Filler);
        } else if (token.is(SqlParser.Dot)
                && BEFORE_NAME.contains(previous.word)
                && !previous.is(SqlParser.Word)
                && !tokens.get(i - 2).is(SqlParser.Dot)) {
            token.setType(SqlParser.LeadingDot);
        } else if (token.is("ROWS")
                && next.is("EXAMINED")
                && (tokens.get(i + 2).is(SqlParser.Number) || tokens.get(i + 2).is(SqlParser.Parameter))) {
            IntStream.rangeClosed(previous.is("LIMIT") ? i - 1 : i, i + 1)
                    .forEach(at -> tokens.get(at).setType(SqlParser.Examined));
        } else if (isCall(i, "WEIGHT_STRING")) {
            members(i + 1).stream()
                    .filter(at ->
                            tokens.get(at).is("LEVEL") && tokens.get(at + 1).is(SqlParser.Number))
                    .findFirst()
                    .ifPresent(level -> fill(level, next.close));
        }
    }

    private void postgres(int i) {
        SqlToken token = tokens.get(i);
        SqlToken previous = tokens.get(i - 1);
        if (token.is(SqlParser.Text)) {
            typeBefore(i);
        } else if (token.is(SqlParser.FOR)
                && previous.is("COLLATION")
                && tokens.get(i + 1).is(SqlParser.Open)) {
            token.setType(SqlParser.CallFor);
        } else if (token.is("NORMALIZED") && NORMAL_FORMS.contains(previous.word)) {
            token.setType(SqlParser.Tail);
        } else if (isCall(i, token.word) && (token.word.startsWith("XML") || token.is("SUBSTRING"))) {
            call(token.word, i + 1);
        }
    }

    private void call(String function, int open) {
        int close = tokens.get(open).close;
        List<Integer> members = members(open);
        switch (function) {
            case "XMLELEMENT", "XMLPI" -> fill(open + 1, Math.min(open + 3, close));
            case "XMLSERIALIZE" -> fill(open + 1, open + 2);
            case "XMLPARSE" -> {
                fill(open + 1, open + 2);
                fill(tokens.get(close - 1).is("WHITESPACE") ? close - 2 : close, close);
            }
            case "XMLATTRIBUTES", "XMLFOREST", "XMLNAMESPACES" ->
                members.forEach(
                        at -> fill(at, at + (is(at, "AS") ? 2 : tokens.get(at).is(SqlParser.DEFAULT) ? 1 : 0)));
            case "XMLROOT" ->
                members.stream().filter(at -> is(at, ",")).forEach(comma -> {
                    boolean noValue = is(comma + 2, "NO") && is(comma + 3, "VALUE");
                    fill(comma + 1, is(comma + 1, "STANDALONE") ? close : comma + (noValue ? 4 : 2));
                });
            case "XMLEXISTS", "XMLTABLE" -> passing(members, close);
            case "SUBSTRING" -> {
                if (members.stream().anyMatch(at -> is(at, "SIMILAR") && !is(at + 1, "TO"))) {
                    members.stream()
                            .filter(at -> is(at, "SIMILAR") || is(at, "ESCAPE"))
                            .forEach(this::divide);
                }
            }
            default -> {}
        }
    }

    /** PASSING, and then XMLTABLE's columns, of which only the paths and defaults are values. */
    private void passing(List<Integer> members, int close) {
        boolean columns = false;
        int definition = -1;
        for (int at : members) {
            if (definition >= 0) {
                if (at > definition && (is(at, ",") || COLUMN_OPTIONS.contains(tokens.get(at).word))) {
                    fill(definition, at);
                    definition = -1;
                } else {
                    continue;
                }
            }
            if (is(at, "COLUMNS") || (columns && is(at, ","))) {
                divide(at);
                columns = true;
                definition = at + 1;
            } else if (columns ? COLUMN_OPTIONS.contains(tokens.get(at).word) : is(at, "PASSING")) {
                divide(at);
            } else if (is(at, "BY") || (is(at, "NOT") && is(at + 1, "NULL"))) {
                fill(at, at + 2);
            } else if (is(at, "NULL") && !tokens.get(at - 1).is(SqlParser.Divider)) {
                fill(at, at + 1);
            }
        }
        fill(definition < 0 ? close : definition, close);
    }

    /** The type of a literal that is more than a word, as in {@code numeric(5,2) '1.5'} or {@code public.mood 'ok'}. */
    private void typeBefore(int text) {
        int at = text - 1;
        if (is(at, "ZONE") && is(at - 1, "TIME") && (is(at - 2, "WITH") || is(at - 2, "WITHOUT"))) {
            at -= 3;
        }
        if (tokens.get(at).is(SqlParser.Close)) {
            do {
                at--;
            } while (tokens.get(at).is(SqlParser.Number) || tokens.get(at).is(SqlParser.Comma));
            if (!tokens.get(at--).is(SqlParser.Open)) {
                return;
            }
        }
        at -= tokens.get(at).is(SqlParser.TypeSuffix) ? 1 : 0;
        SqlToken name = tokens.get(at);
        boolean sized = at < text - 1 && (name.is("TIME") || name.is("INTERVAL"));
        if (!(sized || name.is(SqlParser.Word) || name.is(SqlParser.Quoted) || name.is(SqlParser.CHARACTER))
                || is(at - 1, "{")
                || !(sized || isInQuery(at))) {
            return;
        }
        at -= is(at - 1, "NATIONAL") ? 1 : 0;
        while (tokens.get(at - 1).is(SqlParser.Dot)) {
            at -= 2;
        }
        tokens.get(at).setType(SqlParser.TypeWord);
        IntStream.range(at + 1, text).forEach(part -> tokens.get(part).setType(SqlParser.Filler));
    }

    /** DDL and settings have words before texts that are no types. */
    private boolean isInQuery(int at) {
        return Stream.of(
                                "SELECT", "WITH", "VALUES", "INSERT", "UPDATE", "DELETE", "MERGE", "CALL", "PREVIEW",
                                "EXPLAIN", "(")
                        .anyMatch(tokens.get(0)::is)
                || (is(0, "CREATE") && IntStream.range(1, at).anyMatch(before -> is(before, "SELECT")));
    }

    private void bareLabels() {
        BitSet inItems = new BitSet();
        int depth = 0;
        for (int i = 0; i < tokens.list().size(); i++) {
            SqlToken token = tokens.get(i);
            if (token.is(SqlParser.Open) || token.is(SqlParser.OpenBracket)) {
                inItems.clear(++depth);
                if (token.close > 0 && (is(i - 1, "ON") || is(i - 1, "OPERATOR"))) {
                    beforeValues.set(token.close);
                }
            } else if (token.is(SqlParser.Close) || token.is(SqlParser.CloseBracket)) {
                depth = Math.max(0, depth - 1);
            } else if (inItems.get(depth) && isLabel(i)) {
                token.setType(SqlParser.Word);
            } else if (token.is(SqlParser.SELECT) || token.is(SqlParser.FROM) || token.is(SqlParser.BY)) {
                boolean compares = tokens.get(i - 1).is(SqlParser.DISTINCT);
                inItems.set(depth, token.is(SqlParser.SELECT) || (inItems.get(depth) && compares));
            }
        }
    }

    private boolean isLabel(int i) {
        String word = tokens.get(i).word;
        SqlToken next = tokens.get(i + 1);
        if (BARE_LABELS.contains(word) && (next.is(",") || next.is("FROM"))) {
            return !is(i - 1, "SELECT");
        }
        return (BARE_LABELS.contains(word) || LABELS_AFTER_VALUE.contains(word))
                && (ITEM_ENDS.contains(next.word) || next.is(SqlParser.EOF))
                && endsValue(i - 1);
    }

    private boolean endsValue(int at) {
        return switch (tokens.get(at).getType()) {
            case SqlParser.Word,
                    SqlParser.Quoted,
                    SqlParser.Number,
                    SqlParser.Text,
                    SqlParser.Parameter,
                    SqlParser.PlainRow,
                    SqlParser.CloseBracket,
                    SqlParser.END -> true;
            case SqlParser.Close -> !beforeValues.get(at);
            default -> false;
        };
    }

    /** MariaDB's {@code FROM t = a}. */
    private void aliasSigns() {
        BitSet inSelect = new BitSet();
        BitSet inFrom = new BitSet();
        int depth = 0;
        for (int i = 0; i < tokens.list().size(); i++) {
            SqlToken token = tokens.get(i);
            if (token.is(SqlParser.Open)) {
                inSelect.clear(++depth);
                inFrom.clear(depth);
            } else if (token.is(SqlParser.Close)) {
                depth = Math.max(0, depth - 1);
            } else if (token.is(SqlParser.SELECT) || token.is(SqlParser.FROM) || AFTER_FROM.contains(token.word)) {
                inFrom.set(depth, token.is(SqlParser.FROM) && inSelect.get(depth));
                inSelect.set(depth, token.is(SqlParser.SELECT) || (inSelect.get(depth) && !token.is(SqlParser.FROM)));
            } else if (token.is(SqlParser.Equal) && inFrom.get(depth)) {
                int before = tokens.get(i - 2).is(SqlParser.Dot) ? i - 4 : i - 2;
                if (Stream.of("FROM", ",", "JOIN", "STRAIGHT_JOIN").anyMatch(word -> is(before, word))) {
                    token.setType(SqlParser.AS);
                }
            }
        }
    }
}
