package io.kerf.proxy.postgres;

import io.kerf.engine.session.Session;
import io.kerf.proxy.access.Databases;
import io.kerf.proxy.net.Conversation;
import io.kerf.proxy.net.Protocol;
import io.kerf.proxy.net.Wire;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Shared;
import java.security.SecureRandom;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the PostgreSQL clients of one proxy share. */
public final class PostgresProtocol implements Protocol {
    final Databases databases;
    final SecureRandom random = new SecureRandom();
    final byte[] saltKey = random.generateSeed(32);

    /** By their process id and secret. */
    final Map<Long, Client> cancellable = new ConcurrentHashMap<>();

    private final Map<String, Shared> shared = new ConcurrentHashMap<>();

    public PostgresProtocol(Databases databases) {
        this.databases = databases;
    }

    @Override
    public Conversation open(Wire wire) {
        return new PostgresConversation(this, wire);
    }

    Shared shared(Session session) {
        return shared.computeIfAbsent(
                session.engine().databaseName(), name -> new Shared(session.rulesInForce(), databases.zones()));
    }
}
