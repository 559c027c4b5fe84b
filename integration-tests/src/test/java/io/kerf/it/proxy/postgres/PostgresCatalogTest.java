package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.Talks.assertSame;
import static io.kerf.it.proxy.postgres.Talks.assertSameForAnyUser;
import static io.kerf.it.proxy.postgres.Talks.heard;
import static io.kerf.it.proxy.postgres.Talks.query;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.PGResultSetMetaData;

/** The catalog's functions take parameters, and its relations and views are the origins of columns. */
class PostgresCatalogTest {
    @Test
    void definitionsTakeTheirFlagAsAParameter() throws Exception {
        assertSame((c, heard) -> {
            for (String pretty : List.of("true", "false")) {
                heard.add(c.run(
                                "SELECT pg_get_constraintdef(oid, $1) FROM pg_constraint WHERE conname = 'note_n_check'",
                                pretty)
                        .run(
                                "SELECT pg_get_indexdef(indexrelid, 0, $1) FROM pg_index WHERE indrelid = 'note'::regclass",
                                pretty)
                        .sync());
            }
        });
    }

    @Test
    void catalogFunctionsTakeParameters() throws Exception {
        assertSame((c, heard) -> {
            query(c, heard, "BEGIN; COMMENT ON TABLE far IS 'away'");
            for (String line : List.of(
                    "obj_description($1::regclass, $2), obj_description('far'::regclass, $3)|far|pg_class|pg_proc",
                    "has_table_privilege($1, $2), has_table_privilege($3, $1, $2)|far|update, Select|pg_read_all_data",
                    "has_table_privilege($1, $2, $3)|pg_read_all_data|item|select with grant option",
                    "has_table_privilege(oid, 'far', p) FROM pg_roles, unnest($1::text[]) p"
                            + " WHERE rolname = 'pg_read_all_data' ORDER BY p|{select,insert}",
                    "has_column_privilege($1, $2, $3), has_any_column_privilege($1, $3)|far|weight|update",
                    "has_sequence_privilege($1, $2), has_function_privilege($3, $4)|ticket_id_seq|usage|lower(text)|execute",
                    "pg_index_has_property('far_pkey'::regclass, $1), pg_relation_size('far', $2)|Index_scan|init",
                    "pg_relation_is_updatable('far', $1), row_security_active('item')|t",
                    "pg_get_expr(conbin, conrelid, $1), pg_get_expr(conbin, $2::regclass) FROM pg_constraint"
                            + " WHERE conname = 'note_n_check'|t|note",
                    "has_table_privilege('near', $1), has_table_privilege('far', $1) FROM item WHERE id = 1|select",
                    "has_table_privilege('far', $1)|select, nothing")) {
                List<String> parts = List.of(line.split("\\|", -1));
                heard.add(c.parse("", "SELECT " + parts.get(0))
                        .send('D', 'S', "")
                        .bind("", "", false, parts.subList(1, parts.size()).toArray())
                        .execute("", 0)
                        .sync());
            }
        });
    }

    @Test
    void theCatalogIsTheOriginOfItsColumns() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            for (String sql : List.of(
                    "SELECT relname, relkind k, 1, tableoid FROM pg_class WHERE oid = 'item'::regclass",
                    "SELECT * FROM pg_tables, generate_series(1, 2) g, pg_catalog.pg_am WHERE false",
                    "SELECT t.table_name, n.id FROM information_schema.tables t, near n WHERE false",
                    "WITH w (a) AS (SELECT attname, attnum FROM pg_attribute) SELECT d.* FROM (TABLE w) d (b) LIMIT 0",
                    "SELECT * FROM pg_tables RIGHT JOIN pg_indexes USING (tablename) LIMIT 0",
                    "SELECT * FROM pg_tables NATURAL FULL JOIN pg_indexes LIMIT 0",
                    "SELECT x.*, y.* FROM pg_class c, LATERAL (SELECT c.relname, relkind k, oid) x LEFT JOIN LATERAL (SELECT k, oid, c.relam, amname FROM pg_am) y ON true LIMIT 0",
                    "SELECT x.* FROM pg_tables c, LATERAL (SELECT * FROM (SELECT c.*) d) x LIMIT 0",
                    "SELECT x.* FROM pg_class, LATERAL (SELECT relname FROM (VALUES (1)) v (relname)) x LIMIT 0",
                    "SELECT relname::name, relname::text, relname::text::name, oid::pg_catalog.oid, relnatts::int2, relnatts::int, relkind::\"char\", relkind::char, relacl::aclitem[] FROM pg_class LIMIT 0",
                    "SELECT table_name, y FROM (SELECT table_name::information_schema.sql_identifier, table_name::name y FROM information_schema.tables) t LIMIT 0",
                    "SELECT relname FROM pg_class UNION SELECT typname FROM pg_type LIMIT 0")) {
                query(c, heard, sql);
                heard.add(c.parse("", sql).send('D', 'S', "").sync());
            }
        });
    }

    @Test
    void anyUserMayAskWhereTheBuiltInTablespacesAre() throws Exception {
        assertSameForAnyUser(
                (c, heard) -> query(
                        c,
                        heard,
                        "SELECT pg_tablespace_location(oid) FROM pg_tablespace WHERE oid < 16384",
                        "SELECT relname, quote_ident(pg_catalog.pg_tablespace_location(t.oid)) FROM pg_class LEFT JOIN pg_tablespace t ON t.oid = reltablespace WHERE relname = 'far'"));
    }

    @Test
    void aGroupedViewIsTheOriginOfItsColumns() throws Exception {
        List<String> origins = new ArrayList<>();
        for (Pair.Side side : List.of(Pair.shared().direct(), Pair.shared().kerf())) {
            try (Connection connection = side.connect("");
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE VIEW tallied AS SELECT count(*) c, name FROM item GROUP BY name");
                try (ResultSet rows = statement.executeQuery("SELECT name n, c FROM tallied WHERE c > 0")) {
                    PGResultSetMetaData about = (PGResultSetMetaData) rows.getMetaData();
                    for (int i = 1; i <= 2; i++) {
                        origins.add(about.getBaseTableName(i) + "." + about.getBaseColumnName(i));
                    }
                } finally {
                    statement.execute("DROP VIEW tallied");
                }
            }
        }
        assertThat(origins).containsExactly("tallied.name", "tallied.c", "tallied.name", "tallied.c");
    }
}
