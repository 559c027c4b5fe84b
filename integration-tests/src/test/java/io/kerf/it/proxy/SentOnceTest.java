package io.kerf.it.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A query whose result passes the first cap is sent again. That must not happen to one that writes behind a view. */
class SentOnceTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aViewThatWritesRunsOnce(int sources) throws Exception {
        try (RunningProxy proxy =
                        RunningProxy.start(RunningProxy.sources(Backend.POSTGRESQL, sources, 2) + RunningProxy.USERS);
                Connection client = proxy.connect("root")) {
            Twin.execute(client, "CREATE SEQUENCE drawn");
            Twin.execute(client, "CREATE VIEW draws AS SELECT nextval('drawn')::text FROM generate_series(1, 3000)");
            assertThat(((Answer.Table) Answer.of(client, "SELECT * FROM draws")).rows())
                    .hasSize(3000)
                    .first()
                    .isEqualTo(List.of("1"));
        }
    }
}
