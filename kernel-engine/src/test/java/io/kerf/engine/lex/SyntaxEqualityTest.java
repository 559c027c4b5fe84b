package io.kerf.engine.lex;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.sql.Dialect;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Plans are shared among equal syntaxes, and their equals is written by hand. */
class SyntaxEqualityTest {
    private static final RecordComponent[] COMPONENTS = Syntax.class.getRecordComponents();

    @Test
    void everyComponentCounts() throws Exception {
        Syntax syntax = Syntax.of(Dialect.MYSQL);
        assertThat(changed(syntax, -1)).isEqualTo(syntax).hasSameHashCodeAs(syntax);
        for (int i = 0; i < COMPONENTS.length; i++) {
            assertThat(changed(syntax, i)).as(COMPONENTS[i].getName()).isNotEqualTo(syntax);
        }
    }

    private static Syntax changed(Syntax syntax, int component) throws ReflectiveOperationException {
        Object[] values = new Object[COMPONENTS.length];
        for (int i = 0; i < values.length; i++) {
            Object value = COMPONENTS[i].getAccessor().invoke(syntax);
            values[i] = i == component ? other(value) : value;
        }
        Class<?>[] types =
                Arrays.stream(COMPONENTS).map(RecordComponent::getType).toArray(Class<?>[]::new);
        return Syntax.class.getConstructor(types).newInstance(values);
    }

    private static Object other(Object value) {
        if (value instanceof Enum<?> constant) {
            Object[] all = constant.getDeclaringClass().getEnumConstants();
            return value.equals(all[0]) ? all[1] : all[0];
        }
        return value instanceof Boolean flag ? (Object) !flag : (Object) ((Integer) value + 1);
    }
}
