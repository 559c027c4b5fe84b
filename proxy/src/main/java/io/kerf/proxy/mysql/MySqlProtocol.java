package io.kerf.proxy.mysql;

import io.kerf.engine.session.Engine;
import io.kerf.proxy.access.Databases;
import io.kerf.proxy.mysql.driver.Lookups;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.kerf.proxy.net.Conversation;
import io.kerf.proxy.net.Protocol;
import io.kerf.proxy.net.Wire;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The MySQL protocol, and what the clients of one proxy share. */
public final class MySqlProtocol implements Protocol {
    final Databases databases;
    final SecureRandom random = new SecureRandom();
    final ColumnCache columns = new ColumnCache();
    final ListColumns lists = new ListColumns();
    final StoredCharsets stored = new StoredCharsets();
    final Lookups lookups = new Lookups();

    private final Map<Engine, ServerDefaults> defaults = Collections.synchronizedMap(new WeakHashMap<>());

    private final Map<String, Optional<ClientCharset>> charsets = new ConcurrentHashMap<>();

    public MySqlProtocol(Databases databases) {
        for (ClientCharset own : List.of(ClientCharset.UTF8MB4, ClientCharset.UTF8MB3, ClientCharset.BINARY)) {
            charsets.put(own.sqlName(), Optional.of(own));
        }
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

    /** A source is asked for its table on first use. Null for a set that the proxy cannot convert. */
    @Nullable
    ClientCharset charset(String given, Engine engine) throws SQLException {
        String name = ClientCharset.canonical(given);
        if (!charsets.containsKey(name)) {
            if (!defaults(engine).hasCharset(name)) {
                throw ServerDefaults.unknownCharset(given);
            }
            readCharset(name, engine);
        }
        return Objects.requireNonNull(charsets.get(name)).orElse(null);
    }

    /** A pool's clients all come at once. */
    private synchronized void readCharset(String name, Engine engine) throws SQLException {
        if (!charsets.containsKey(name)) {
            charsets.put(
                    name,
                    ServerDefaults.ofAny(
                            engine.sources(), connection -> Optional.ofNullable(ClientCharset.read(name, connection))));
        }
    }
}
