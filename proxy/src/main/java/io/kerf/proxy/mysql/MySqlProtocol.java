package io.kerf.proxy.mysql;

import io.kerf.engine.session.Engine;
import io.kerf.proxy.access.Databases;
import io.kerf.proxy.mysql.driver.Lookups;
import io.kerf.proxy.net.Conversation;
import io.kerf.proxy.net.Protocol;
import io.kerf.proxy.net.Wire;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;

/** The MySQL protocol, and what the clients of one proxy share. */
public final class MySqlProtocol implements Protocol {
    final Databases databases;
    final SecureRandom random = new SecureRandom();
    final ColumnCache columns = new ColumnCache();
    final Lookups lookups = new Lookups();

    private final Map<Engine, ServerDefaults> defaults = Collections.synchronizedMap(new WeakHashMap<>());

    public MySqlProtocol(Databases databases) {
        this.databases = databases;
    }

    @Override
    public Conversation open(Wire wire) {
        return new MySqlConversation(this, wire);
    }

    ServerDefaults defaults(Engine engine) throws SQLException {
        ServerDefaults known = defaults.get(engine);
        if (known == null) {
            known = ServerDefaults.read(engine.sources());
            defaults.put(engine, known);
        }
        return known;
    }
}
