package io.kerf.engine.planner;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.lex.Lexed;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Finds the tables of a statement that the grammar does not cover, so that it goes to their source. */
final class NamedTables {
    private static final Set<String> BEFORE_TABLE = Set.of(
            "FROM",
            "JOIN",
            "USING",
            "INTO",
            "UPDATE",
            "TABLE",
            "TABLES",
            "VIEW",
            "COPY",
            "LOCK",
            "CLUSTER",
            "ONLY",
            "CONCURRENTLY");

    private NamedTables() {}

    /** Adds the whole tables that exist and follow a word such as FROM. */
    static void bind(Statement.Unparsed statement, Lexed text, Binder binder) throws SQLException {
        List<Identifier> words = statement.words();
        for (int i = 1; i < words.size() && !binder.placer().passThrough(); i++) {
            Identifier before = words.get(i - 1);
            if (before.quoted() || !BEFORE_TABLE.contains(before.name().toUpperCase(Locale.ROOT))) {
                continue;
            }
            int end = i + 1;
            while (end < words.size() && isDotBetween(words.get(end - 1), words.get(end), text)) {
                end++;
            }
            Name name = new Name(
                    new Span(
                            words.get(i).span().start(),
                            words.get(end - 1).span().end()),
                    words.subList(i, end));
            // The words of a quoted body all have its span.
            if (!before.span().equals(words.get(i).span()) && isWholeTable(name, statement, text, binder)) {
                binder.table(name, false, false);
            }
        }
    }

    private static boolean isDotBetween(Identifier one, Identifier next, Lexed text) {
        return one.span().end() + 1 == next.span().start()
                && text.sql().charAt(one.span().end()) == '.';
    }

    private static boolean isWholeTable(Name name, Statement statement, Lexed text, Binder context)
            throws SQLException {
        if (context.placer().isSpread(context.placer().logicalTable(name.last().name()))) {
            return false;
        }
        try {
            return new Binder(text, statement, context.placer(), context.catalog())
                    .table(name, false, false)
                    .schema()
                    .isPresent();
        } catch (KerfException e) {
            if (e.code() != ErrorCode.UNKNOWN_TABLE) {
                throw e;
            }
            return false;
        }
    }
}
