package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.each;
import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.last;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.ColumnDefinition;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Constraint.Kind;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.TypeName;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.ReservedWords;
import io.kerf.engine.parse.SqlParser.ColumnContext;
import io.kerf.engine.parse.SqlParser.ColumnOptionContext;
import io.kerf.engine.parse.SqlParser.ConstraintContext;
import io.kerf.engine.parse.SqlParser.IdentifierContext;
import io.kerf.engine.parse.SqlParser.KeyPartContext;
import io.kerf.engine.parse.SqlParser.KeyPartsContext;
import io.kerf.engine.parse.SqlParser.ReferenceContext;
import io.kerf.engine.parse.SqlParser.TypeNameContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.antlr.v4.runtime.ParserRuleContext;
import org.jspecify.annotations.Nullable;

/** Builds the columns and constraints of a table. */
final class Elements {
    private static final Set<String> SERIALS =
            ReservedWords.words("SERIAL SMALLSERIAL BIGSERIAL SERIAL2 SERIAL4 SERIAL8");
    private static final Set<String> ACTION_WORDS = ReservedWords.words("""
            MATCH FULL PARTIAL SIMPLE ON DELETE UPDATE CASCADE RESTRICT SET NO ACTION DEFERRABLE INITIALLY DEFERRED
            IMMEDIATE
            """);
    private static final Set<String> ORDERING = Set.of("ASC", "DESC", "NULLS", "FIRST", "LAST");

    private final Reading source;
    private final Expressions expressions;

    Elements(Reading source, Expressions expressions) {
        this.source = source;
        this.expressions = expressions;
    }

    ColumnDefinition column(ColumnContext column) {
        return column(span(column), column.identifier(), column.typeName(), column.columnOption());
    }

    ColumnDefinition column(
            Span span, IdentifierContext name, @Nullable TypeNameContext written, List<ColumnOptionContext> options) {
        TypeName type = written == null ? new TypeName(Span.at(last(name).end()), "", false) : source.type(written);
        List<SqlToken> words = each(options, Reading::first);
        boolean generated = SERIALS.contains(type.name()) || type.name().equals("IDENTITY");
        for (SqlToken word : words) {
            boolean position = before(word).is("AFTER") || before(word).is("BEFORE");
            generated |= !position && (word.is("AUTO_INCREMENT") || word.is("IDENTITY") || word.is("SERIAL"));
        }
        return new ColumnDefinition(
                span, source.identifier(name), type, charset(words), collation(words), generated, value(words));
    }

    private @Nullable Expr value(List<SqlToken> options) {
        for (SqlToken option : options) {
            boolean action = before(option).is("SET")
                    || before(option).is("BY")
                    || before(option).is("SERIAL");
            boolean given = option.is("DEFAULT") && !action && !after(option).is("ON");
            if (given || (option.is("USING") && !after(option).is("INDEX"))) {
                Expr value = expressions.expr(Grammar.expressionAt(after(option).getTokenIndex(), source));
                Parser.checkDepth(value);
                // A collation after a default is the column's.
                return given && value instanceof Expr.Collate collate ? collate.value() : value;
            }
        }
        return null;
    }

    List<Constraint> constraintsOf(ColumnContext column) {
        return constraintsOf(column.identifier(), column.typeName(), column.columnOption());
    }

    /** The constraints that are written within a column. */
    List<Constraint> constraintsOf(
            IdentifierContext column, @Nullable TypeNameContext type, List<ColumnOptionContext> options) {
        List<Identifier> columns = List.of(source.identifier(column));
        List<Constraint> found = new ArrayList<>();
        if (type != null && first(type).is("SERIAL") && source.dialect == Dialect.MYSQL) {
            found.add(new Constraint(span(type), Kind.UNIQUE, null, null, columns, false, null));
        }
        for (ColumnOptionContext option : options) {
            Kind kind = kind(option);
            if (kind == null) {
                checkNothingHidden(option);
                continue;
            }
            Identifier name = option.identifier() == null ? null : source.identifier(option.identifier());
            Constraint.Reference reference = null;
            Span span = span(option);
            if (option.reference() != null) {
                List<SqlToken> actions = actionsAfter(option.reference());
                reference = reference(option.reference());
                span = actions.isEmpty()
                        ? span
                        : new Span(span.start(), actions.get(actions.size() - 1).end());
            }
            found.add(
                    new Constraint(span, kind, name, null, kind == Kind.CHECK ? List.of() : columns, false, reference));
        }
        return found;
    }

    private @Nullable Kind kind(ColumnOptionContext option) {
        // MySQL's SERIAL DEFAULT VALUE makes a column unique.
        if (option.UNIQUE() != null
                || (first(option).is("SERIAL") && after(first(option)).is("DEFAULT"))) {
            return Kind.UNIQUE;
        }
        if (option.KEY() != null) {
            return Kind.PRIMARY_KEY;
        }
        return option.CHECK() != null ? Kind.CHECK : option.reference() != null ? Kind.FOREIGN_KEY : null;
    }

    Constraint constraint(ConstraintContext context) {
        Kind kind = Kind.INDEX;
        if (context.PRIMARY() != null || context.UNIQUE() != null) {
            kind = context.PRIMARY() != null ? Kind.PRIMARY_KEY : Kind.UNIQUE;
        } else if (context.CHECK() != null || context.EXCLUDE() != null) {
            kind = context.CHECK() != null ? Kind.CHECK : Kind.EXCLUDE;
        } else if (context.FOREIGN() != null) {
            kind = Kind.FOREIGN_KEY;
        }
        context.loose().forEach(this::checkNothingHidden);
        IdentifierContext index = context.keyHead() == null ? null : context.keyHead().indexName;
        return key(
                span(context),
                kind,
                context.constraintName == null ? null : source.identifier(context.constraintName),
                index == null ? null : source.identifier(index),
                context.keyParts(),
                context.reference() == null ? null : reference(context.reference()));
    }

    Constraint key(
            Span span,
            Kind kind,
            @Nullable Identifier name,
            @Nullable Identifier indexName,
            @Nullable KeyPartsContext parts,
            Constraint.@Nullable Reference reference) {
        List<Identifier> columns = new ArrayList<>();
        boolean partial = parts == null && kind != Kind.CHECK;
        for (KeyPartContext part : parts == null ? List.<KeyPartContext>of() : parts.keyPart()) {
            List<SqlToken> tokens = source.tokensOf(part);
            boolean whole = tokens.get(0).isName();
            for (SqlToken option : tokens.subList(1, tokens.size())) {
                whole &= ORDERING.contains(option.word);
            }
            // An exclusion compares a whole column only with the operator =.
            whole |= tokens.size() == 3
                    && tokens.get(0).isName()
                    && tokens.get(1).is("WITH")
                    && tokens.get(2).is("=");
            if (whole) {
                columns.add(source.identifier(tokens.get(0)));
            }
            partial |= !whole;
        }
        return new Constraint(span, kind, name, indexName, List.copyOf(columns), partial, reference);
    }

    private Constraint.Reference reference(ReferenceContext context) {
        boolean cascadesUpdates = false;
        boolean setsValues = false;
        for (SqlToken action : actionsAfter(context)) {
            cascadesUpdates |= action.is("CASCADE") && before(action).is("UPDATE");
            setsValues |= action.is("SET");
        }
        return new Constraint.Reference(
                source.name(context.name()), source.identifiers(context.identifiers()), cascadesUpdates, setsValues);
    }

    /** MATCH, ON DELETE, ON UPDATE and when the key is checked. */
    private List<SqlToken> actionsAfter(ReferenceContext reference) {
        List<SqlToken> actions = new ArrayList<>();
        SqlToken token = after(last(reference));
        while (true) {
            boolean afterSet = before(token).is("SET");
            if (afterSet
                    || ACTION_WORDS.contains(token.word)
                    || (token.is("NOT") && after(token).is("DEFERRABLE"))) {
                actions.add(token);
            } else if (token.is(SqlParser.Open) && before(before(token)).is("SET")) {
                token = source.tokens.get(token.close);
                actions.add(token);
            } else {
                return actions;
            }
            token = after(token);
        }
    }

    /** Fails if what the grammar skipped holds a key or a reference. */
    void checkNothingHidden(ParserRuleContext skipped) {
        for (SqlToken token : source.tokensOf(skipped)) {
            if (token.is(SqlParser.REFERENCES) || token.is(SqlParser.UNIQUE) || token.is(SqlParser.PRIMARY)) {
                throw source.unexpected(token);
            }
        }
    }

    @Nullable
    String charset(List<SqlToken> options) {
        for (SqlToken option : options) {
            boolean twoWords = option.is("SET")
                    && (before(option).is("CHARACTER") || before(option).is("CHAR"));
            if (option.is("CHARSET") || twoWords) {
                return valueAfter(option);
            }
        }
        return null;
    }

    @Nullable
    String collation(List<SqlToken> options) {
        for (SqlToken option : options) {
            if (option.is(SqlParser.COLLATE)) {
                return valueAfter(option);
            }
        }
        return null;
    }

    private @Nullable String valueAfter(SqlToken option) {
        SqlToken value = after(option).is("=") ? after(after(option)) : after(option);
        while (after(value).is(SqlParser.Dot)) {
            value = after(after(value));
        }
        return value.isName() || value.lexeme == Lexeme.STRING
                ? source.identifier(value).name()
                : null;
    }

    private SqlToken before(SqlToken token) {
        return source.tokens.get(token.getTokenIndex() - 1);
    }

    private SqlToken after(SqlToken token) {
        return source.tokens.get(token.getTokenIndex() + 1);
    }
}
