package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.Control;
import io.kerf.api.sql.Control.Scope;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Span;
import io.kerf.engine.parse.SqlParser.BeginContext;
import io.kerf.engine.parse.SqlParser.ChainContext;
import io.kerf.engine.parse.SqlParser.CommitContext;
import io.kerf.engine.parse.SqlParser.ModesContext;
import io.kerf.engine.parse.SqlParser.RollbackContext;
import io.kerf.engine.parse.SqlParser.SavepointContext;
import io.kerf.engine.parse.SqlParser.SetContext;
import io.kerf.engine.parse.SqlParser.SettingContext;
import io.kerf.engine.parse.SqlParser.SettingNameContext;
import io.kerf.engine.parse.SqlParser.SettingValueContext;
import io.kerf.engine.parse.SqlParser.StatementContext;
import io.kerf.engine.parse.SqlParser.TransactionContext;
import io.kerf.engine.parse.SqlParser.TransactionModeContext;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Builds the statements about the transaction and the connection. */
final class Controls {
    private final Reading source;
    private final Expressions expressions;

    Controls(Reading source, Expressions expressions) {
        this.source = source;
        this.expressions = expressions;
    }

    Control control(Span span, StatementContext context) {
        if (context.transaction() != null) {
            return transaction(span, context.transaction());
        }
        return context.set() != null
                ? set(span, context.set())
                : new Control.Use(span, source.identifier(context.identifier()));
    }

    private Control transaction(Span span, TransactionContext context) {
        if (context instanceof BeginContext begin) {
            return new Control.Begin(span, mode(begin.modes()));
        }
        if (context instanceof CommitContext commit) {
            return new Control.Commit(span, chains(commit.chain()), releases(commit.chain()));
        }
        if (context instanceof RollbackContext rollback && rollback.TO() == null) {
            return new Control.Rollback(span, chains(rollback.chain()), releases(rollback.chain()));
        }
        Identifier name = source.identifier(Reading.last(context));
        if (context instanceof RollbackContext) {
            return new Control.RollbackTo(span, name);
        }
        return context instanceof SavepointContext
                ? new Control.Savepoint(span, name)
                : new Control.Release(span, name);
    }

    private boolean chains(@Nullable ChainContext chain) {
        return chain != null && source.wordsOf(chain).startsWith("AND CHAIN");
    }

    private boolean releases(@Nullable ChainContext chain) {
        return chain != null
                && chain.RELEASE() != null
                && !source.wordsOf(chain).endsWith("NO RELEASE");
    }

    private static Control.Mode mode(@Nullable ModesContext context) {
        Integer isolation = null;
        Boolean readOnly = null;
        Boolean deferrable = null;
        for (TransactionModeContext mode :
                context == null ? List.<TransactionModeContext>of() : context.transactionMode()) {
            if (mode.ISOLATION() != null) {
                isolation = switch (Reading.last(mode).getType()) {
                    case SqlParser.UNCOMMITTED -> Connection.TRANSACTION_READ_UNCOMMITTED;
                    case SqlParser.COMMITTED -> Connection.TRANSACTION_READ_COMMITTED;
                    case SqlParser.READ -> Connection.TRANSACTION_REPEATABLE_READ;
                    default -> Connection.TRANSACTION_SERIALIZABLE;
                };
            } else if (mode.READ() != null) {
                readOnly = mode.ONLY() != null;
            } else if (mode.DEFERRABLE() != null) {
                deferrable = mode.NOT() == null;
            }
        }
        return new Control.Mode(isolation, readOnly, deferrable);
    }

    private Control set(Span span, SetContext set) {
        if (set.modes() != null) {
            // PostgreSQL's SET SESSION TRANSACTION is for the one transaction too.
            boolean scoped = set.SESSION() != null || set.LOCAL() != null;
            boolean session = set.CHARACTERISTICS() != null || (scoped && source.dialect == Dialect.MYSQL);
            return new Control.SetTransaction(span, mode(set.modes()), session);
        }
        if (set.CONSTRAINTS() != null) {
            Control.Variable timing =
                    new Control.Variable(span(set), Scope.TRANSACTION, "constraints", List.of(word(Reading.last(set))));
            return new Control.SetVariables(span, List.of(timing));
        }
        if (set.RESET() != null) {
            if (source.dialect != Dialect.POSTGRESQL) {
                throw source.unexpected(set.getStart());
            }
            String name = set.ALL() != null ? "all" : name(set.settingName());
            return new Control.SetVariables(
                    span, List.of(new Control.Variable(span(set), Scope.SESSION, name, List.of())));
        }
        List<Control.Variable> variables = new ArrayList<>();
        Scope scope = Scope.SESSION;
        List<SettingValueContext> more = set.settingValue();
        for (SettingContext setting : set.setting()) {
            // In MySQL a scope holds until the next one.
            scope = first(setting).equals(first(setting.settingName())) ? scope : scope(first(setting).word);
            variables.add(variable(setting, scope, more));
        }
        return new Control.SetVariables(span, List.copyOf(variables));
    }

    private Scope scope(String word) {
        if (word.equals("LOCAL") && source.dialect == Dialect.POSTGRESQL) {
            return Scope.TRANSACTION;
        }
        return word.equals("GLOBAL") || word.startsWith("PERSIST") ? Scope.GLOBAL : Scope.SESSION;
    }

    private Control.Variable variable(SettingContext setting, Scope stated, List<SettingValueContext> more) {
        if (setting.Operator() != null && !Reading.token(setting.Operator()).is(":=")) {
            throw source.unexpected(setting.Operator().getSymbol());
        }
        SettingNameContext target = setting.settingName();
        String name = name(target);
        Scope scope = stated;
        if (target.Variable() != null && !expressions.variable(first(target)).system()) {
            scope = Scope.USER;
        } else if (target.Variable() != null) {
            Matcher scoped = Pattern.compile("(session|local|global|persist|persist_only)\\.(.+)")
                    .matcher(name);
            scope = scoped.matches() ? scope(scoped.group(1).toUpperCase(Locale.ROOT)) : Scope.SESSION;
            name = scoped.matches() ? scoped.group(2) : name;
        } else if (name.equals("password")) {
            // It changes an account, and is no setting of the connection.
            throw source.unexpected(target.getStart());
        }
        List<Expr> values = new ArrayList<>(List.of(value(setting.settingValue())));
        values.addAll(Reading.each(more, this::value));
        Span span = span(setting, more.isEmpty() ? setting : more.get(more.size() - 1));
        return new Control.Variable(span, scope, name, List.copyOf(values));
    }

    private String name(SettingNameContext context) {
        String name;
        if (context.Variable() != null) {
            name = expressions.variable(first(context)).name();
        } else if (context.name() != null) {
            name = String.join(".", Reading.each(source.name(context.name()).parts(), Identifier::name));
        } else if (context.Modifier() != null) {
            name = first(context).word;
        } else {
            name = context.ZONE() != null ? "timezone" : "charset";
        }
        boolean authorization = first(context).is("AUTHORIZATION");
        return authorization ? "session_authorization" : name.toLowerCase(Locale.ROOT);
    }

    private Expr value(SettingValueContext context) {
        return context.expr() == null ? word(first(context)) : expressions.expr(context.expr());
    }

    private Expr word(SqlToken token) {
        return new Expr.Column(token.span(), null, source.identifier(token));
    }
}
