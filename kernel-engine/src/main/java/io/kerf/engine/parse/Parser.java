package io.kerf.engine.parse;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.Lexed;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Turns a statement's text into its syntax tree. */
public final class Parser {
    /** How deep parentheses, queries and CASE may nest. */
    public static final int MAX_NESTING = 200;

    /** How deep a tree may be. A query within another adds up to five levels. */
    public static final int MAX_DEPTH = 1200;

    /** The most tables of one FROM clause, and the most CTEs of one statement. Planning compares them in pairs. */
    public static final int MAX_TABLES = 256;

    /** The most keys of one ORDER BY, GROUP BY, DISTINCT ON or distinct aggregate, and the most locking clauses, for the same reason. */
    public static final int MAX_KEYS = 1000;

    /** Up to this depth a tree may be walked by recursion on any thread. */
    static final int SHALLOW = 48;

    /** What is done with a tree. */
    public interface Use<T> {
        T of(Statement statement) throws SQLException;
    }

    private Parser() {}

    /**
     * Gives {@link Statement.Unparsed} for what the grammar does not cover.
     *
     * @throws KerfException only past a limit on size or nesting
     */
    public static Statement parse(Lexed text) throws KerfException {
        try {
            return tree(text);
        } catch (DeepStack.Needed e) {
            return DeepStack.call(() -> tree(text));
        }
    }

    /** Parses, and hands the tree to code that walks it by recursion, on a thread that has the stack for that. */
    public static <T> T parse(Lexed text, Use<T> use) throws SQLException {
        Statement statement;
        try {
            statement = tree(text);
        } catch (DeepStack.Needed e) {
            return DeepStack.call(() -> use.of(tree(text)));
        }
        return use.of(statement);
    }

    /** As {@link #parse(Lexed, Use)}, for a tree that was parsed earlier. */
    public static <T> T walk(Statement statement, Use<T> use) throws SQLException {
        try {
            checkDepth(statement);
        } catch (DeepStack.Needed e) {
            return DeepStack.call(() -> use.of(statement));
        }
        return use.of(statement);
    }

    private static Statement tree(Lexed text) throws KerfException {
        try {
            Tokens tokens = new Tokens(text);
            Reading source = new Reading(text, tokens);
            try {
                tokens.checkComments();
                Neighbours.settle(tokens, text.syntax());
                Statement statement = new Statements(source).root();
                checkDepth(statement);
                return statement;
            } catch (ParseFailure failure) {
                if (failure.tooLarge) {
                    throw failure;
                }
                return new Statement.Unparsed(tokens.spanFrom(0), failure.describe(text.sql()), Words.all(source));
            }
        } catch (ParseFailure failure) {
            throw new KerfException(ErrorCode.TOO_LARGE, "At " + failure.describe(text.sql()));
        }
    }

    /** The length of its longest list of keys. */
    private static int keysOf(Node node) {
        if (node instanceof Select select) {
            return Math.max(
                    select.distinctOn().size(),
                    select.groupBy() == null ? 0 : select.groupBy().keys().size());
        }
        if (node instanceof Expr.Call call) {
            return call.distinct() ? call.arguments().size() : 0;
        }
        return node instanceof Query query
                ? Math.max(query.orderBy().size(), query.locks().size())
                : 0;
    }

    static void checkDepth(Node root) {
        List<Node> level = List.of(root);
        int ctes = 0;
        for (int depth = 1; !level.isEmpty(); depth++) {
            if (depth > MAX_DEPTH) {
                throw ParseFailure.tooDeep(level.get(0).span().start());
            }
            List<Node> below = new ArrayList<>();
            for (Node node : level) {
                if (node instanceof With.Cte && ++ctes > MAX_TABLES) {
                    throw ParseFailure.tooLarge(
                            node.span().start(), "the statement has more than the limit of " + MAX_TABLES + " CTEs");
                }
                if (keysOf(node) > MAX_KEYS) {
                    throw ParseFailure.tooLarge(
                            node.span().start(),
                            "a clause such as ORDER BY or GROUP BY has more than the limit of " + MAX_KEYS + " keys");
                }
                below.addAll(node.children());
            }
            // Each CTE may read the one before it, which nests them without making the tree deeper.
            if (depth + 2 * ctes > SHALLOW) {
                DeepStack.require();
            }
            level = below;
        }
    }
}
