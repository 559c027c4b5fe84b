package io.kerf.engine.plan.words;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.routine.Reach;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A statement without tables would run on the default source. This sends it to the single table or the sequence that it
 * reaches through a routine, or through PostgreSQL's nextval and setval.
 */
public final class Homes {

    private final Lexed text;
    private final Binder binder;
    private final BitSet tied = new BitSet();
    private int calls;

    private Homes(Lexed text, Binder binder) {
        this.text = text;
        this.binder = binder;
    }

    /** Adds those tables to the statement, and returns the slots of the literals that named them. */
    public static BitSet bind(Statement statement, Lexed text, Binder binder) throws SQLException {
        Homes homes = new Homes(text, binder);
        if (text.syntax().dialect() == Dialect.H2 || binder.catalog().sources().size() == 1) {
            return homes.tied;
        }
        if (statement instanceof Statement.Unparsed unparsed
                && !unparsed.words().isEmpty()
                && unparsed.words().get(0).name().equalsIgnoreCase("CALL")) {
            Name procedure = Code.of(text.sql(), text.syntax()).name(1);
            if (procedure != null) {
                homes.routine(procedure);
            }
        } else if (statement instanceof Query) {
            List<Node> nodes = statement.descendants();
            // Several functions may need several sources, which is for the query's plan to find.
            for (Node node : nodes) {
                homes.calls += node instanceof Expr.Call call
                                && binder.catalog().function(call.name()).stored()
                        ? 1
                        : 0;
            }
            for (Node node : nodes.stream().anyMatch(From.Table.class::isInstance) ? List.<Node>of() : nodes) {
                if (node instanceof Expr.Call call) {
                    homes.call(call);
                }
            }
        }
        return homes.tied;
    }

    private void call(Expr.Call call) throws SQLException {
        if (!call.function().matches("(NEXT|SET)VAL")) {
            FunctionTraits traits = binder.catalog().function(call.name());
            if (traits.stored() && calls == 1) {
                routine(call.name());
            }
        } else if (text.syntax().dialect() == Dialect.POSTGRESQL
                && !call.arguments().isEmpty()) {
            Expr argument = call.arguments().get(0);
            if ((argument instanceof Expr.Cast cast ? cast.value() : argument) instanceof Expr.Literal literal) {
                tied.set(literal.slot());
                add(
                        Code.of(String.valueOf(text.literalValue(literal.slot())), text.syntax())
                                .name(0),
                        literal.span());
            }
        }
    }

    private void routine(Name name) throws SQLException {
        Catalog catalog = binder.catalog();
        Identifier schema = name.qualifier();
        Reach reach = new Reach(
                binder, text.syntax(), catalog.routines(), catalog.sources().get(0));
        reach.follow(schema == null ? null : schema.name(), name.last().name());
        for (Reach.Table table : reach.homes().isEmpty() ? Set.<Reach.Table>of() : reach.tables()) {
            if (add(table.scan().name(), name.span())) {
                return;
            }
        }
    }

    /** False unless it is a table without a rule, which one source has. */
    private boolean add(@Nullable Name table, Span mention) throws SQLException {
        Identifier schema = table == null ? null : table.qualifier();
        if (table == null || table.parts().size() > (text.syntax().dialect() == Dialect.MYSQL ? 1 : 2)) {
            return false;
        }
        String name = table.last().name();
        if (name.startsWith("kerf_")
                || binder.placer().isSpread(binder.placer().logicalTable(name))
                || binder.catalog()
                                .findTable(schema == null ? null : schema.name(), name)
                                .size()
                        != 1) {
            return false;
        }
        List<Identifier> parts = table.parts().stream()
                .map(part -> new Identifier(mention, part.name(), true))
                .toList();
        binder.table(new Name(mention, parts), false, false);
        return true;
    }
}
