package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.Talks.heard;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/** The proxy listens in its clients' place, and tells them who has notified. */
class PostgresNotificationsTest {
    @Test
    void aNotificationNamesItsSender() throws Exception {
        for (Pair.Side side : List.of(Pair.shared().direct(), Pair.shared().kerf())) {
            try (Connection listener = side.connect("");
                    Connection sender = side.connect("")) {
                Twin.execute(listener, "LISTEN signed");
                Twin.execute(sender, "NOTIFY signed, 'a'");
                Twin.execute(sender, "BEGIN; SAVEPOINT s; NOTIFY signed, 'undone'; ROLLBACK TO s");
                Twin.execute(sender, "SELECT pg_notify('signed', 'b'); NOTIFY signed, 'b'; COMMIT");
                Twin.execute(listener, "NOTIFY signed, 'c'");
                int own = listener.unwrap(PGConnection.class).getBackendPID();
                int other = sender.unwrap(PGConnection.class).getBackendPID();
                assertThat(listener.unwrap(PGConnection.class).getNotifications())
                        .extracting(heard -> heard.getParameter() + heard.getPID())
                        .containsExactly("a" + other, "b" + other, "c" + own);
            }
        }
    }

    @Test
    void anyTextOnTheChannelOfTheMarksTroublesNoListener() throws Exception {
        Pair pair = Pair.shared();
        try (Connection listener = pair.kerf().connect("");
                Connection sender = pair.kerf().connect("");
                Statement direct = pair.twin().oracle().createStatement()) {
            Twin.execute(listener, "LISTEN signed");
            Twin.execute(sender, "NOTIFY signed, 'a'");
            ResultSet marks = direct.executeQuery("SELECT substring(query FROM 'sender_\\w+') FROM pg_stat_activity"
                    + " WHERE query LIKE 'NOTIFY sender%' ORDER BY query_start DESC");
            assertThat(marks.next()).isTrue();
            Twin.execute(sender, "BEGIN");
            for (String text : List.of("", "no number", "99999999999 1")) {
                Twin.execute(sender, "NOTIFY " + marks.getString(1) + ", '" + text + "'");
            }
            Twin.execute(sender, "NOTIFY signed, 'b'; COMMIT");
            Twin.execute(listener, "NOTIFY signed, 'c'");
            assertThat(listener.unwrap(PGConnection.class).getNotifications())
                    .extracting(PGNotification::getParameter)
                    .containsExactly("a", "b", "c");
        }
    }

    @Test
    void aTriggersNotificationNamesItsSender() throws Exception {
        for (Pair.Side side : List.of(Pair.shared().direct(), Pair.shared().admin())) {
            try (Connection listener = side.connect("");
                    Connection one = side.connect("");
                    Connection other = side.connect("")) {
                Twin.execute(
                        listener,
                        "CREATE FUNCTION ring() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                                + " PERFORM pg_notify('rung', NEW.id::text); RETURN NULL; END $$");
                Twin.execute(listener, "CREATE TRIGGER rings AFTER INSERT ON far FOR EACH ROW EXECUTE FUNCTION ring()");
                try {
                    Twin.execute(listener, "LISTEN rung");
                    List<String> sent = new ArrayList<>();
                    for (String sql : List.of(
                            "INSERT INTO far (id) VALUES (%d)",
                            "BEGIN; INSERT INTO note (id) VALUES (%d); INSERT INTO far (id) VALUES (%<d); COMMIT",
                            "SELECT pg_notify('rung', '%d') FROM item WHERE id = 2")) {
                        for (Connection sender : List.of(one, other, other, one)) {
                            Twin.execute(sender, sql.formatted(100 + sent.size()));
                            sent.add((100 + sent.size()) + " "
                                    + sender.unwrap(PGConnection.class).getBackendPID());
                        }
                    }
                    Twin.execute(listener, "NOTIFY unheard");
                    assertThat(listener.unwrap(PGConnection.class).getNotifications())
                            .extracting(heard -> heard.getParameter() + " " + heard.getPID())
                            .containsExactlyInAnyOrderElementsOf(sent);
                } finally {
                    Twin.execute(listener, "DROP TRIGGER rings ON far; DROP FUNCTION ring");
                    Twin.execute(listener, "DELETE FROM note; DELETE FROM far WHERE id >= 100");
                }
            }
        }
    }

    @Test
    void aChannelThatASourceWillNotTakeTroublesNoOtherListener() throws Exception {
        Backend backend = Backend.POSTGRESQL;
        String url = backend.createDatabase("ds");
        try (Connection source = backend.connect(url)) {
            String name = source.getCatalog();
            Twin.execute(source, "CREATE DATABASE " + name + "_latin TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'");
            url = url.replace(name, name + "_latin");
        }
        String yaml = "databaseName: shop\ndataSources:\n  ds_0: {jdbcUrl: '%s', username: %s, password: %s}\n"
                .formatted(url, backend.user(), backend.password());
        try (RunningProxy proxy = RunningProxy.start(yaml + RunningProxy.USERS)) {
            Pair.Side kerf = new Pair.Side(proxy.url(), "app", RunningProxy.PASSWORD);
            try (RawClient listener = RawClient.loggedIn(kerf);
                    RawClient c = RawClient.loggedIn(kerf)) {
                listener.query("LISTEN news").until('Z');
                assertThat(c.query("LISTEN \"\"").until('Z')).containsExactly("E ERROR 42601", "Z I");
                assertThat(c.query("LISTEN U&\"\\0000\"").until('Z')).containsExactly("E ERROR 42601", "Z I");
                assertThat(c.query("LISTEN \"€\"").until('Z')).containsExactly("E ERROR 22P05", "Z I");
                c.query("NOTIFY news").until('Z');
                assertThat(listener.until('A')).singleElement().asString().matches("A \\w{8}6e6577730000");
            }
        }
    }
}
