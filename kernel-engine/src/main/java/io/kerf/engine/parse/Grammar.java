package io.kerf.engine.parse;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.TokenStream;
import org.antlr.v4.runtime.atn.PredictionContextCache;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.dfa.DFA;
import org.antlr.v4.runtime.misc.ParseCancellationException;

/** Runs the generated parser, within limits on its depth and on what it remembers. */
final class Grammar extends SqlParser {
    /** All the statements of the tests need about 2,000 states. Odd statements could add more without end. */
    static final int MAX_STATES = 10_000;

    /** How many rules may be open on a thread whose stack is unknown. */
    private static final int SHALLOW_RULES = 150;

    private static volatile Predictions shared = new Predictions();

    private int depth;
    private int rules;

    /** The choices that ANTLR has worked out so far. */
    private static final class Predictions {
        final DFA[] decisions = new DFA[_ATN.getNumberOfDecisions()];
        final PredictionContextCache contexts = new PredictionContextCache();

        Predictions() {
            Arrays.setAll(decisions, i -> new DFA(_ATN.getDecisionState(i), i));
        }
    }

    private Grammar(TokenStream tokens, PredictionMode mode) {
        super(tokens);
        Predictions predictions = shared;
        setInterpreter(new Lookahead(this, predictions.decisions, predictions.contexts));
        getInterpreter().setPredictionMode(mode);
        setErrorHandler(new BailErrorStrategy() {
            @Override
            public void reportError(org.antlr.v4.runtime.Parser parser, RecognitionException error) {
                // The message is ours to write, and ANTLR's own would quote the whole lookahead.
            }
        });
    }

    static StatementContext statementOf(Reading source) {
        return parse(source, 0, Grammar::root).statement();
    }

    /** The longest expression that starts at a token. DDL reads those that it needs among the tokens it skips. */
    static ExprContext expressionAt(int index, Reading source) {
        return parse(source, index, Grammar::columnValue).expr();
    }

    private static <T> T parse(Reading source, int start, Function<Grammar, T> rule) {

        try {
            try {
                return rule.apply(new Grammar(source.tokens.streamFrom(start), PredictionMode.SLL));
            } catch (ParseCancellationException withoutContext) {
                // The quick mode ignores the rules that it is within, and so refuses a few valid statements.
                return rule.apply(new Grammar(source.tokens.streamFrom(start), PredictionMode.LL));
            }
        } catch (ParseCancellationException e) {
            throw source.unexpected(((RecognitionException) Objects.requireNonNull(e.getCause())).getOffendingToken());
        } finally {
            if (states() > MAX_STATES) {
                shared = new Predictions();
            }
        }
    }

    /** How many states the shared cache holds. */
    static int states() {
        int states = 0;
        for (DFA decision : shared.decisions) {
            states += decision.states.size();
        }
        return states;
    }

    @Override
    public void enterRule(ParserRuleContext context, int state, int rule) {
        // The statement and the innermost value are no levels of nesting.
        if (nests(rule) && ++depth > Parser.MAX_NESTING + 2) {
            throw ParseFailure.tooDeep(getCurrentToken().getStartIndex());
        }
        if (++rules > SHALLOW_RULES) {
            DeepStack.require();
        }
        super.enterRule(context, state, rule);
    }

    @Override
    public void exitRule() {
        depth -= nests(_ctx.getRuleIndex()) ? 1 : 0;
        rules--;
        if (_ctx.children instanceof ArrayList<?> children) {
            children.trimToSize();
        }
        super.exitRule();
    }

    /** Every recursion that needs no parentheses, such as that of CASE, goes through one of these. */
    private static boolean nests(int rule) {
        return rule == RULE_primary
                || rule == RULE_factor
                || rule == RULE_array
                || rule == RULE_postfix
                || rule == RULE_statement;
    }
}
