package io.kerf.engine.plugin;

import io.kerf.api.error.KerfException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.pf4j.DefaultVersionManager;

/** The version of this kernel, which plugins' {@code Plugin-Requires} is held against. */
public final class ApiVersion {
    public static final String CURRENT = read();
    private static final Pattern BARE = Pattern.compile("\\d+\\.\\d+\\.\\d+");

    private ApiVersion() {}

    static void check(Object origin, @Nullable String requires) throws KerfException {
        if (requires != null && !requires.equals(CURRENT) && !satisfies(origin, CURRENT, requires)) {
            throw Found.bad(
                    origin,
                    "needs Kerf " + requires + ", and this is " + CURRENT + "; use a build of it for this release");
        }
    }

    /** As in PF4J, a bare version means that one or later. */
    static boolean satisfies(Object origin, String version, String constraint) throws KerfException {
        String range = constraint.strip();
        try {
            return new DefaultVersionManager()
                    .checkVersionConstraint(version, BARE.matcher(range).matches() ? ">=" + range : range);
        } catch (RuntimeException e) {
            throw Found.bad(
                    origin,
                    "cannot compare version " + version + " with '" + constraint
                            + "'; write versions as 1.2.0 and ranges as >=1.2.0 & <2.0.0",
                    e);
        }
    }

    private static String read() {
        try (InputStream in = ApiVersion.class.getResourceAsStream("version.properties")) {
            Properties properties = new Properties();
            properties.load(Objects.requireNonNull(in));
            return Objects.requireNonNull(properties.getProperty("version"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
