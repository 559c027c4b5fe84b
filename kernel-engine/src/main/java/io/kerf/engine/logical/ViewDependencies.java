package io.kerf.engine.logical;

import io.kerf.engine.catalog.StoredViews;
import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The rows that pg_depend lacks: a stored view's source does not know of the tables on other sources. */
final class ViewDependencies {

    private static final String VIEWS = """
            SELECT r.oid, r.tableoid, c.tableoid, pg_catalog.pg_get_viewdef(c.oid)
            FROM pg_catalog.pg_rewrite r JOIN pg_catalog.pg_class c ON c.oid = r.ev_class WHERE c.oid >= 16384 AND c.relkind IN ('v', 'm')""";

    private ViewDependencies() {}

    /** Each by the names of its columns. */
    static List<Map<String, String>> of(Reading reading, Oids oids) throws SQLException {
        Map<List<String>, Relation> relations = new HashMap<>();
        for (String source : reading.sources()) {
            for (Relation relation : reading.inventory().on(source, Role.STAYS, Role.SPEAKS)) {
                relations.put(List.of(relation.schema(), reading.inventory().logicalName(relation)), relation);
            }
        }
        List<Map<String, String>> rows = new ArrayList<>();
        for (String source : reading.sources()) {
            for (Reading.Row view : reading.rows(source, VIEWS)) {
                for (List<String> name : StoredViews.tablesOf(view.text(3), reading.syntax)) {
                    Relation table = relations.get(name);
                    if (table != null && !table.source().equals(source)) {
                        rows.add(Map.of(
                                "classid", view.text(1),
                                "objid", String.valueOf(oids.translate(source, view.number(0))),
                                "objsubid", "0",
                                "refclassid", view.text(2),
                                "refobjid", String.valueOf(oids.of(table)),
                                "refobjsubid", "0",
                                "deptype", "n"));
                    }
                }
            }
        }
        return rows;
    }
}
