package io.kerf.it.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** What PostgreSQL has once for a transaction or a session, and Kerf once for each source. */
class BranchUseTest {
    /** Its rows lie on ds_1. */
    private static final String WRITE = "UPDATE t_order SET qty = qty WHERE user_id = 1";

    @Test
    void aTransactionMayNotifyAfterItHasWrittenElsewhere() throws SQLException {
        try (Twin twin = Shop.fresh(Backend.POSTGRESQL)) {
            Queries.run(twin.source(0), "LISTEN jobs");
            Connection client = twin.client();
            client.setAutoCommit(false);
            for (String notify : List.of("NOTIFY jobs, 'a'", "/* b */ notify jobs", "SELECT pg_notify('jobs', 'c')")) {
                assertThat(Queries.update(client, WRITE)).isPositive();
                Queries.run(client, notify);
                client.commit();
                assertThat(twin.source(0).unwrap(PGConnection.class).getNotifications(5000))
                        .hasSize(1);
            }
        }
    }

    @Test
    void aTriggerMayNotifyOnOneSourceOfSeveral() throws SQLException {
        try (Twin twin = Shop.fresh(Backend.POSTGRESQL)) {
            Queries.run(
                    twin.source(1),
                    "CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NOTIFY jobs; RETURN NULL; END $$",
                    "CREATE TRIGGER told AFTER UPDATE ON t_user FOR EACH ROW EXECUTE FUNCTION tell()",
                    "LISTEN jobs");
            Connection client = twin.client();
            // Kerf looks at the stored code again after DDL of its own.
            Queries.run(client, "DROP TABLE IF EXISTS absent");
            String rename = "UPDATE t_user SET name = '%s' WHERE user_id IN (1, 2)";
            assertThat(Queries.update(client, rename.formatted("one"))).isEqualTo(2);
            assertThat(twin.source(1).unwrap(PGConnection.class).getNotifications(5000))
                    .hasSize(1);

            // The default source is kept for these, but only a temporary table that is used keeps it from preparing.
            Queries.run(client, "SELECT pg_advisory_lock(1)", "CREATE TEMPORARY TABLE scratch (n int)");
            assertThat(Queries.update(client, rename.formatted("one"))).isEqualTo(2);
            String nobody = "UPDATE t_user SET name = name WHERE user_id IN (1, 2) AND name = 'nobody'";
            Queries.run(client, "BEGIN", nobody, "INSERT INTO scratch VALUES (1)", "COMMIT");

            client.setAutoCommit(false);
            Queries.run(client, rename.formatted("both"), "NOTIFY jobs");
            assertThatThrownBy(client::commit).hasMessageContainingAll("rolled back", "ds_1", "Notify on one source");
            assertThat(Queries.value(client, "SELECT count(*) FROM t_user WHERE name = 'one'"))
                    .isEqualTo("2");
        }
    }

    @Test
    void aTransactionShowsOneId() throws SQLException {
        try (Connection client = Shop.shared(Backend.POSTGRESQL).connect()) {
            client.setAutoCommit(false);
            String onShard = "SELECT txid_current() FROM t_user WHERE user_id = 1";
            assertThat(Queries.value(client, onShard)).isEqualTo(Queries.value(client, onShard));
            assertThatThrownBy(() -> Queries.value(client, "SELECT pg_current_xact_id()"))
                    .hasMessageContaining("it has another on ds_1");
            client.rollback();
            Queries.run(client, WRITE);
            assertThatThrownBy(() -> Queries.value(client, "SELECT txid_current_if_assigned()"))
                    .hasMessageContaining("it has another on ds_1");
            client.rollback();
            Queries.run(client, WRITE);
            assertThat(Queries.value(client, "SELECT txid_current()")).isNotNull();
            client.rollback();
        }
    }

    @Test
    void aSeedIsRefused() throws SQLException {
        assertThat(Shop.shared(Backend.POSTGRESQL).assertRefused("SELECT setseed(0.5)"))
                .contains("setseed()");
    }
}
