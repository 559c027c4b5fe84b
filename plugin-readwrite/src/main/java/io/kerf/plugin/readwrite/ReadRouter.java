package io.kerf.plugin.readwrite;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.bind.Effect;
import io.kerf.api.bind.TableScan;
import io.kerf.api.route.Redirect;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.FunctionTraits.Dependence;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the statements that a replica can answer. Kerf sends all others to the primary by itself. */
final class ReadRouter implements SQLRouter {
    /** They write nothing, but only the primary knows the answer. */
    private static final Pattern OF_THE_PRIMARY = Pattern.compile(
            "LAST_INSERT_ID|IS_(FREE|USED)_LOCK|TXID_\\w+|PG_CURRENT_(XACT_ID\\w*|SNAPSHOT)|PG_LISTENING_CHANNELS"
                    + "|@@(SESSION\\.|LOCAL\\.)?(LAST_INSERT_ID|IDENTITY|LAST_GTID)");

    private final Map<String, ReadGroup> groups;

    ReadRouter(Map<String, ReadGroup> groups) {
        this.groups = Map.copyOf(groups);
    }

    @Override
    public int order() {
        return 400;
    }

    @Override
    public Optional<Redirect> redirect(BoundStatement statement) throws SQLException {
        return groups.isEmpty() || !isPlainRead(statement) ? Optional.empty() : Optional.of(this::choose);
    }

    private String choose(Execution execution, String source) {
        ReadGroup group = groups.get(source);
        return group == null ? source : group.choose(execution);
    }

    /** A table that was found nowhere may be a temporary one, and Kerf describes the catalog by the primary's. */
    private static boolean isPlainRead(BoundStatement statement) throws SQLException {
        return statement.effect() == Effect.READ
                && statement.syntax() instanceof Query
                && statement.tables().stream()
                        .noneMatch(table -> table.placement().provisional() || table.isSystem() || isSequence(table))
                && statement.syntax().descendants().stream().noneMatch(ReadRouter::needsPrimary)
                && viewsOnlyRead(statement);
    }

    /** A replica knows only how far ahead the primary has reserved values. */
    private static boolean isSequence(TableScan table) {
        return table.schema().filter(TableSchema::isSequence).isPresent();
    }

    private static boolean viewsOnlyRead(BoundStatement statement) throws SQLException {
        for (TableScan table : statement.tables()) {
            if (table.mayBeView()
                    && !onlyReads(table.schemaName(), table.placement().nodes().get(0), statement.catalog())) {
                return false;
            }
        }
        return true;
    }

    /** A view may lock, or call what writes, and so may the views that it rests on. */
    private static boolean onlyReads(@Nullable String schema, DataNode view, Catalog catalog) throws SQLException {
        for (Node node : catalog.viewNodes(schema, view)) {
            if (node instanceof Statement.Unparsed
                    || (node instanceof Query query && !query.locks().isEmpty())
                    || (node instanceof Expr.Call call
                            && catalog.function(call.name()).dependence() == Dependence.WRITES)
                    || needsPrimary(node)) {
                return false;
            }
        }
        return true;
    }

    private static boolean needsPrimary(Node node) {
        if (node instanceof Expr.Call call) {
            return OF_THE_PRIMARY.matcher(call.function()).matches();
        }
        if (node instanceof Expr.Variable variable && variable.system()) {
            return OF_THE_PRIMARY
                    .matcher("@@" + variable.name().toUpperCase(Locale.ROOT))
                    .matches();
        }
        return node instanceof Select select && select.into() != null;
    }
}
