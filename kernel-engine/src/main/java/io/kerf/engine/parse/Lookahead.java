package io.kerf.engine.parse;

import org.antlr.v4.runtime.atn.ParserATNSimulator;
import org.antlr.v4.runtime.atn.PredictionContextCache;
import org.antlr.v4.runtime.dfa.DFA;
import org.antlr.v4.runtime.dfa.DFAState;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the parser's time linear. Where DDL, which skips any token, might follow a rule, ANTLR would look to the end of
 * the statement for each choice. A choice that stays open is treated as a conflict: the quick mode takes the first
 * alternative, and the exact mode, which runs if that was wrong, asks the rules that it is within.
 */
final class Lookahead extends ParserATNSimulator {
    static final int MOST_TOKENS = 16;

    Lookahead(SqlParser parser, DFA[] decisions, PredictionContextCache contexts) {
        super(parser, SqlParser._ATN, decisions, contexts);
    }

    @Override
    protected @Nullable DFAState getExistingTargetState(DFAState previous, int token) {
        if (_input.index() - _startIndex < MOST_TOKENS) {
            return super.getExistingTargetState(previous, token);
        }
        DFAState conflict = new DFAState(previous.configs);
        conflict.isAcceptState = true;
        conflict.requiresFullContext = true;
        conflict.prediction = previous.configs.getAlts().nextSetBit(0);
        return conflict;
    }
}
