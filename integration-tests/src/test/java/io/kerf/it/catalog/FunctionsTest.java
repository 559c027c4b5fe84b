package io.kerf.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.FunctionTraits.Dependence;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FunctionsTest {
    private static void check(Databases databases, Dependence dependence, String names) throws SQLException {
        for (String name : names.split(" ", -1)) {
            FunctionTraits found = databases.catalog.function(null, name);
            assertThat(found).as(name).isEqualTo(new FunctionTraits(false, false, dependence, found.stored()));
        }
    }

    @ParameterizedTest
    @EnumSource
    void commonFunctions(Backend backend) throws SQLException {
        try (Databases databases = new Databases(backend)) {
            check(databases, Dependence.NONE, "lower CONCAT coalesce GREATEST extract to_char length regexp_replace");
            check(databases, Dependence.CLOCK, "now CURRENT_DATE localtimestamp");
            check(databases, Dependence.CONNECTION, "current_user currval");
            check(databases, Dependence.WRITES, "nextval");
            for (String name : List.of("count", "SUM", "stddev_pop", "bit_or")) {
                assertThat(databases.catalog.function(null, name))
                        .isEqualTo(new FunctionTraits(true, false, Dependence.NONE));
            }
        }
    }

    @Test
    void postgres() throws SQLException {
        try (Databases databases = new Databases(Backend.POSTGRESQL)) {
            databases.run(
                    1,
                    "CREATE FUNCTION pure(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1'",
                    "CREATE FUNCTION looks(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1'",
                    "CREATE FUNCTION looks(text) RETURNS int STABLE LANGUAGE sql AS 'SELECT 1'",
                    "CREATE FUNCTION acts() RETURNS int LANGUAGE sql AS 'SELECT 1'",
                    "CREATE AGGREGATE product(int) (sfunc = int4mul, stype = int)");
            check(databases, Dependence.NONE, "pure date_trunc format json_build_object to_timestamp pg_typeof");
            check(databases, Dependence.RANDOM, "random gen_random_uuid clock_timestamp");
            check(databases, Dependence.CONNECTION, "pg_backend_pid current_database to_regclass txid_current");
            check(databases, Dependence.READS, "looks table_to_xml");
            check(databases, Dependence.WRITES, "acts pg_advisory_lock set_config no_such_function");
            assertThat(databases.catalog.function(null, "product").aggregate()).isTrue();
            assertThat(databases.catalog.function(null, "json_agg"))
                    .isEqualTo(new FunctionTraits(true, false, Dependence.NONE));
            assertThat(databases.catalog.function("pg_catalog", "unnest").returnsRows())
                    .isTrue();
        }
    }

    @Test
    void storedFunctionsOfMariaDb() throws SQLException {
        try (Databases databases = new Databases(Backend.MARIADB)) {
            databases.run(
                    1,
                    "CREATE FUNCTION pure() RETURNS INT DETERMINISTIC NO SQL RETURN 1",
                    "CREATE FUNCTION looks() RETURNS INT READS SQL DATA RETURN 1",
                    "CREATE FUNCTION acts() RETURNS INT DETERMINISTIC RETURN 1",
                    """
                    CREATE AGGREGATE FUNCTION folds(x INT) RETURNS INT DETERMINISTIC NO SQL BEGIN
                      DECLARE CONTINUE HANDLER FOR NOT FOUND RETURN 1; LOOP FETCH GROUP NEXT ROW; END LOOP; END""");
            check(databases, Dependence.NONE, "PURE");
            check(databases, Dependence.READS, "looks");
            check(databases, Dependence.WRITES, "acts no_such_function");
            assertThat(databases.catalog.function(null, "folds").aggregate()).isTrue();
        }
    }

    /** An aggregate that is taken for a plain function gives one row for each shard. */
    @Test
    void noAggregateOfMariaDbPassesForAPlainFunction() throws SQLException {
        try (Databases databases = new Databases(Backend.MARIADB);
                Connection connection = databases.connect(0);
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE empty_table (x INT)");
            List<String> names = new ArrayList<>();
            try (ResultSet rows = statement.executeQuery("SELECT function FROM information_schema.sql_functions")) {
                while (rows.next()) {
                    names.add(rows.getString(1));
                }
            }
            List<String> aggregates = names.stream()
                    .filter(name -> givesARow(statement, name + "(x)") || givesARow(statement, name + "(x, x)"))
                    .toList();
            assertThat(aggregates).contains("SUM", "JSON_OBJECTAGG");
            for (String name : aggregates) {
                assertThat(databases.catalog.function(null, name).aggregate())
                        .as(name)
                        .isTrue();
            }
        }
    }

    private static boolean givesARow(Statement statement, String call) {
        try (ResultSet rows = statement.executeQuery("SELECT " + call + " FROM empty_table")) {
            return rows.next();
        } catch (SQLException wrongArguments) {
            return false;
        }
    }

    @Test
    void everyAggregateOfH2IsKnown() throws SQLException {
        try (Databases databases = new Databases(Backend.H2)) {
            databases.run(0, "CREATE ALIAS acts FOR 'java.lang.System.nanoTime'");
            check(databases, Dependence.WRITES, "acts");
            for (org.h2.expression.aggregate.AggregateType type : org.h2.expression.aggregate.AggregateType.values()) {
                String name = type.name().replace("COUNT_ALL", "COUNT");
                assertThat(databases.catalog.function(null, name).aggregate())
                        .as(name)
                        .isTrue();
            }
        }
    }
}
