package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.logical.Expander;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.OpaquePlan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A DO that no source could run by itself. Kerf follows its branches, and runs each statement as a client's. */
public final class BlockPlan implements OpaquePlan {
    private static final Pattern DEFINES = Pattern.compile(
            "(?is)\\b(CREATE(?!\\s+(LOCAL\\s+|GLOBAL\\s+)?TEMP)|ALTER|DROP|COMMENT\\s+ON|GRANT|REVOKE)\\b");

    private static final Pattern ON_INDEX = Pattern.compile("(?i)\\b(ALTER|DROP)\\s+INDEX\\b");

    private final Block block;
    private final Sources sources;
    private final Source source;

    private BlockPlan(Block block, Sources sources, Source source) {
        this.block = block;
        this.sources = sources;
        this.source = source;
    }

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
        Block block = needed && shape.equals("STRING") ? PostgresSteps.anonymous(code, text.syntax()) : null;
        if (block == null && placer.spreadsAny() && ON_INDEX.matcher(code).find()) {
            throw KerfException.refused(
                    "this DO block",
                    "it would look for an index on one data source, under its logical name. Leave out variables and loops");
        }
        return block == null ? null : new BlockPlan(block, sources, source);
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Notices notices = new Notices();
        Walk.atomically(run, () -> new PostgresWalk(run, sources, source, notices).follow(block));
        return notices.before(new Outcome.Count(0));
    }
}
