package io.kerf.engine.plan.ddl;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.rewrite.EditSet;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** In a check or an index, {@code orders.qty} can only mean a column of the statement's table, whose shards have other names. */
final class Qualifiers {
    private Qualifiers() {}

    /** MariaDB writes a default as {@code nextval(`shop`.`s`)}, and no source knows that database. */
    private static void dropDatabase(Change change, Bound bound, EditSet edits) {
        Code code = change.code(bound.syntax().span());
        for (int at = code.find(0, "NEXTVAL", "("); at >= 0; at = code.find(at + 1, "NEXTVAL", "(")) {
            Name sequence = code.name(at + 2);
            Identifier database = sequence == null ? null : sequence.qualifier();
            if (sequence != null && database != null && change.placer().isLogicalDatabase(database)) {
                edits.replace(
                        new Span(database.span().start(), sequence.last().span().start()), SqlText.EMPTY);
            }
        }
    }

    static void drop(Change change, Bound bound, EditSet edits) {
        boolean defines = bound.syntax() instanceof Ddl.CreateTable
                || bound.syntax() instanceof Ddl.AlterTable
                || bound.syntax() instanceof Ddl.CreateIndex;
        if (defines && change.dialect() == Dialect.MYSQL) {
            dropDatabase(change, bound, edits);
        }
        if (!defines
                || bound.scans().isEmpty()
                || !change.isSpread(bound.scans().get(0))) {
            return;
        }
        Scan table = bound.scans().get(0);
        Query query = bound.syntax() instanceof Ddl.CreateTable create ? create.query() : null;
        Lexed text = change.lexed();
        List<Span> kept = new ArrayList<>();
        if (query != null) {
            // There a qualifier tells one table from another.
            kept.add(query.span());
        }
        bound.scans().forEach(scan -> kept.add(scan.name().span()));
        for (int slot = 0; slot < text.literalCount(); slot++) {
            kept.add(new Span(text.literalStart(slot), text.literalEnd(slot)));
        }
        // Not where it is the schema of a function or a type: a column follows a parenthesis, an operator or a keyword.
        Matcher qualifier = Pattern.compile(
                        "(?i)(?:[(,=<>+*/|-]|\\b(?:WHERE|AND|OR|NOT))\\s*+(([\"`]?)%s\\2\\.)(?![\\w\"`]++\\s*+\\()"
                                .formatted(Pattern.quote(table.table())))
                .matcher(text.sql());
        while (qualifier.find()) {
            Span span = new Span(qualifier.start(1), qualifier.end(1));
            if (kept.stream().noneMatch(other -> other.contains(span))) {
                edits.replace(span, SqlText.EMPTY);
            }
        }
    }
}
