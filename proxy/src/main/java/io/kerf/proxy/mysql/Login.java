package io.kerf.proxy.mysql;

import io.kerf.proxy.config.User;
import io.kerf.proxy.mysql.packet.Capability;
import io.kerf.proxy.mysql.packet.Payload;
import io.kerf.proxy.mysql.packet.Status;
import io.kerf.proxy.net.Wire;
import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The handshake, up to the client's being let in. Every exception ends the connection. */
final class Login {
    private static final long OFFERED = Capability.FOUND_ROWS
            | Capability.LONG_FLAG
            | Capability.CONNECT_WITH_DB
            | Capability.IGNORE_SPACE
            | Capability.PROTOCOL_41
            | Capability.TRANSACTIONS
            | Capability.SECURE_CONNECTION
            | Capability.MULTI_STATEMENTS
            | Capability.MULTI_RESULTS
            | Capability.PS_MULTI_RESULTS
            | Capability.PLUGIN_AUTH
            | Capability.CONNECT_ATTRS
            | Capability.LONG_AUTH_DATA
            | Capability.DEPRECATE_EOF;
    private static final int NONCE_LENGTH = 20;
    private static final int UTF8MB4_GENERAL_CI = 45;
    private static final int UTF8MB4_0900_AI_CI = 255;

    /**
     * What the client has asked for. The database is empty if it has named none.
     *
     * @param bareInfo whether it would take the length of an OK packet's info for text. Servers always send that, and
     *     the C libraries require it, but this client expects it only of a server that tracks sessions
     */
    record Request(long id, long capabilities, int collation, String user, String database, boolean bareInfo) {}

    /** The client has been asked to answer again, by this method. */
    private record Switched(Request request, Scramble method) {}

    private final MySqlProtocol protocol;
    private final Wire wire;
    private final Replies replies;
    private final byte[] nonce = new byte[NONCE_LENGTH];
    private boolean disguised;
    private boolean skipsFastResult;
    private long id;
    private long offered;
    private Scramble usual = Scramble.NATIVE;
    private @Nullable Switched switched;
    private @Nullable Request latest;

    Login(MySqlProtocol protocol, Wire wire, Replies replies) {
        this.protocol = protocol;
        this.wire = wire;
        this.replies = replies;
    }

    void greet() {
        String version = protocol.databases.serverVersion();
        boolean mariaDb = version.contains("MariaDB");
        id = protocol.databases.nextId();
        offered = OFFERED
                | (mariaDb ? Capability.CACHE_METADATA | Capability.EXTENDED_METADATA : Capability.MYSQL)
                | (wire.offersTls() ? Capability.SSL : 0);
        boolean old = mariaDb || version.startsWith("5.");
        usual = old ? Scramble.NATIVE : Scramble.CACHING_SHA2;
        protocol.random.nextBytes(nonce);
        for (int i = 0; i < NONCE_LENGTH; i++) {
            // Some clients take it for text.
            nonce[i] = (byte) ('!' + (nonce[i] & 0xFF) % ('~' - '!'));
        }
        ByteBuf out = replies.packets.begin().writeByte(10);
        // As MariaDB 10 does, for clients that would take its number for MySQL's.
        disguised = mariaDb && version.startsWith("10.");
        writeName(out, disguised ? "5.5.5-" + version : version);
        out.writeIntLE((int) id).writeBytes(nonce, 0, 8).writeByte(0);
        out.writeShortLE((int) offered).writeByte(old ? UTF8MB4_GENERAL_CI : UTF8MB4_0900_AI_CI);
        out.writeShortLE(Status.AUTOCOMMIT).writeShortLE((int) (offered >>> 16));
        out.writeByte(NONCE_LENGTH + 1).writeZero(6).writeIntLE((int) (offered >>> 32));
        out.writeBytes(nonce, 8, NONCE_LENGTH - 8).writeByte(0);
        writeName(out, usual.plugin);
        replies.packets.end();
    }

    private static void writeName(ByteBuf out, String name) {
        out.writeBytes(name.getBytes(StandardCharsets.UTF_8)).writeByte(0);
    }

    private static String readName(Payload in) {
        return new String(in.terminated(), StandardCharsets.UTF_8);
    }

    /** Whether the next message is the client's answer by another method. */
    boolean awaitsAnswer() {
        return switched != null;
    }

    /** Null until the client is let in. The caller then writes the OK. */
    @Nullable
    Client receive(Payload message) throws SQLException {
        Switched asked = switched;
        if (asked != null) {
            switched = null;
            return verify(asked.request(), asked.method(), message.bytes(message.remaining()));
        }
        try {
            return response(message);
        } catch (SQLException e) {
            throw Payload.isMalformed(e) ? badHandshake() : e;
        }
    }

    private static SQLException badHandshake() {
        return new SQLException("Bad handshake", "08S01", 1043);
    }

    private @Nullable Client response(Payload in) throws SQLException {
        long asked = in.integer(4);
        if ((asked & Capability.PROTOCOL_41) == 0 || (asked & Capability.SECURE_CONNECTION) == 0) {
            throw unsupportedClient();
        }
        in.skip(4);
        int collation = in.int1();
        in.skip(19);
        long extended = in.integer(4);
        asked |= (asked & Capability.MYSQL) == 0 ? extended << 32 : 0;
        if (in.remaining() == 0) {
            if ((asked & offered & Capability.SSL) == 0 || wire.isSecure()) {
                throw badHandshake();
            }
            wire.startTls();
            return null;
        }
        if (protocol.databases.options().requiresTls() && !wire.isSecure()) {
            throw new SQLException("Connections using insecure transport are prohibited: use TLS", "08004", 3159);
        }
        if ((asked & Capability.COMPRESS) != 0) {
            // PHP's client compresses though that was not offered, and both sides would wait for ever.
            throw new SQLException("Kerf's proxy does not compress: turn that off in the client", "08004", 1251);
        }
        String name = readName(in);
        byte[] answer = in.bytes((asked & Capability.LONG_AUTH_DATA) != 0 ? in.length() : in.int1());
        String database = (asked & Capability.CONNECT_WITH_DB) != 0 ? readName(in) : "";
        boolean plugins = (asked & Capability.PLUGIN_AUTH) != 0;
        Scramble used = plugins && in.remaining() > 0 ? Scramble.named(readName(in)) : Scramble.NATIVE;
        String attributes = new String(in.bytes(in.remaining()), StandardCharsets.UTF_8);
        // This client then takes the server for one too old to mark its data, but is content with the OK alone.
        skipsFastResult = disguised && attributes.contains("MySQL Connector/J");
        boolean bareInfo = attributes.contains("Node-MySQL-2");
        return authenticate(
                new Request(id, asked & offered, collation, name, database, bareInfo), plugins, used, answer);
    }

    /** COM_CHANGE_USER, which is a login with the capabilities of the first. As {@link #receive}. */
    @Nullable
    Client change(Payload in) throws SQLException {
        Request before = Objects.requireNonNull(latest);
        String name = readName(in);
        byte[] answer = in.bytes(in.int1());
        String database = readName(in);
        int collation = in.remaining() > 0 ? in.int2() : before.collation();
        boolean plugins = (before.capabilities() & Capability.PLUGIN_AUTH) != 0;
        Scramble used = plugins && in.remaining() > 0 ? Scramble.named(readName(in)) : Scramble.NATIVE;
        return authenticate(
                new Request(id, before.capabilities(), collation, name, database, before.bareInfo()),
                plugins,
                used,
                answer);
    }

    /** @param used null for a method that the proxy does not have */
    private @Nullable Client authenticate(Request request, boolean plugins, @Nullable Scramble used, byte[] answer)
            throws SQLException {
        latest = request;
        User user = protocol.databases.user(request.user(), wire.peer());
        Scramble wanted = user == null ? null : Scramble.named(user.authenticationMethod());
        wanted = wanted != null ? wanted : used != null ? used : usual;
        // A client that prefers another method than the greeting's may wait to be asked.
        if (wanted == used && (used == usual || answer.length > 0 || !plugins)) {
            return verify(request, wanted, answer);
        }
        if (!plugins) {
            throw unsupportedClient();
        }
        switched = new Switched(request, wanted);
        ByteBuf out = replies.packets.begin().writeByte(0xFE);
        writeName(out, wanted.plugin);
        out.writeBytes(nonce).writeByte(0);
        replies.packets.end();
        return null;
    }

    private static SQLException unsupportedClient() {
        return new SQLException("Client does not support authentication protocol requested by server", "08004", 1251);
    }

    private Client verify(Request request, Scramble method, byte[] answer) throws SQLException {
        User user = protocol.databases.user(request.user(), wire.peer());
        // An unknown user costs the same work, and gets the same answer.
        boolean proven = method.proves(answer, user == null ? "unknown" : user.password(), nonce);
        if (user == null || !proven) {
            throw new SQLException(
                    "Access denied for user '%.128s'@'%s' (using password: %s)"
                            .formatted(
                                    request.user(),
                                    wire.peer().getHostAddress(),
                                    Scramble.isEmpty(answer) ? "NO" : "YES"),
                    "28000",
                    1045);
        }
        wire.loggedIn();
        Client client = Client.open(protocol, wire, user, request);
        replies.address(client);
        if (method == Scramble.CACHING_SHA2 && !Scramble.isEmpty(answer) && !skipsFastResult) {
            // "Fast authentication has succeeded". The proxy knows the password, and so never needs the full one.
            replies.packets.send(new byte[] {1, 3});
        }
        return client;
    }
}
