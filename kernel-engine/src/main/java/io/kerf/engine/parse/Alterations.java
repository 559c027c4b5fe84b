package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.each;
import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.Alteration;
import io.kerf.api.sql.ColumnDefinition;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.engine.parse.SqlParser.AddColumnContext;
import io.kerf.engine.parse.SqlParser.AddConstraintContext;
import io.kerf.engine.parse.SqlParser.AlterationContext;
import io.kerf.engine.parse.SqlParser.ChangeColumnContext;
import io.kerf.engine.parse.SqlParser.ColumnContext;
import io.kerf.engine.parse.SqlParser.DropColumnContext;
import io.kerf.engine.parse.SqlParser.ElementContext;
import io.kerf.engine.parse.SqlParser.IdentifierContext;
import io.kerf.engine.parse.SqlParser.ModifyColumnContext;
import io.kerf.engine.parse.SqlParser.RenameAlteredColumnContext;
import io.kerf.engine.parse.SqlParser.RenameColumnContext;
import io.kerf.engine.parse.SqlParser.RenameTableContext;
import io.kerf.engine.parse.SqlParser.RetypeColumnContext;
import io.kerf.engine.parse.SqlParser.UseConstraintContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Builds the actions of one ALTER TABLE. */
final class Alterations {
    /** After ALTER COLUMN and a name, any other word is H2's way to give a type. */
    private static final Set<String> COLUMN_VERBS =
            Set.of("SET", "DROP", "ADD", "RESET", "RESTART", "SELECTIVITY", "OPTIONS");

    private static final Set<String> STRUCTURAL = Set.of("ADD", "DROP", "MODIFY", "CHANGE", "RENAME");
    private static final Set<String> NOT_COLUMNS = Set.of("PARTITION", "PRIMARY", "SYSTEM", "PERIOD");

    private final Reading source;
    private final Elements elements;
    private final List<Alteration> list = new ArrayList<>();

    Alterations(Reading source, Elements elements) {
        this.source = source;
        this.elements = elements;
    }

    List<Alteration> list() {
        return List.copyOf(list);
    }

    void add(AlterationContext context) {
        if (context instanceof AddConstraintContext add) {
            list.add(new Alteration.AddConstraint(elements.constraint(add.constraint())));
        } else if (context instanceof AddColumnContext add && !addsNoColumn(add)) {
            addColumns(add);
        } else if (context instanceof ModifyColumnContext modify) {
            change(modify.column().identifier(), modify.column());
        } else if (context instanceof ChangeColumnContext change) {
            change(change.identifier(), change.column());
        } else if (context instanceof RetypeColumnContext retype && givesType(retype)) {
            IdentifierContext name = retype.identifier();
            ColumnDefinition column =
                    elements.column(span(name, retype), name, retype.typeName(), retype.columnOption());
            list.add(new Alteration.ChangeColumn(column.name(), column));
            addConstraints(elements.constraintsOf(name, retype.typeName(), retype.columnOption()));
        } else if (context instanceof UseConstraintContext use) {
            boolean index = use.INDEX() != null || (use.KEY() != null && use.FOREIGN() == null);
            list.add(new Alteration.UseConstraint(each(use.identifier(), source::identifier), index));
        } else if (context instanceof DropColumnContext drop) {
            list.add(new Alteration.DropColumn(source.identifier(drop.identifier())));
        } else if (context instanceof RenameTableContext rename) {
            list.add(new Alteration.Rename(source.name(rename.name())));
        } else if (context instanceof RenameColumnContext || context instanceof RenameAlteredColumnContext) {
            List<Identifier> names = each(context.getRuleContexts(IdentifierContext.class), source::identifier);
            list.add(new Alteration.RenameColumn(names.get(0), names.get(1)));
        } else {
            list.add(other(context));
        }
    }

    private Alteration other(AlterationContext context) {
        List<SqlToken> tokens = source.tokensOf(context);
        boolean afterDrop = !list.isEmpty() && list.get(list.size() - 1) instanceof Alteration.DropColumn;
        if (source.dialect == Dialect.H2 && afterDrop && tokens.size() == 1) {
            return new Alteration.DropColumn(source.identifier(tokens.get(0)));
        }
        if (source.wordsOf(context).matches("(CLUSTER ON|REPLICA IDENTITY USING INDEX) \\S*")) {
            return new Alteration.UseConstraint(List.of(source.identifier(tokens.get(tokens.size() - 1))), true);
        }
        // An action on a column or a key that the grammar could not read must not pass for a harmless one.
        SqlToken second = source.tokens.get(tokens.get(0).getTokenIndex() + 1);
        if (STRUCTURAL.contains(tokens.get(0).word) && !NOT_COLUMNS.contains(second.word)) {
            throw source.unexpected(second);
        }
        if (!source.wordsOf(context).startsWith("DROP PRIMARY KEY")) {
            elements.checkNothingHidden(context);
        }
        return new Alteration.Other(span(context), Words.of(source, tokens));
    }

    private boolean addsNoColumn(AddColumnContext add) {
        String words = source.wordsOf(add);
        return words.equals("ADD SYSTEM VERSIONING") || words.startsWith("ADD PERIOD FOR ");
    }

    private static boolean givesType(RetypeColumnContext retype) {
        return retype.TYPE() != null || !COLUMN_VERBS.contains(first(retype.typeName()).word);
    }

    private void addColumns(AddColumnContext add) {
        if (add.column() != null) {
            addColumn(add.column());
            return;
        }
        add.loose().forEach(elements::checkNothingHidden);
        for (ElementContext element : add.elements().element()) {
            if (element.column() != null) {
                addColumn(element.column());
            } else if (element.constraint() != null) {
                addConstraints(List.of(elements.constraint(element.constraint())));
            } else {
                throw source.unexpected(element.getStart());
            }
        }
    }

    private void addColumn(ColumnContext column) {
        list.add(new Alteration.AddColumn(elements.column(column)));
        addConstraints(elements.constraintsOf(column));
    }

    private void change(IdentifierContext name, ColumnContext column) {
        list.add(new Alteration.ChangeColumn(source.identifier(name), elements.column(column)));
        addConstraints(elements.constraintsOf(column));
    }

    private void addConstraints(List<Constraint> constraints) {
        list.addAll(each(constraints, Alteration.AddConstraint::new));
    }
}
