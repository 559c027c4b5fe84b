package io.kerf.engine.plan.write;

import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.rewrite.TableNames;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.ActualTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Function;

/** Addresses SQL of Kerf's own to one node of a statement's table. */
final class NodeSql {
    private final Scan scan;
    private final Dialect dialect;
    private final Function<DataNode, String> spelling;
    private final Sources sources;

    NodeSql(Draft draft, Scan scan) {
        this.scan = scan;
        this.dialect = draft.bound().dialect();
        this.spelling = new TableNames(draft.bound(), scan).spelling();
        this.sources = draft.sources();
    }

    String name(int node) {
        String schema = scan.schemaName();
        return (schema == null ? "" : dialect.quote(schema) + ".")
                + spelling.apply(scan.placement().nodes().get(node));
    }

    Unit unit(Phrase sql, int node) throws SQLException {
        return sql.unit(sources.get(scan.placement().nodes().get(node).source()));
    }

    @FunctionalInterface
    interface Inspection<T> {
        T apply(ActualTable table, Connection connection) throws SQLException;
    }

    /** Asks something about a node, on the client's connection. */
    <T> T inspect(int node, Run run, Inspection<T> inspection) throws SQLException {
        DataNode place = scan.placement().nodes().get(node);
        String name = spelling.apply(place).equals(dialect.quote(place.table()))
                ? place.table()
                : run.call().text().syntax().fold(place.table());
        ActualTable actual = new ActualTable(dialect, place.source(), scan.schemaName(), name);
        return run.withConnection(place.source(), connection -> inspection.apply(actual, connection));
    }
}
