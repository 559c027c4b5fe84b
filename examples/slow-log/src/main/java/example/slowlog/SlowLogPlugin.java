package example.slowlog;

import com.google.gson.Gson;
import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.run.ExecutionListener;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

public final class SlowLogPlugin implements KerfPlugin {
    @Override
    public String name() {
        return "slowlog";
    }

    @Override
    public void install(Settings settings, Registry registry) throws SQLException {
        Setting rule = settings.rule("SLOW_LOG");
        if (rule.isPresent()) {
            long threshold = rule.get("milliseconds").number(0, Long.MAX_VALUE, 1000);
            PrintWriter log = open(rule.get("file"));
            registry.onClose(log);
            registry.addListener(new Listener(threshold, log, new Gson()));
        }
    }

    private static PrintWriter open(Setting file) throws SQLException {
        try {
            return new PrintWriter(
                    Files.newBufferedWriter(Path.of(file.text()), StandardOpenOption.CREATE, StandardOpenOption.APPEND),
                    true);
        } catch (IOException e) {
            throw file.error("cannot be written: " + e);
        }
    }

    private record Listener(long threshold, PrintWriter log, Gson json) implements ExecutionListener {
        @Override
        public void finished(String source, String sql, long nanos, @Nullable SQLException failure) {
            long milliseconds = TimeUnit.NANOSECONDS.toMillis(nanos);
            if (milliseconds >= threshold) {
                log.println(json.toJson(Map.of("source", source, "sql", sql, "milliseconds", milliseconds)));
            }
        }
    }
}
