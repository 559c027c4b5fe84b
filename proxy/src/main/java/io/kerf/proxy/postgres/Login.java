package io.kerf.proxy.postgres;

import io.kerf.engine.session.Session;
import io.kerf.proxy.config.User;
import io.kerf.proxy.net.Wire;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.Malformed;
import io.kerf.proxy.postgres.wire.Message;
import io.kerf.proxy.postgres.wire.Replies;
import io.kerf.proxy.postgres.wire.ServerError;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A connection until it is ready for its first query. Any error ends it. */
final class Login {
    private static final int CANCEL = 80877102;
    private static final int TLS = 80877103;
    private static final int GSS = 80877104;
    private static final int OK = 0;
    private static final int SASL = 10;
    private static final int SASL_CONTINUE = 11;
    private static final int SASL_FINAL = 12;
    private static final Pattern OPTION_WORD = Pattern.compile("(?s)(?:[^\\s\\\\]++|\\\\.)++");

    private final PostgresProtocol protocol;
    private final Wire wire;
    private final Replies replies;
    private final Set<Integer> negotiated = new HashSet<>();
    private final Map<String, String> parameters = new LinkedHashMap<>();
    private String name = "";
    private @Nullable User user;
    private @Nullable Scram scram;

    Login(PostgresProtocol protocol, Wire wire, Replies replies) {
        this.protocol = protocol;
        this.wire = wire;
        this.replies = replies;
    }

    /** Until then a message has no type. */
    boolean hasStarted() {
        return !name.isEmpty();
    }

    /** Takes a message without a type. Gives the client once it has logged in. */
    @Nullable
    Client start(Message message, boolean moreHasCome) throws SQLException {
        int code = message.int32();
        if (code == CANCEL) {
            Client target = protocol.cancellable.get(Client.key(message.int32(), message.int32()));
            if (target != null) {
                target.cancel();
            }
            wire.close();
            throw new Wire.Closed();
        }
        if ((code == TLS || code == GSS) && !wire.isSecure() && negotiated.add(code)) {
            encrypt(code == TLS && wire.offersTls(), moreHasCome);
            return null;
        }
        if (code >>> 16 != 3) {
            throw new ServerError(
                    "0A000",
                    "unsupported frontend protocol " + (code >>> 16) + "." + (code & 0xFFFF)
                            + ": server supports 3.0 to 3.0");
        }
        readParameters(message, (code & 0xFFFF) != 0);
        if (protocol.databases.options().requiresTls() && !wire.isSecure()) {
            throw new ServerError("28000", "this server takes only connections with SSL");
        }
        user = protocol.databases.user(name, wire.peer());
        if (user != null && user.password().isEmpty()) {
            return admit(user);
        }
        replies.authentication(SASL, (Scram.MECHANISM + "\0\0").getBytes(StandardCharsets.US_ASCII));
        return null;
    }

    private void encrypt(boolean agreed, boolean moreHasCome) {
        // Whoever sits between could have put those bytes there.
        if (moreHasCome) {
            throw new Malformed("received unencrypted data after SSL request");
        }
        wire.out().writeByte(agreed ? 'S' : 'N');
        if (agreed) {
            wire.startTls();
        }
    }

    private void readParameters(Message message, boolean newer) throws SQLException {
        List<String> unknown = new ArrayList<>();
        for (String key = message.string(Encoding.UTF8); !key.isEmpty(); key = message.string(Encoding.UTF8)) {
            String value = message.string(Encoding.UTF8);
            if (key.startsWith("_pq_.")) {
                unknown.add(key);
            } else {
                parameters.put(key.toLowerCase(Locale.ROOT), value);
            }
        }
        message.end();
        if (newer || !unknown.isEmpty()) {
            replies.negotiate(unknown);
        }
        name = Objects.requireNonNullElse(parameters.remove("user"), "");
        if (name.isEmpty()) {
            throw new ServerError("28000", "no PostgreSQL user name specified in startup packet");
        }
        if (!Objects.requireNonNullElse(parameters.remove("replication"), "off").matches("(?i)false|off|no|0")) {
            throw new ServerError("0A000", "Kerf does not serve replication connections");
        }
    }

    /** Takes a step of the exchange. Gives the client once it has logged in. */
    @Nullable
    Client authenticate(char type, Message message) throws SQLException {
        if (type != 'p') {
            throw new Malformed("expected SASL response, got message type " + (int) type);
        }
        if (scram == null) {
            if (!message.string(Encoding.UTF8).equals(Scram.MECHANISM)) {
                throw new Malformed("client selected an invalid SASL authentication mechanism");
            }
            scram = new Scram(message.bytes(message.int32()), name, protocol.saltKey, protocol.random);
            message.end();
            replies.authentication(SASL_CONTINUE, scram.challenge());
            return null;
        }
        // An unknown user takes as long as a wrong password.
        byte[] proof = scram.verify(message.rest(), user == null ? name : user.password());
        if (proof == null || user == null) {
            throw new ServerError("28P01", "password authentication failed for user \"" + name + "\"");
        }
        replies.authentication(SASL_FINAL, proof);
        return admit(user);
    }

    private Client admit(User known) throws SQLException {
        wire.loggedIn();
        replies.authentication(OK, new byte[0]);
        String database = Objects.requireNonNullElse(parameters.remove("database"), "");
        Map<String, String> settings = options(Objects.requireNonNullElse(parameters.remove("options"), ""));
        settings.putAll(parameters);
        long id = protocol.databases.nextId();
        Session session =
                protocol.databases.connect(id, known, wire.peer(), database.isEmpty() ? name : database, wire::kill);
        Client client = new Client(protocol.shared(session), protocol.cancellable, wire, replies, session, known);
        try {
            client.start((int) id, protocol.random.nextInt(), protocol.databases.serverVersion(), settings);
            return client;
        } catch (SQLException | RuntimeException e) {
            client.close();
            throw e;
        }
    }

    /** Reads {@code -c name=value} and {@code --name=value}. A backslash keeps the next character. */
    private static Map<String, String> options(String text) throws ServerError {
        Map<String, String> settings = new LinkedHashMap<>();
        Iterator<String> words = OPTION_WORD
                .matcher(text)
                .results()
                .map(word -> word.group().replaceAll("(?s)\\\\(.)", "$1"))
                .iterator();
        while (words.hasNext()) {
            String word = words.next();
            String setting = word.equals("-c") && words.hasNext() ? word + words.next() : word;
            int equals = setting.indexOf('=');
            if (equals < 0 || !(setting.startsWith("-c") || setting.startsWith("--"))) {
                throw new ServerError("42601", "invalid command-line argument for server process: " + setting);
            }
            settings.put(
                    setting.substring(2, equals).replace('-', '_').toLowerCase(Locale.ROOT),
                    setting.substring(equals + 1));
        }
        return settings;
    }
}
