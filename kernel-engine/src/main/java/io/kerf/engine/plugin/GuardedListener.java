package io.kerf.engine.plugin;

import io.kerf.api.route.MemberListener;
import io.kerf.api.run.ClientState;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A member listener hears of what has already happened, so its failure must not pass for that of a commit. */
record GuardedListener(MemberListener listener, String plugin) implements MemberListener {
    private static final Logger LOG = LoggerFactory.getLogger(GuardedListener.class);

    @Override
    public void committed(ClientState client, String source) {
        try {
            listener.committed(client, source);
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            LOG.warn("The plugin '{}' failed on hearing of a commit", plugin, e);
        }
    }

    @Override
    public boolean failed(String source, SQLException failure) {
        try {
            return listener.failed(source, failure);
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            LOG.warn("The plugin '{}' failed on hearing of a lost source", plugin, e);
            return false;
        }
    }

    @Override
    public boolean awaitsReplicas(ClientState client) {
        return listener.awaitsReplicas(client);
    }
}
