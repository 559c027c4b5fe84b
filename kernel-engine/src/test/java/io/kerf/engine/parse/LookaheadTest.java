package io.kerf.engine.parse;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import java.util.Arrays;
import org.antlr.v4.runtime.BufferedTokenStream;
import org.antlr.v4.runtime.ListTokenSource;
import org.antlr.v4.runtime.atn.PredictionContextCache;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.dfa.DFA;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A choice that looks far ahead makes a long statement take quadratic time, and allocates nothing to show for it. */
class LookaheadTest {
    private int reads;

    @ParameterizedTest
    @ValueSource(strings = {"o.qty", "CAST(a AS DECIMAL(4, 2))", "a::numeric(4)", "INTERVAL '1 day'", "f(a.b) c"})
    void eachTokenIsReadAFewTimes(String item) throws Exception {
        Tokens tokens = new Tokens(Trees.lex(Syntax.of(Dialect.POSTGRESQL), "SELECT 1" + (", " + item).repeat(1000)));
        Neighbours.settle(tokens, Syntax.of(Dialect.POSTGRESQL));
        SqlParser parser = new SqlParser(new BufferedTokenStream(new ListTokenSource(tokens.list())) {
            @Override
            public void consume() {
                reads++;
                super.consume();
            }
        });
        DFA[] decisions = new DFA[parser.getATN().getNumberOfDecisions()];
        Arrays.setAll(decisions, i -> new DFA(parser.getATN().getDecisionState(i), i));
        parser.setInterpreter(new Lookahead(parser, decisions, new PredictionContextCache()));
        parser.getInterpreter().setPredictionMode(PredictionMode.SLL);
        parser.root();
        assertThat(parser.getNumberOfSyntaxErrors()).isZero();
        assertThat(reads).isLessThan(10 * tokens.list().size());
    }
}
