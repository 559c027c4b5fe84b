package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.each;
import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.ColumnDefinition;
import io.kerf.api.sql.Constraint;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.parse.SqlParser.AlterContext;
import io.kerf.engine.parse.SqlParser.CreateContext;
import io.kerf.engine.parse.SqlParser.CreateIndexContext;
import io.kerf.engine.parse.SqlParser.CreateTableContext;
import io.kerf.engine.parse.SqlParser.CreateViewContext;
import io.kerf.engine.parse.SqlParser.DropContext;
import io.kerf.engine.parse.SqlParser.ElementContext;
import io.kerf.engine.parse.SqlParser.MaintainContext;
import io.kerf.engine.parse.SqlParser.NameContext;
import io.kerf.engine.parse.SqlParser.RenameTablesContext;
import io.kerf.engine.parse.SqlParser.StatementContext;
import io.kerf.engine.parse.SqlParser.TableOptionContext;
import io.kerf.engine.parse.SqlParser.TruncateContext;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Builds DDL. */
final class Definitions {
    private final Reading source;
    private final Queries queries;
    private final Elements elements;

    Definitions(Reading source, Queries queries) {
        this.source = source;
        this.queries = queries;
        this.elements = new Elements(source, queries.expressions());
    }

    Ddl ddl(Span span, StatementContext context) {
        if (context.create() != null) {
            return create(span, context.create());
        }
        if (context.alter() != null) {
            return alter(span, context.alter());
        }
        if (context.drop() != null) {
            return drop(span, context.drop());
        }
        if (context.truncate() != null) {
            TruncateContext truncate = context.truncate();
            return new Ddl.Truncate(
                    span,
                    each(truncate.name(), source::name),
                    !truncate.CASCADE().isEmpty());
        }
        return context.maintain() != null ? maintain(span, context.maintain()) : rename(span, context.renameTables());
    }

    private Ddl create(Span span, CreateContext create) {
        Set<String> words = new HashSet<>();
        for (int i = 0; i < create.getChildCount() - 1; i++) {
            words.add(source.tokensOf(create).get(i).word);
        }
        boolean replace = words.contains("REPLACE") || words.contains("ALTER");
        boolean temporary = words.contains("TEMP") || words.contains("TEMPORARY");
        if (create.createTable() != null) {
            return createTable(span, create.createTable(), replace, temporary);
        }
        CreateViewContext view = create.createView();
        if (view != null) {
            Query query = queries.query(view.query());
            return new Ddl.CreateView(
                    span, source.name(view.name()), view.ifNotExists() != null, replace, temporary, query);
        }
        CreateIndexContext index = create.createIndex();
        Constraint key = elements.key(
                span,
                words.contains("UNIQUE") ? Constraint.Kind.UNIQUE : Constraint.Kind.INDEX,
                null,
                index.index == null ? null : source.name(index.index).last(),
                index.keyParts(),
                null);
        return new Ddl.CreateIndex(
                span, source.name(index.table), key, index.ifNotExists() != null, index.CONCURRENTLY() != null);
    }

    private Ddl createTable(Span span, CreateTableContext table, boolean replace, boolean temporary) {
        List<ColumnDefinition> columns = new ArrayList<>();
        List<Constraint> constraints = new ArrayList<>();
        List<Name> related =
                new ArrayList<>(each(table.name().subList(1, table.name().size()), source::name));
        for (ElementContext element : table.elements() == null
                ? List.<ElementContext>of()
                : table.elements().element()) {
            if (element.column() != null) {
                columns.add(elements.column(element.column()));
                constraints.addAll(elements.constraintsOf(element.column()));
            } else if (element.constraint() != null) {
                constraints.add(elements.constraint(element.constraint()));
            } else {
                related.add(source.name(element.name()));
            }
        }
        List<SqlToken> options = new ArrayList<>();
        for (TableOptionContext option : table.tableOption()) {
            related.addAll(each(option.name(), source::name));
            options.add(first(option));
            elements.checkNothingHidden(option);
        }
        return new Ddl.CreateTable(
                span,
                source.name(table.table),
                table.ifNotExists() != null,
                replace,
                temporary,
                List.copyOf(columns),
                List.copyOf(constraints),
                elements.charset(options),
                elements.collation(options),
                List.copyOf(related),
                table.query() == null ? null : queries.query(table.query()));
    }

    private Ddl alter(Span span, AlterContext alter) {
        Name name = source.name(alter.name());
        boolean ifExists = alter.ifExists() != null;
        if (alter.INDEX() != null) {
            Identifier newName = alter.identifier() == null ? null : source.identifier(alter.identifier());
            return new Ddl.AlterIndex(span, name, ifExists, newName);
        }
        Alterations alterations = new Alterations(source, elements);
        alter.alteration().forEach(alterations::add);
        return new Ddl.AlterTable(span, name, ifExists, alterations.list());
    }

    private Ddl drop(Span span, DropContext drop) {
        List<Name> names = each(drop.name(), source::name);
        boolean ifExists = drop.ifExists() != null;
        if (drop.INDEX() == null) {
            return new Ddl.DropTable(span, names, ifExists, drop.Lifetime() != null, drop.CASCADE() != null);
        }
        return new Ddl.DropIndex(
                span,
                drop.table == null ? names : names.subList(0, names.size() - 1),
                drop.table == null ? null : source.name(drop.table),
                ifExists,
                drop.CONCURRENTLY() != null);
    }

    private Ddl rename(Span span, RenameTablesContext rename) {
        List<Name> from = new ArrayList<>();
        List<Name> to = new ArrayList<>();
        for (NameContext name : rename.name()) {
            (from.size() == to.size() ? from : to).add(source.name(name));
        }
        return new Ddl.RenameTable(span, List.copyOf(from), List.copyOf(to));
    }

    private Ddl maintain(Span span, MaintainContext maintain) {
        if (maintain.COLUMN() == null) {
            return new Ddl.Maintain(span, each(maintain.name(), source::name));
        }
        Name table = source.qualifier(maintain.name(0));
        if (table == null) {
            throw source.unexpected(maintain.IS().getSymbol());
        }
        return new Ddl.Maintain(span, List.of(table));
    }
}
