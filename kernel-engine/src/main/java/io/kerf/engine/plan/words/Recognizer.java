package io.kerf.engine.plan.words;

import io.kerf.api.sql.Alteration;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Statements that the grammar leaves unparsed, but whose words say which objects they concern. */
public final class Recognizer {
    private static final Set<String> ON_ACCOUNTS = Set.of("RENAME USER", "FLUSH PRIVILEGES", "REASSIGN OWNED");

    private static final Pattern NO_CODE = Pattern.compile("(?s)'[^']*'|--[^\\n]*|/\\*.*?\\*/");

    private static final String MYSQL_LOCK = "(AS )?([^\\s.]+ )?(READ( LOCAL)?|(LOW_PRIORITY )?WRITE( CONCURRENT)?)";
    private static final String POSTGRES_LOCK = "(IN [A-Z ]+ MODE)? ?(NOWAIT)?";

    private final Span span;
    private final List<Identifier> words;
    private final String sql;
    private final Syntax syntax;

    private Recognizer(Span span, List<Identifier> words, String sql, Syntax syntax) {
        this.syntax = syntax;
        this.span = span;
        this.words = words;
        this.sql = sql;
    }

    /** The statement as DDL, or else as it is. */
    public static Statement recognize(Statement.Unparsed statement, Lexed text) {
        String sql = text.sql();
        Recognizer whole = new Recognizer(statement.span(), statement.words(), sql, text.syntax());
        if (whole.definesOnlyTypes()) {
            return new Ddl.Other(whole.span, "DO", "TYPE", whole.words);
        }
        if (whole.words.size() < 2
                || whole.text(whole.span).replaceAll("'[^']*'", "").contains(";")) {
            return statement;
        }
        if (!whole.keyword(0).equals("PREVIEW")) {
            return Objects.requireNonNullElse(whole.ddl(), statement);
        }
        Span rest = new Span(whole.words.get(1).span().start(), whole.span.end());
        Ddl inner = new Recognizer(rest, whole.words.subList(1, whole.words.size()), sql, text.syntax()).ddl();
        return inner == null ? statement : new Statement.Preview(whole.span, inner);
    }

    /** A DO block, as migrations write for the missing CREATE TYPE IF NOT EXISTS. Every source needs what it makes. */
    private boolean definesOnlyTypes() {
        if (!keyword(0).equals("DO")) {
            return false;
        }
        // Not its words, which include those of strings, such as an enum's label 'update'.
        List<String> code = List.of(NO_CODE.matcher(text(span))
                .replaceAll(" ")
                .toUpperCase(Locale.ROOT)
                .replace("PG_CATALOG.", "")
                .split("\\W+", 0));
        boolean defines = false;
        for (int at = 0; at < code.size(); at++) {
            String word = code.get(at);
            String next = at + 1 < code.size() ? code.get(at + 1) : "";
            if (word.matches("CREATE|ALTER|DROP")) {
                if (!next.matches("TYPE|DOMAIN|EXTENSION")) {
                    return false;
                }
                defines = true;
            } else if (word.matches("FROM|JOIN")) {
                if (!next.matches("PG_(TYPE|ENUM|NAMESPACE|EXTENSION)")) {
                    return false;
                }
            } else if (word.matches(
                    "INSERT|UPDATE|DELETE|MERGE|TRUNCATE|EXECUTE|PERFORM|CALL|GRANT|REVOKE|COMMIT|SET")) {
                return false;
            }
        }
        return defines;
    }

    private String text(Span part) {
        return sql.substring(part.start(), part.end());
    }

    private String keyword(int at) {
        return at >= words.size() ? "" : Code.keyword(words.get(at));
    }

    private @Nullable Ddl ddl() {
        String verb = keyword(0);
        if (verb.equals("GRANT") || verb.equals("REVOKE") || ON_ACCOUNTS.contains(verb + " " + keyword(1))) {
            return new Ddl.Other(span, verb, keyword(1), words);
        }
        if (verb.equals("LOCK") || verb.equals("UNLOCK")) {
            return locks(Code.within(span, sql, syntax));
        }
        if (syntax.mariaDb() && text(span).matches("(?is)DO\\s+SETVAL\\s*\\([^(),]+(,\\s*-?\\w+\\s*)+\\)")) {
            return new Ddl.Other(span, "ALTER", "SEQUENCE", words);
        }
        if (verb.equals("REINDEX") && keyword(1).equals("INDEX")) {
            return index(keyword(2).equals("CONCURRENTLY") ? 3 : 2);
        }
        return verb.equals("COMMENT") && keyword(1).equals("ON") ? comment() : upkeep(Code.within(span, sql, syntax));
    }

    private @Nullable Ddl upkeep(Code code) {
        boolean mysql = syntax.dialect() == Dialect.MYSQL;
        int at = code.at(0).is("CLUSTER") ? 1 : code.at(1).is("TABLE", "TABLES") ? 2 : -1;
        if (at < 0
                || !(mysql
                        ? code.at(0).is("CHECK", "REPAIR", "CHECKSUM", "FLUSH")
                        : code.at(0).is("REINDEX", "CLUSTER"))) {
            return null;
        }
        at += code.at(at).is("CONCURRENTLY", "VERBOSE") && !mysql ? 1 : 0;
        List<Name> tables = new ArrayList<>();
        for (Name table = code.name(at); table != null; table = code.at(at - 1).is(",") ? code.name(at) : null) {
            tables.add(table);
            at += Code.length(table) + 1;
        }
        Identifier index = code.at(at).name();
        if (tables.size() == 1 && code.at(at - 1).is("USING") && index != null) {
            // The index has another name on each shard.
            return new Ddl.AlterTable(
                    span, tables.get(0), false, List.of(new Alteration.UseConstraint(List.of(index), true)));
        }
        // FLUSH with more words takes locks.
        return tables.isEmpty() || code.has("USING") || (code.at(0).is("FLUSH") && at <= code.size())
                ? null
                : new Ddl.Maintain(span, tables);
    }

    private @Nullable Ddl locks(Code code) {
        boolean mysql = syntax.dialect() == Dialect.MYSQL;
        int at = code.at(1).is("TABLE", "TABLES") ? 2 : 1;
        if (syntax.dialect() == Dialect.H2 || (mysql && at == 1) || code.at(1).is("DATABASE")) {
            return null;
        }
        if (code.at(0).is("UNLOCK")) {
            return mysql && code.size() == 2 ? new Ddl.LockTables(span, List.of(), List.of(), false) : null;
        }
        List<Name> tables = new ArrayList<>();
        List<Span> modes = new ArrayList<>();
        while (at <= code.size()) {
            Name table = code.name(at);
            int comma = code.find(at, ",");
            int end = comma < 0 ? code.size() : comma;
            if (table == null) {
                return null;
            }
            Span mode = new Span(table.span().end(), code.at(end - 1).span().end());
            String words = code.tokens().subList(at + Code.length(table), end).stream()
                    .map(token -> token.word().isEmpty() ? "?" : token.word())
                    .collect(Collectors.joining(" "));
            if (!words.matches(mysql ? MYSQL_LOCK : comma < 0 ? POSTGRES_LOCK : "")) {
                return null;
            }
            tables.add(table);
            modes.add(mode);
            at = end + 1;
        }
        return new Ddl.LockTables(
                span, tables, mysql ? modes : List.of(modes.get(modes.size() - 1)), mysql && code.has("WRITE"));
    }

    private @Nullable Ddl index(int at) {
        return at < words.size() ? new Ddl.AlterIndex(span, name(at), false, null) : null;
    }

    private @Nullable Ddl comment() {
        int is = IntStream.range(4, words.size())
                .filter(at -> keyword(at).equals("IS"))
                .findFirst()
                .orElse(-1);
        String kind = keyword(2).equals("MATERIALIZED") ? keyword(3) : keyword(2);
        if (is < 0 || kind.equals("TABLE") || kind.equals("COLUMN")) {
            return null;
        }
        if (kind.equals("INDEX")) {
            return index(3);
        }
        if (kind.equals("CONSTRAINT") && keyword(4).equals("ON") && keyword(5).equals("DOMAIN")) {
            kind = "DOMAIN";
        } else if (kind.equals("CONSTRAINT") && keyword(4).equals("ON") && is > 5) {
            return new Ddl.AlterTable(
                    span, name(5), false, List.of(new Alteration.UseConstraint(List.of(words.get(3)), false)));
        }
        // The comment itself names nothing.
        return new Ddl.Other(
                new Span(span.start(), words.get(is).span().start()), "COMMENT", kind, words.subList(0, is));
    }

    private Name name(int first) {
        int end = first + 1;
        while (end < words.size()
                && words.get(end - 1).span().end() < words.get(end).span().start()
                && text(new Span(
                                words.get(end - 1).span().end(),
                                words.get(end).span().start()))
                        .strip()
                        .equals(".")) {
            end++;
        }
        return new Name(
                new Span(
                        words.get(first).span().start(),
                        words.get(end - 1).span().end()),
                words.subList(first, end));
    }
}
