package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What Kerf knows of the relations of information_schema and pg_catalog. All names are in lower case. */
final class CatalogRelations {
    private static final Pattern MYSQL_SHARED =
            Pattern.compile("(all_)?plugins|engines|character_sets|collation.*|keywords"
                    + "|sql_functions|(global|session|system|user)_variables|(global|session)_status|user_privileges"
                    + "|user_attributes|(applicable|enabled)_roles|spatial_ref_sys|st_(spatial|units).*");
    private static final Pattern H2_SERVER = Pattern.compile("sessions|session_state|locks|in_doubt|query_statistics");
    private static final Pattern POSTGRESQL_SHARED = Pattern.compile("pg_(aggregate|am|amop|amproc|auth_members|authid"
            + "|available_extension.*|cast|collation|config|conversion|db_role_setting|default_acl|enum|event_trigger"
            + "|extension|file_settings|foreign_data_wrapper|foreign_server|group|hba_file_rules|language|largeobject_metadata|namespace"
            + "|opclass|operator|opfamily|parameter_acl|publication|publication_namespace|range|roles|settings|shadow"
            + "|shdescription|shseclabel|tablespace|timezone_.*|transform|ts_.*|user|user_mappings?)");

    private static final Map<String, String> OWNING_COLUMN = Map.ofEntries(
            Map.entry("pg_class", "oid"),
            Map.entry("pg_proc", "oid"),
            Map.entry("pg_attribute", "attrelid"),
            Map.entry("pg_attrdef", "adrelid"),
            Map.entry("pg_index", "indrelid"),
            Map.entry("pg_constraint", "conrelid"),
            Map.entry("pg_trigger", "tgrelid"),
            Map.entry("pg_inherits", "inhrelid"),
            Map.entry("pg_policy", "polrelid"),
            Map.entry("pg_rewrite", "ev_class"),
            Map.entry("pg_sequence", "seqrelid"),
            Map.entry("pg_statistic_ext", "stxrelid"),
            Map.entry("pg_publication_rel", "prrelid"),
            Map.entry("pg_partitioned_table", "partrelid"),
            Map.entry("pg_foreign_table", "ftrelid"),
            Map.entry("pg_type", "oid"),
            Map.entry("pg_description", "objoid"),
            Map.entry("pg_seclabel", "objoid"),
            Map.entry("pg_seclabels", "objoid"),
            Map.entry("pg_init_privs", "objoid"),
            Map.entry("pg_depend", "objid"));

    private static final Map<String, String> NAMING_COLUMN = Map.of(
            "pg_tables", "tablename",
            "pg_indexes", "tablename",
            "pg_rules", "tablename",
            "pg_policies", "tablename",
            "pg_views", "viewname",
            "pg_matviews", "matviewname",
            "pg_sequences", "sequencename");

    /** A NOT NULL constraint has no row in pg_constraint, and its name holds the OID of its table. */
    private static final String POSTGRESQL_CONSTRAINED = """
            COALESCE((SELECT MIN(c.relname::text) FROM pg_catalog.pg_constraint k
              JOIN pg_catalog.pg_class c ON c.oid = k.conrelid JOIN pg_catalog.pg_namespace n ON n.oid = k.connamespace
              WHERE k.conname = r.constraint_name::name AND n.nspname = r.constraint_schema::name),
            (SELECT c.relname::text FROM pg_catalog.pg_class c
              WHERE c.oid = substring(r.constraint_name::text, '^[0-9]+_([0-9]+)_[0-9]+_not_null$')::oid))""";

    private static final String CONSTRAINED = """
            (SELECT MIN(k.table_name) FROM information_schema.table_constraints k
              WHERE k.constraint_schema = r.constraint_schema AND k.constraint_name = r.constraint_name)""";

    /** Those whose rows name tables, for a statement whose structure is not known. */
    private static final Pattern ABOUT_TABLES = Pattern.compile("information_schema|pg_(class|attribute|attrdef|index"
            + "|indexes|constraint|trigger|tables|views|matviews|sequences?|policy|policies|stats|stat_\\w+_tables)");

    private CatalogRelations() {}

    static boolean isAboutTables(String word) {
        return ABOUT_TABLES.matcher(word).matches();
    }

    /** Null if Kerf cannot make it right. */
    static @Nullable Ownership ofPostgres(String relation) {
        String oid = OWNING_COLUMN.get(relation);
        String name = NAMING_COLUMN.get(relation);
        if (oid != null) {
            return new Ownership.ByOid("r." + oid);
        }
        if (name != null) {
            return new Ownership.ByTable("r.schemaname", "r." + name);
        }
        if (relation.matches("pg_stat(io)?_(user|all)_(tables|indexes)")) {
            return new Ownership.ByTable("r.schemaname", relation.endsWith("tables") ? "r.relname" : "r.indexrelname");
        }
        if (relation.equals("pg_subscription")) {
            return new Ownership.Nothing();
        }
        if (relation.equals("pg_database")) {
            return new Ownership.Databases("datname");
        }
        return POSTGRESQL_SHARED.matcher(relation).matches() ? new Ownership.Shared() : null;
    }

    /** The standard gives the columns such regular names that they tell. Null if Kerf cannot make it right. */
    static @Nullable Ownership ofStandard(String relation, Set<String> columns, Dialect dialect) {
        boolean mysql = dialect == Dialect.MYSQL;
        if (mysql && MYSQL_SHARED.matcher(relation).matches()) {
            return new Ownership.Shared();
        }
        if (mysql && relation.startsWith("schemata")) {
            return new Ownership.Databases("schema_name");
        }
        if (mysql && relation.equals("files")) {
            return new Ownership.Nothing();
        }
        if (relation.startsWith("innodb_") || H2_SERVER.matcher(relation).matches()) {
            return null;
        }
        // Where a constraint uses a table, that is the parent of a foreign key.
        if (columns.contains("constraint_name")
                && (!columns.contains("table_name") || relation.startsWith("constraint_"))) {
            return new Ownership.ByTable(
                    "r.constraint_schema", dialect == Dialect.POSTGRESQL ? POSTGRESQL_CONSTRAINED : CONSTRAINED);
        }
        for (String pair : List.of(
                "view_schema view_name",
                "table_schema table_name",
                "constraint_schema table_name",
                "event_object_schema event_object_table",
                "sequence_schema sequence_name",
                "object_schema object_name")) {
            List<String> names = List.of(pair.split(" ", -1));
            if (columns.containsAll(names)) {
                return new Ownership.ByTable("r." + names.get(0), "r." + names.get(1));
            }
        }
        if (columns.containsAll(List.of("routine_schema", "routine_name"))) {
            return new Ownership.ByRoutine("r.routine_schema", "r.routine_name");
        }
        if (columns.containsAll(List.of("specific_schema", "specific_name"))) {
            // Outside MySQL a number tells the overloads apart.
            return new Ownership.ByRoutine(
                    "r.specific_schema", mysql ? "r.specific_name" : "REGEXP_REPLACE(r.specific_name, '_[0-9]+$', '')");
        }
        if (columns.contains("event_name")) {
            return new Ownership.ByRoutine("r.event_schema", "r.event_name");
        }
        if (relation.equals("schema_privileges")) {
            return new Ownership.ByRoutine("r.table_schema", "r.grantee");
        }
        return mysql || columns.stream().anyMatch(column -> column.contains("table")) ? null : new Ownership.Shared();
    }
}
