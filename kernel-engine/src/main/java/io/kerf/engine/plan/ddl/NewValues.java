package io.kerf.engine.plan.ddl;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.FunctionTraits.Dependence;
import io.kerf.api.sql.Alteration;
import io.kerf.api.sql.ColumnDefinition;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sees to it that the values which ALTER TABLE gives to the rows on several nodes are those that one database could give. */
final class NewValues {
    /** PostgreSQL reads these strings as times. */
    private static final Pattern RELATIVE_TIME = Pattern.compile("(?i)\\b(now|today|tomorrow|yesterday)\\b");

    private static final String WAY_OUT =
            "Add the column with a constant default or none, fill it, and then set the default";

    private final Change change;
    private final Scan table;
    private boolean clockFixed;

    NewValues(Change change, Scan table) {
        this.change = change;
        this.table = table;
    }

    void settle(Ddl.AlterTable alter) throws SQLException {
        for (Alteration alteration : alter.alterations()) {
            if (alteration instanceof Alteration.AddColumn add) {
                added(alter, add.column());
            } else if (alteration instanceof Alteration.ChangeColumn changed) {
                changed(changed);
            }
        }
    }

    private void added(Ddl.AlterTable alter, ColumnDefinition column) throws SQLException {
        Expr value = column.value();
        Dependence dependence = value == null ? ofDomain(column) : dependence(value, change.lexed(), column);
        if (dependence == Dependence.CLOCK && value != null && change.dialect() == Dialect.POSTGRESQL) {
            fillWithOneValue(column, value.span());
        } else if (dependence == Dependence.CLOCK && change.syntax().mariaDb()) {
            fixClock(alter);
        } else {
            require(dependence, column, WAY_OUT);
        }
    }

    private void changed(Alteration.ChangeColumn changed) throws SQLException {
        ColumnDefinition column = changed.column();
        Expr using = column.value();
        if (using != null && change.dialect() == Dialect.POSTGRESQL) {
            require(dependence(using, change.lexed(), column), column, "Use an expression of the row alone");
        }
    }

    /** Random values suit shards, but not copies. */
    private void require(Dependence dependence, ColumnDefinition column, String wayOut) throws KerfException {
        if (dependence != Dependence.NONE && (dependence != Dependence.RANDOM || table.replicated())) {
            throw refused(
                    column,
                    "each " + (table.replicated() ? "copy" : "shard") + " might compute other values. " + wayOut);
        }
    }

    private KerfException refused(ColumnDefinition column, String reason) {
        return KerfException.refused(
                "the new values of " + table.table() + "." + column.name().name(), reason);
    }

    private Dependence ofDomain(ColumnDefinition column) throws SQLException {
        String value =
                BaseType.of(change, Change.sourceOf(table), column.type()).defaultValue();
        if (value == null) {
            return Dependence.NONE;
        }
        Lexed text = Lexed.of("SELECT " + value, change.syntax(), false);
        return Parser.parse(text) instanceof Query query ? dependence(query, text, column) : Dependence.WRITES;
    }

    /** The worst of the expression's parts. */
    private Dependence dependence(Node expression, Lexed text, ColumnDefinition column) throws SQLException {
        Set<Dependence> found = EnumSet.of(Dependence.NONE);
        boolean temporal = change.dialect() == Dialect.POSTGRESQL
                && Stream.concat(
                                Stream.of(column.type()),
                                expression.descendants().stream()
                                        .filter(Expr.Cast.class::isInstance)
                                        .map(cast -> ((Expr.Cast) cast).type()))
                        .anyMatch(type -> type.name().matches("(DATE|TIME).*"));
        for (Node node : expression.descendants()) {
            if (node instanceof Expr.Call call) {
                Identifier schema = call.name().qualifier();
                found.add(change.catalog()
                        .function(
                                schema == null ? null : schema.name(),
                                call.name().last().name())
                        .dependence());
            } else if (node instanceof Expr.Variable) {
                found.add(Dependence.CONNECTION);
            } else if (temporal
                    && node instanceof Expr.Literal literal
                    && RELATIVE_TIME
                            .matcher(String.valueOf(text.literalValue(literal.slot())))
                            .find()) {
                found.add(Dependence.CONNECTION); // It is read once, when the default is defined, on each source.
            }
        }
        return Collections.max(found);
    }

    /** The existing rows get the default of ADD COLUMN, and a later action of the statement sets that for new rows. */
    private void fillWithOneValue(ColumnDefinition column, Span value) throws SQLException {
        if (table.schema()
                .flatMap(schema -> schema.column(column.name().name()))
                .isPresent()) {
            return; // It is an error or, with IF NOT EXISTS, must change nothing.
        }
        String type = change.text(column.type().span());
        String now = ask("SELECT CAST(CAST(" + change.text(value) + " AS " + type + ") AS text)");
        change.edits().replace(value, SqlText.of(change.syntax().literal(now)));
        String later = ", ALTER COLUMN " + change.text(column.name().span()) + " SET DEFAULT " + change.text(value);
        change.edits().insert(column.span().end(), SqlText.of(later));
    }

    private void fixClock(Ddl.AlterTable alter) throws SQLException {
        if (!clockFixed) {
            clockFixed = true;
            String now = ask("SELECT UNIX_TIMESTAMP(NOW(6))");
            change.edits().insert(alter.span().start(), SqlText.of("SET STATEMENT timestamp = " + now + " FOR "));
        }
    }

    private @Nullable String ask(String sql) throws SQLException {
        return change.inSession(
                        Change.sourceOf(table), connection -> Optional.ofNullable(Sql.textOrNull(connection, sql)))
                .orElse(null);
    }
}
