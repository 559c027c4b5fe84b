package io.kerf.plugin.sharding.inline;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Mostly well-formed expressions with odd operands, and the same with a character changed. {@code -Dkerf.fuzz} sets the rounds. */
class ExpressionFuzzTest {
    private static final List<String> ATOMS = words(
            "x x x 0 1 -1 3 2147483647 -2147483648 9223372036854775807L "
                    + "99999999999999999999 1.5 0.0 1e9 'ab' '' '-7' '%s%d' '%02d' '%' 'yyyyMM' '[' true null [] (0..3) ('a'..'c')");
    private static final List<String> FORMS = words(
            "(@+@) (@-@) (@*@) (@/@) (@%@) (@**@) (@<<@) (@>>>@) (@&@) (@<@) (@==@) "
                    + "(@&&@) (@?@:@) (@?:@) (-@) (~@) (!@) (@..@) (@..<@) [@,@] @[@] @[@..@] ((int)@) ((long)@) \"${@}\" "
                    + "@.abs() @.intdiv(@) @.mod(@) @.hashCode() @.toString() @.toString(@) @.size() @.length() @.substring(@) "
                    + "@.substring(@,@) @.charAt(@) @.take(@) @.padLeft(@,@) @.padRight(@) @.replace(@,@) @.split(@) @.toInteger() "
                    + "@.toLong() @.intValue() @.format(@) @.year @.step(@) @.flatten() @.join(@) @.collect{it+@} @*.toString() "
                    + "Math.abs(@) Math.floorMod(@,@) Math.max(@,@) String.format(@,@) Integer.parseInt(@) Long.parseLong(@)");
    private static final List<Object> VALUES = List.of(
            7,
            Long.MIN_VALUE,
            "",
            "abc",
            Double.NaN,
            new BigDecimal("1E+400"),
            BigInteger.TEN.pow(30),
            LocalDate.MAX,
            LocalDateTime.MIN,
            true,
            new byte[0]);
    private static final String INTERVAL = "<INTERVAL>P=t_;SP=yyyyMM;DIA=1;DIU=Months;DL=202401;DU=202403";
    private static final String NOISE = "${}()[],.'\"\\;=<>-09xé ";

    private final Random random = new Random(1);

    private static List<String> words(String text) {
        return List.of(text.split(" "));
    }

    @Test
    void anyExpressionGivesNamesOrAnInlineException() {
        Map<String, String> crashes = new TreeMap<>();
        int rounds = Integer.getInteger("kerf.fuzz", 10_000);
        int named = 0;
        for (int round = 0; round < rounds; round++) {
            String sound = round % 20 == 0 ? INTERVAL : "t_${" + expression(1 + random.nextInt(3)) + "}";
            String text = round % 4 == 0 ? mangled(sound) : sound;
            Object value = pick(VALUES);
            try {
                if (text.contains("x")) {
                    Template template = Template.parse(text);
                    template.evaluate(Collections.nCopies(template.variables().size(), value)
                            .toArray());
                } else {
                    Names.expand(text);
                }
                named++;
            } catch (InlineException expected) {
                assertThat(expected.getMessage()).as(text).isNotBlank();
            } catch (RuntimeException crash) {
                crashes.putIfAbsent(
                        crash.getClass() + " "
                                + Arrays.stream(crash.getStackTrace())
                                        .filter(frame -> frame.getClassName().startsWith("io.kerf"))
                                        .findFirst(),
                        text + " of " + value);
            }
        }
        assertThat(crashes).isEmpty();
        assertThat(named).isGreaterThan(rounds / 50);
    }

    private String expression(int depth) {
        return depth == 0 || random.nextInt(5) == 0
                ? pick(ATOMS)
                : Arrays.stream(pick(FORMS).split("@", -1))
                        .reduce((left, right) -> left + expression(depth - 1) + right)
                        .orElseThrow();
    }

    private String mangled(String text) {
        int at = random.nextInt(text.length());
        return text.substring(0, at)
                + NOISE.charAt(random.nextInt(NOISE.length()))
                + text.substring(at + random.nextInt(2));
    }

    private <T> T pick(List<T> items) {
        return items.get(random.nextInt(items.size()));
    }
}
