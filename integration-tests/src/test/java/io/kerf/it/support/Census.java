package io.kerf.it.support;

import java.lang.management.ManagementFactory;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** How many objects of each class this JVM can still reach. */
public record Census(String histogram) {
    public static Census take() throws JMException {
        return new Census((String) ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "gcClassHistogram",
                        new Object[] {new String[0]},
                        new String[] {String[].class.getName()}));
    }

    public int of(String className) {
        Matcher line = Pattern.compile(": +(\\d+) +\\d+ +" + Pattern.quote(className) + "\\s")
                .matcher(histogram);
        return line.find() ? Integer.parseInt(line.group(1)) : 0;
    }
}
