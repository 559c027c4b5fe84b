package io.kerf.engine.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PlanWrapperTest {

    /** A new method of Plan would else give its default for every wrapped plan, and nothing would show it. */
    @Test
    void passesOnAllButTheWaysOfRunning() {
        Stream<String> inherited = Stream.of(PlanWrapper.class.getMethods())
                .filter(method -> method.getDeclaringClass() == Plan.class)
                .map(Method::getName);
        assertThat(inherited).containsExactlyInAnyOrder("run", "entry", "attempt");
    }
}
