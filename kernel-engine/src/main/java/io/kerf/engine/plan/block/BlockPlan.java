package io.kerf.engine.plan.block;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.logical.Expander;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.OpaquePlan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A {@link Block} that no source could run by itself. Kerf follows its branches, and runs each statement as a client's. */
public record BlockPlan(Block block, Sources sources, Source source) implements OpaquePlan {
    private static final Pattern DEFINES = Pattern.compile(
            "(?is)\\b(CREATE(?!\\s+(LOCAL\\s+|GLOBAL\\s+)?TEMP)|ALTER|DROP|COMMENT\\s+ON|GRANT|REVOKE)\\b");

    private static final Pattern ON_INDEX = Pattern.compile("(?i)\\b(ALTER|DROP)\\s+INDEX\\b");

    /** What the driver appends to a message, which may have several lines itself. */
    private static final Pattern DETAILS = Pattern.compile("\\n  [^\\n:]+: ");

    /** Null for any other statement, and for a block that may go to one source. */
    public static @Nullable Plan of(
            Statement.Unparsed statement, Lexed text, Placer placer, Sources sources, Source source)
            throws SQLException {
        List<Identifier> words = statement.words();
        if (text.syntax().dialect() != Dialect.POSTGRESQL
                || words.isEmpty()
                || !words.get(0).name().equalsIgnoreCase("DO")
                || text.planHints().dataSource() != null) {
            return null;
        }
        List<Token> tokens = Token.all(text);
        String shape = tokens.stream()
                .map(token -> token.word().equals("DO")
                                || token.value().equalsIgnoreCase("plpgsql")
                                || token.is("LANGUAGE", ";")
                        ? ""
                        : token.kind().name())
                .collect(Collectors.joining());
        String code = tokens.stream()
                .filter(token ->
                        token.kind() == Token.Kind.STRING && !token.value().equalsIgnoreCase("plpgsql"))
                .map(Token::value)
                .findFirst()
                .orElse("");
        boolean needed = DEFINES.matcher(code).find()
                || words.stream().anyMatch(word -> placer.isSpread(word.name()) || Expander.isCatalog(word));
        Block block = needed && shape.equals("STRING") ? Block.parse(code, text.syntax()) : null;
        if (block == null && placer.spreadsAny() && ON_INDEX.matcher(code).find()) {
            throw KerfException.refused(
                    "this DO block",
                    "it would look for an index on one data source, under its logical name. Leave out variables and loops");
        }
        return block == null ? null : new BlockPlan(block, sources, source);
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        List<Outcome> notices = new ArrayList<>();
        atomically(run, notices, () -> follow(run, new Variables(Map.of(), sources.syntax()), notices));
        return new CombinedOutcome(null, 0, null, notices);
    }

    /** Closes the notices if it fails. */
    <T> T atomically(Run run, List<Outcome> notices, Step<T> steps) throws SQLException {
        return run.executor().atomically(run.call(), () -> {
            try {
                return steps.run();
            } catch (SQLException | RuntimeException | Error e) {
                CombinedOutcome.closeAfter(e, notices);
                // As it is, it would have the block run again in a transaction that has its first statements.
                if (e instanceof Freshness.Stale) {
                    throw new KerfException(ErrorCode.CONTENDED, String.valueOf(e.getMessage()), e);
                }
                throw e;
            }
        });
    }

    /** Tells whether it has ended by RETURN. */
    boolean follow(Run run, Variables variables, List<Outcome> notices) throws SQLException {
        Walk walk = new Walk(run, variables, notices);
        walk.run(block, null);
        return walk.returned;
    }

    /** The state that one database would have given. Null for a refusal, a lost source and the like, which nothing catches. */
    private static @Nullable String state(SQLException e) {
        String state = String.valueOf(e.getSQLState());
        if (e instanceof KerfException own) {
            return own.code() == ErrorCode.UNKNOWN_TABLE
                    ? "42P01"
                    : own.code() == ErrorCode.TABLE_EXISTS ? "42P07" : null;
        }
        return state.matches("(?!08|57|HY)[0-9A-Z]{5}") ? state : null;
    }

    /** The server knows the names of the conditions, so it picks the handler. Null if there is none. */
    private Block.@Nullable Branch handler(List<Block.Branch> handlers, String state, Executor executor)
            throws SQLException {
        StringBuilder probe = new StringBuilder("BEGIN RAISE SQLSTATE '" + state + "'; EXCEPTION");
        for (int i = 0; i < handlers.size(); i++) {
            probe.append(" WHEN %s THEN RAISE SQLSTATE 'KF%03d';"
                    .formatted(handlers.get(i).condition(), i));
        }
        String sql = "DO " + sources.syntax().literal(probe + " END");
        Catalog.Work<Integer> trial = connection -> {
            try {
                Sql.run(connection, sql);
            } catch (SQLException e) {
                if (String.valueOf(e.getSQLState()).matches("KF[0-9]{3}")) {
                    return Integer.parseInt(e.getSQLState().substring(2));
                }
                if (!state.equals(e.getSQLState())) {
                    throw e;
                }
            }
            return -1;
        };
        int chosen = executor.ownWork()
                .asideOr(
                        () -> sources.withConnection(source, trial),
                        () -> executor.withConnection(source, own -> Sql.undone(own, trial)));
        return chosen < 0 ? null : handlers.get(chosen);
    }

    /** One run. */
    private final class Walk {
        private final List<Outcome> notices;
        private final Variables variables;
        private final Run run;
        private boolean returned;

        Walk(Run run, Variables variables, List<Outcome> notices) {
            this.variables = variables;
            this.notices = notices;
            this.run = run;
        }

        private void run(List<Block> statements, @Nullable SQLException caught) throws SQLException {
            for (int i = 0; i < statements.size() && !returned; i++) {
                run(statements.get(i), caught);
            }
        }

        /** {@code caught} is what the innermost handler is handling. */
        void run(Block part, @Nullable SQLException caught) throws SQLException {
            if (part instanceof Block.Simple simple) {
                simple(simple, caught);
            } else if (part instanceof Block.Assign assign) {
                variables.assign(
                        assign,
                        send(
                                named(assign.sql(), caught),
                                outcome -> Selected.of(Objects.requireNonNull(outcome.rows()))),
                        run);
            } else if (part instanceof Block.If choice) {
                for (Block.Branch branch : choice.branches()) {
                    if (value("CASE WHEN " + named(branch.condition(), caught) + " THEN 'yes' END") != null) {
                        run(branch.statements(), caught);
                        return;
                    }
                }
            } else if (part instanceof Block.Body body && body.handlers().isEmpty()) {
                run(body.statements(), caught);
            } else if (part instanceof Block.Body body) {
                SQLException failure = run.executor()
                        .attempt(
                                () -> {
                                    run(body.statements(), caught);
                                    return true;
                                },
                                e -> state(e) != null);
                if (failure != null) {
                    Block.Branch handler =
                            handler(body.handlers(), Objects.requireNonNull(state(failure)), run.executor());
                    if (handler == null) {
                        throw failure;
                    }
                    run(handler.statements(), failure);
                }
            }
        }

        private void simple(Block.Simple simple, @Nullable SQLException caught) throws SQLException {
            Syntax syntax = run.call().text().syntax();
            String rest = named(simple.rest(), caught);
            switch (simple.verb()) {
                case "NULL" -> {}
                case "RETURN" -> returned = true;
                case "PERFORM" -> drain("SELECT " + rest);
                case "RAISE" -> {
                    if (rest.isEmpty() && caught != null) {
                        throw caught;
                    }
                    notices.add(raise(rest));
                }
                case "EXECUTE" -> {
                    String sql = String.valueOf(value("CAST((" + rest + ") AS text)"));
                    List<Token> tokens = Token.all(sql, syntax);
                    if (tokens.isEmpty()
                            || !tokens.get(0).word().matches(Block.SQL + "|SELECT")
                            || tokens.subList(0, tokens.size() - 1).stream().anyMatch(token -> token.is(";"))) {
                        throw KerfException.refused(
                                "this EXECUTE in a DO block", "it must give one query, write or change of the schema");
                    }
                    drain(sql);
                }
                default -> drain(simple.verb() + " " + rest);
            }
        }

        /** With the values of the variables, and of a handler's SQLSTATE and SQLERRM. */
        private String named(String code, @Nullable SQLException caught) {
            String sql = variables.fill(code);
            if (caught == null) {
                return sql;
            }
            Syntax syntax = run.call().text().syntax();
            String message = DETAILS.split(String.valueOf(caught.getMessage()), 2)[0];
            List<Token> tokens = Token.all(sql, syntax);
            StringBuilder text = new StringBuilder(sql);
            for (int i = tokens.size() - 1; i >= 0; i--) {
                Token token = tokens.get(i);
                boolean keyword = i + 1 < tokens.size() && tokens.get(i + 1).kind() == Token.Kind.STRING;
                if (token.is("SQLSTATE", "SQLERRM") && !keyword) {
                    String value = token.is("SQLSTATE") ? state(caught) : message.replaceFirst("^ERROR: ", "");
                    text.replace(token.span().start(), token.span().end(), syntax.literal(value));
                }
            }
            return text.toString();
        }

        private @Nullable String value(String expression) throws SQLException {
            return run.query("SELECT " + expression, rows -> {
                        rows.next();
                        ResultSet row = rows.current();
                        return Optional.ofNullable(row == null ? rows.cell(1).text() : row.getString(1));
                    })
                    .orElse(null);
        }

        /** The server gets values in place of the arguments that may read a table. */
        private Outcome raise(String rest) throws SQLException {
            Syntax syntax = run.call().text().syntax();
            StringBuilder sql = new StringBuilder("BEGIN RAISE ");
            int start = 0;
            int depth = 0;
            boolean options = false;
            boolean named = true;
            boolean reads = false;
            for (Token token : Token.all(rest + "\n;", syntax)) {
                depth += token.is("(", "[") ? 1 : token.is(")", "]") ? -1 : 0;
                reads |= token.is("(", "FROM");
                if (depth == 0 && (token.is(",", "USING", ";") || (!named && token.is("=", ":=")))) {
                    String part = rest.substring(start, Math.min(token.span().start(), rest.length()));
                    sql.append(reads ? syntax.literal(value("(" + part + "\n)")) : part)
                            .append("\n" + token.word() + " ");
                    options |= token.is("USING");
                    named = !options || token.is("=", ":=");
                    start = token.span().end();
                    reads = false;
                }
            }
            Unit unit = new Unit(run.call().route(source), "DO " + syntax.literal(sql + "END"), null);
            return run.reading(() -> run.executor().one(unit, Effect.READ, run.call()));
        }

        private void drain(String sql) throws SQLException {
            variables.counted(send(sql, outcome -> {
                Rows rows = outcome.rows();
                long count = rows == null ? outcome.count() : 0;
                // Each row may call a function.
                while (rows != null && rows.next()) {
                    count++;
                }
                return count;
            }));
        }

        private <T> T send(String sql, Reader<T> reader) throws SQLException {
            Call call = run.call();
            Lexed text = call.text();
            Yield wanted = call.wanted();
            Lexed own = text.unprepared(sql);
            return run.consulting(() -> {
                call.wanted(Yield.UNKNOWN);
                try (Outcome outcome = run.statements().run(own, call)) {
                    return reader.read(outcome);
                } finally {
                    call.text(text);
                    call.wanted(wanted);
                }
            });
        }
    }

    @FunctionalInterface
    private interface Reader<T> {
        T read(Outcome outcome) throws SQLException;
    }
}
