package io.kerf.engine.execute.watch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TraceTest {
    @Test
    void textCannotForgeALineOrSteerATerminal() {
        String text = "SELECT 'é\r\n[main] INFO " + (char) 0x1b + "[2J" + (char) 0x2028 + "'";
        assertThat(Trace.printable(text)).isEqualTo("SELECT 'é\\r\\n[main] INFO \\u001b[2J\\u2028'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE USER u IDENTIFIED BY 'hunter2'",
                "alter role u encrypted password E'hunter2'",
                "SET PASSWORD FOR u = 'hunter2'",
                "SELECT 1 FROM login WHERE password='hunter2'"
            })
    void passwordsAreCutOff(String sql) {
        assertThat(Trace.printable(sql)).endsWith("[hidden]").doesNotContain("hunter2");
    }
}
