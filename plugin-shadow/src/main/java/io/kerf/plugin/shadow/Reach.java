package io.kerf.plugin.shadow;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.bind.TableScan;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.FunctionTraits.Dependence;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Statement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a database may reach through its own views and routines, going by the names in their texts. */
final class Reach {
    /** SQL that is put together when it runs. */
    private static final Pattern COMPUTED = Pattern.compile("(?is)\\b(?:EXECUTE|PREPARE|QUERY_TO_XML\\w*)\\b");

    private final Catalog catalog;
    private final @Nullable String schema;
    private final List<String> texts = new ArrayList<>();
    private final List<DataNode> views = new ArrayList<>();
    private final Set<String> routines = new TreeSet<>();
    private boolean boundless;

    private Reach(Catalog catalog, @Nullable String schema) {
        this.catalog = catalog;
        this.schema = schema;
    }

    /** Nothing, for what is not a view that a database answers itself. */
    static Reach ofView(TableScan scan, Catalog catalog) throws SQLException {
        Reach reach = new Reach(catalog, scan.schemaName());
        if (!scan.isSystem() && scan.mayBeView()) {
            DataNode view = scan.placement().nodes().get(0);
            reach.addView(view);
            if (!reach.views.isEmpty()) {
                reach.follow(List.of(view.source()), catalog.routines());
            }
        }
        return reach;
    }

    /** That of the routines which a statement calls. Not for DDL, which only names them. */
    static Reach ofCalls(BoundStatement statement) throws SQLException {
        List<String> names = new ArrayList<>();
        if (statement.syntax() instanceof Statement.Unparsed unparsed) {
            unparsed.words().stream().map(Identifier::name).forEach(names::add);
        } else {
            for (Node node : statement.syntax().descendants()) {
                if (node instanceof Expr.Call call
                        && statement.function(call).dependence().compareTo(Dependence.READS) >= 0) {
                    names.add(call.name().last().name());
                }
            }
        }
        Reach reach = new Reach(statement.catalog(), null);
        if (!names.isEmpty()) {
            List<Routine> all = reach.catalog.routines();
            List<Routine> called = all.stream()
                    .filter(routine -> names.stream().anyMatch(routine.name()::equalsIgnoreCase))
                    .toList();
            called.forEach(reach::add);
            reach.follow(called.stream().map(Routine::source).distinct().toList(), all);
        }
        return reach;
    }

    private void addView(DataNode node) throws SQLException {
        catalog.viewDefinition(schema, node).ifPresent(text -> {
            views.add(node);
            texts.add(text);
            boundless |= text.isBlank();
        });
    }

    private void add(Routine routine) {
        routines.add(routine.name());
        if (!texts.contains(routine.text())) {
            texts.add(routine.text());
        }
        boundless |=
                routine.text().isBlank() || COMPUTED.matcher(routine.text()).find();
    }

    private void follow(Collection<String> sources, List<Routine> all) throws SQLException {
        List<Routine> unseenRoutines = new ArrayList<>(all);
        List<DataNode> unseenTables = new ArrayList<>();
        for (String source : sources) {
            unseenTables.addAll(catalog.tables(source, schema));
        }
        unseenTables.removeAll(views);
        for (int i = 0; i < texts.size(); i++) {
            String text = texts.get(i);
            List<Routine> called = unseenRoutines.stream()
                    .filter(routine -> names(text, routine.name()))
                    .toList();
            unseenRoutines.removeAll(called);
            called.forEach(this::add);
            List<DataNode> named = unseenTables.stream()
                    .filter(node -> names(text, node.table()))
                    .toList();
            unseenTables.removeAll(named);
            for (DataNode node : named) {
                addView(node);
            }
        }
    }

    boolean includes(String table) {
        return boundless || texts.stream().anyMatch(text -> names(text, table));
    }

    /** The outermost comes first. */
    List<DataNode> views() {
        return views;
    }

    Set<String> routines() {
        return routines;
    }

    private static boolean names(String text, String name) {
        return Pattern.compile("(?iU)(?<![\\w$])" + Pattern.quote(name) + "(?![\\w$])")
                .matcher(text)
                .find();
    }
}
