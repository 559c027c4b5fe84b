package io.kerf.engine.execute;

import io.kerf.api.route.Redirect;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Parameters;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The redirects of one run. Each source is decided once, so that all that the run sends there meets one database. */
public final class Detour {
    private final Sources sources;
    private final Redirect[] redirects;
    private final Call call;
    private final Lexed text;
    private final Parameters parameters;
    private @Nullable Source first;
    private @Nullable Source firstTarget;
    private @Nullable Map<Source, Source> others;

    public Detour(Sources sources, Redirect[] redirects, Call call) {
        this.sources = sources;
        this.redirects = redirects;
        this.call = call;
        this.text = call.text();
        this.parameters = call.parameters();
    }

    /** The source or group that the routers choose in place of a logical source. */
    public Source target(Source source) throws SQLException {
        Source known = source == first ? firstTarget : others == null ? null : others.get(source);
        if (known != null) {
            return known;
        }
        String name = ask(source.name());
        Source target = name.equals(source.name()) ? source : sources.get(name);
        if (first == null) {
            first = source;
            firstTarget = target;
        } else {
            others = others == null ? new HashMap<>() : others;
            others.put(source, target);
        }
        return target;
    }

    /** The redirects go by the statement's own values, and a step of it may have put others in the call. */
    private String ask(String source) throws SQLException {
        Lexed stepText = call.text();
        Parameters stepParameters = call.parameters();
        call.text(text);
        call.parameters(parameters);
        try {
            String name = source;
            for (Redirect redirect : redirects) {
                name = Returned.by(redirect, "source", redirect.source(call, name));
            }
            return name;
        } finally {
            call.text(stepText);
            call.parameters(stepParameters);
        }
    }
}
