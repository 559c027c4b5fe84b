package io.kerf.engine.access;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.cache.BoundedCache;
import io.kerf.engine.lex.Commands;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.PlainText;
import io.kerf.engine.lex.Shape;
import io.kerf.engine.source.Sources;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Judges what the clients of a proxy send to one logical database, before it is planned. Verdicts are kept apart from
 * plans, so a plan that an administrator has left in the cache gives nothing to others. Safe for many threads.
 */
public final class Gate {
    private static final long MAX_CHARACTERS = 2 << 20;
    private static final int ENTRY_CHARACTERS = 200;

    /** One edit may uncover another, as where an executable comment holds a qualified name. */
    private static final int MAX_EDITS = 6;

    private static final Pattern SETS_MODE = Pattern.compile("(?is)SET\\b.*sql_mode.*");

    private final Placer placer;
    private final Sources sources;
    private final LongSupplier generation;
    private volatile Epoch epoch;

    /** What is known until the schema changes. */
    private final class Epoch implements Review.Servers {
        final long number = generation.getAsLong();

        /** What verdicts refer to, so that one which a client keeps does not keep the plugins loaded. */
        final Object mark = new Object();

        final BoundedCache<Shape, Verdict> forAll = new BoundedCache<>(MAX_CHARACTERS);
        final BoundedCache<Shape, Verdict> forAdmins = new BoundedCache<>(MAX_CHARACTERS);
        private volatile @Nullable ServerNames names;

        @Override
        public synchronized ServerNames names() throws SQLException {
            ServerNames known = names;
            if (known == null) {
                known = ServerNames.read(sources, sources.dialect());
                names = known;
            }
            return known;
        }

        boolean isOver() {
            ServerNames known = names;
            return number != generation.getAsLong() || (known != null && known.isOutdated());
        }
    }

    /** The generation changes with the schema. */
    public Gate(Placer placer, Sources sources, LongSupplier generation) {
        this.placer = placer;
        this.sources = sources;
        this.generation = generation;
        epoch = new Epoch();
    }

    private Epoch current() {
        Epoch now = epoch;
        if (now.isOver()) {
            now = new Epoch();
            epoch = now;
        }
        return now;
    }

    /** Whether a verdict holds still. */
    public boolean upholds(Verdict verdict) {
        return verdict.epoch.equals(current().mark);
    }

    /** Throws the dialect's own error if the client may not run it. */
    public Verdict judge(Lexed text, Rights rights) throws SQLException {
        Epoch now = current();
        BoundedCache<Shape, Verdict> verdicts = rights.admin() ? now.forAdmins : now.forAll;
        Shape shape = text.shape();
        Verdict known = verdicts.get(shape);
        boolean typical = rights.admin() || PlainText.hasPlainLiterals(text);
        if (known != null && typical && known.covers(text)) {
            return known;
        }
        Verdict verdict = judgeAnew(text, rights, now);
        if (known == null && typical && shape.weight() < MAX_CHARACTERS / 32) {
            verdicts.put(shape, verdict, ENTRY_CHARACTERS + (long) shape.weight());
        }
        return verdict;
    }

    @SuppressWarnings("ReferenceEquality")
    private Verdict judgeAnew(Lexed typed, Rights rights, Epoch now) throws SQLException {
        Dialect dialect = typed.syntax().dialect();
        boolean admin = rights.admin();
        boolean direct = typed.hints().dataSource() != null;
        if (!admin && (direct || Boolean.TRUE.equals(typed.hints().skipRewrite()))) {
            throw Denial.OPERATION.needsAdmin(
                    dialect, "the hint " + (direct ? "DATA_SOURCE_NAME" : "SKIP_SQL_REWRITE"));
        }
        if (direct) {
            return new Verdict(now.mark, admin, typed, true);
        }
        if (Commands.isOne(typed)) {
            // It checks the client's rights itself. With other literals it may be no command, so this holds for one
            // text.
            return new Verdict(now.mark, admin, typed, typed, false, false, List.of(), null);
        }
        Lexed text = typed;
        for (int edits = 0; edits < MAX_EDITS; edits++) {
            PlainText plain = new PlainText(text);
            if (!admin && plain.doubt() != null) {
                throw Denial.unparsed(dialect, plain.doubt());
            }
            String edited = admin ? null : plain.respelled();
            if (edited == null && plain.statements().size() > 1) {
                return script(typed, text, plain.statements(), rights, now);
            }
            if (edited == null) {
                Review review = review(text, rights, now);
                if (review.privileged) {
                    return new Verdict(now.mark, admin, typed, true);
                }
                edited = review.edited();
                if (edited == null) {
                    return new Verdict(
                            now.mark,
                            admin,
                            typed,
                            text == typed ? null : text,
                            review.personal,
                            false,
                            review.checks,
                            review.role);
                }
            }
            text = text.rewritten(edited);
        }
        throw Denial.unparsed(dialect, "names with too many parts");
    }

    private Review review(Lexed text, Rights rights, Epoch now) throws SQLException {
        Review review = new Review(text, placer, rights, now);
        Statements.judge(review);
        if (review.privileged) {
            return review;
        }
        if (review.dialect == Dialect.MYSQL) {
            MySqlNames.judge(review);
        } else {
            PostgresNames.judge(review);
        }
        review.refuseHiddenTables();
        return review;
    }

    /** Several statements in one text. None runs unless all may. */
    @SuppressWarnings("ReferenceEquality")
    private Verdict script(Lexed typed, Lexed text, List<Span> statements, Rights rights, Epoch now)
            throws SQLException {
        List<String> admitted = new ArrayList<>();
        List<Check> checks = new ArrayList<>();
        boolean changed = false;
        boolean otherMode = false;
        int parameters = 0;
        for (Span span : statements) {
            Lexed part = text.excerpt(List.of(span));
            Verdict verdict = judge(part, rights);
            if (verdict.privileged) {
                // The semicolons may be those of a body of code.
                return new Verdict(now.mark, true, typed, true);
            }
            if (otherMode
                    && !rights.admin()
                    && (part.sql().contains("\\") || part.sql().contains("\""))) {
                throw Denial.OPERATION.needsAdmin(
                        Dialect.MYSQL, "a backslash or double quote after SET sql_mode in the same text");
            }
            otherMode |= text.syntax().dialect() == Dialect.MYSQL
                    && SETS_MODE.matcher(part.sql()).matches();
            int first = parameters;
            checks.add((whole, run) -> verdict.require(part, run == null ? null : index -> run.get(first + index)));
            parameters += part.parameterCount();
            changed |= verdict.edited(part) != part;
            admitted.add(verdict.edited(part).sql());
        }
        Lexed edited = changed ? text.rewritten(String.join(";\n", admitted)) : text;
        // Its viewer has the planner take the text apart, so that it sees each statement as it was judged.
        return new Verdict(now.mark, rights.admin(), typed, edited == typed ? null : edited, true, false, checks, null);
    }
}
