package io.kerf.engine.plugin;

import io.kerf.api.KerfPlugin;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the plugin that has thrown: that of the innermost frame which is a plugin's. So a statement that succeeds pays
 * nothing, and every function that an extension hands out is covered. Safe for many threads.
 */
public final class Blame {
    private static final int MAX_CAUSES = 16;
    private static final Pattern OFFERED = Pattern.compile("io\\.kerf\\.plugin\\.\\w+\\.spi\\.");

    private final List<Found> plugins;

    /** By the name of a top-level class. Plugins that the application supplies may share a package. */
    private final Map<String, String> known = new ConcurrentHashMap<>();

    /** By the class of the exception: the JVM leaves out the trace of one that compiled code throws often. */
    private final Map<String, String> latest = new ConcurrentHashMap<>();

    Blame(List<Found> plugins) {
        this.plugins = plugins;
    }

    /** A plugin has registered an object of this class. */
    void registered(Class<?> type, String plugin) {
        String name = topLevel(type.getName());
        if (!name.startsWith("java.") && !name.startsWith("io.kerf.api.")) {
            known.putIfAbsent(name, plugin(plugin));
        }
    }

    /** A plugin has been given this class, which extends it. */
    void provided(Class<?> type) {
        if (!(type.getClassLoader() instanceof JarLoader)) {
            String id = Found.id(type);
            known.putIfAbsent(topLevel(type.getName()), id != null ? plugin(id) : "The extension " + type.getName());
        }
    }

    /** The error for a statement that has met an unchecked exception. */
    public KerfException failure(Throwable thrown) {
        String who = culprit(thrown);
        String kind = thrown.getClass().getName();
        if (who != null) {
            latest.put(kind, who);
        } else if (thrown.getStackTrace().length == 0 && latest.containsKey(kind)) {
            who = latest.get(kind) + ", as it seems,";
        }
        return new KerfException(
                ErrorCode.PLUGIN_FAILED,
                (who == null ? "Kerf or one of its plugins" : who) + " failed on this statement: "
                        + (thrown instanceof Returned.Nothing ? thrown.getMessage() : thrown),
                thrown);
    }

    /** Adds the name of an extension to the error that its plugin has made of its exception. */
    public SQLException named(SQLException failure) {
        if (!(failure instanceof KerfException own)
                || own.code() == ErrorCode.PLUGIN_FAILED
                || own.isDeclined()
                || own.getCause() == null
                || own.getCause() instanceof SQLException) {
            return failure;
        }
        String who = culprit(own);
        return who == null
                        || who.equals(innermost(own))
                        || String.valueOf(own.getMessage()).startsWith(who)
                ? failure
                : new KerfException(own.code(), who + " failed: " + own.getMessage(), own.getCause());
    }

    /** Null if no plugin's code is in the trace of the exception or of its causes. */
    private @Nullable String culprit(Throwable thrown) {
        String who = null;
        Throwable cause = thrown;
        for (int i = 0; cause != null && i < MAX_CAUSES; i++, cause = cause.getCause()) {
            String deeper = innermost(cause);
            who = deeper == null ? who : deeper;
        }
        return who;
    }

    private @Nullable String innermost(Throwable thrown) {
        if (thrown instanceof Returned.Nothing nothing) {
            return owner(nothing.type);
        }
        Map<String, Optional<String>> owners = new HashMap<>();
        Set<StackTraceElement> seen = new HashSet<>();
        String first = null;
        for (StackTraceElement frame : thrown.getStackTrace()) {
            String type = frame.getClassName();
            // Outward of the session there is only the caller, which may share a package with its plugin.
            if (type.equals("io.kerf.engine.session.Session")) {
                break;
            }
            // What a plugin offers to its extensions fails for their sake, as the JDK does.
            String who = type.startsWith("java.") || OFFERED.matcher(type).lookingAt()
                    ? null
                    : owners.computeIfAbsent(type, absent -> Optional.ofNullable(owner(type)))
                            .orElse(null);
            // A stack overflows wherever it happens to be; the fault is with the frame that recurs.
            if (who != null && !(thrown instanceof StackOverflowError && seen.add(frame))) {
                return who;
            }
            first = first == null ? who : first;
        }
        return first;
    }

    private @Nullable String owner(String type) {
        List<Found> holders = plugins.stream()
                .filter(found -> found.loader() instanceof JarLoader jar && jar.hasDefined(type))
                .toList();
        if (!holders.isEmpty()) {
            // Of a library that several carry, the frame of its caller tells.
            return holders.size() == 1 ? plugin(holders.get(0).name()) : null;
        }
        String exact = known.get(topLevel(type));
        if (exact != null || type.startsWith("io.kerf.engine.") || type.startsWith("io.kerf.api.")) {
            return exact;
        }
        int longest =
                plugins.stream().mapToInt(found -> nearness(found, type)).max().orElse(-1);
        return longest < 0
                ? null
                : plugins.stream()
                        .filter(found -> nearness(found, type) == longest)
                        .map(Found::name)
                        .collect(Collectors.joining("' or '", "The plugin '", "'"));
    }

    /** The length of the plugin's package, if the class is within that; else -1. */
    private static int nearness(Found found, String type) {
        KerfPlugin plugin = found.plugin();
        if (plugin == null || found.loader() instanceof JarLoader) {
            return -1;
        }
        String home = plugin.getClass().getPackageName();
        return (home.isEmpty() ? !type.contains(".") : type.startsWith(home + ".")) ? home.length() : -1;
    }

    private static String topLevel(String type) {
        int nested = type.indexOf('$');
        return nested < 0 ? type : type.substring(0, nested);
    }

    private static String plugin(String name) {
        return "The plugin '" + name + "'";
    }
}
