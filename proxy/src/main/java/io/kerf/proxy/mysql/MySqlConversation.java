package io.kerf.proxy.mysql;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.proxy.mysql.packet.Packets;
import io.kerf.proxy.mysql.packet.Payload;
import io.kerf.proxy.net.Conversation;
import io.kerf.proxy.net.Farewell;
import io.kerf.proxy.net.Wire;
import io.netty.buffer.ByteBuf;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client: its login, and then its commands. */
final class MySqlConversation implements Conversation {
    private static final Logger LOG = LoggerFactory.getLogger(MySqlConversation.class);

    private static final int QUIT = 0x01;
    private static final int INIT_DB = 0x02;
    private static final int QUERY = 0x03;
    private static final int FIELD_LIST = 0x04;
    private static final int PING = 0x0E;
    private static final int CHANGE_USER = 0x11;
    private static final int STMT_PREPARE = 0x16;
    private static final int STMT_EXECUTE = 0x17;
    private static final int STMT_SEND_LONG_DATA = 0x18;
    private static final int STMT_CLOSE = 0x19;
    private static final int STMT_RESET = 0x1A;
    private static final int SET_OPTION = 0x1B;
    private static final int STMT_FETCH = 0x1C;
    private static final int RESET_CONNECTION = 0x1F;

    private static final int KEPT_BYTES = 8192;

    /** What exists once a client has logged in. */
    private record Admitted(Client client, Runner runner, PreparedStatements statements) {}

    private final Wire wire;
    private final Packets packets;
    private final Replies replies;
    private final Login login;
    private volatile @Nullable Admitted admitted;
    private boolean greeted;
    private boolean ended;

    MySqlConversation(MySqlProtocol protocol, Wire wire) {
        this.wire = wire;
        this.packets = new Packets(wire);
        this.replies = new Replies(packets);
        this.login = new Login(protocol, wire, replies);
    }

    @Override
    public void start() {
        login.greet();
        greeted = true;
    }

    @Override
    public boolean receive(ByteBuf in) {
        if (ended) {
            return false;
        }
        Admitted known = login.awaitsAnswer() ? null : admitted;
        try {
            Payload message = packets.read(in, known != null);
            if (message == null) {
                return false;
            }
            if (known != null) {
                command(message, known);
            } else {
                admit(login.receive(message));
            }
        } catch (SQLException fatal) {
            replies.error(fatal);
            end();
        }
        return true;
    }

    private void admit(@Nullable Client client) throws SQLException {
        if (client != null) {
            Admitted earlier = admitted;
            Runner runner = new Runner(client, replies);
            admitted = new Admitted(client, runner, new PreparedStatements(client, runner, replies));
            if (earlier != null) {
                earlier.statements().clear();
                earlier.client().close();
            }
            replies.ok(client.status());
        }
    }

    private void end() {
        ended = true;
        wire.close();
    }

    /** Throws only what ends the connection. */
    private void command(Payload message, Admitted known) throws SQLException {
        try {
            dispatch(message, known.client(), known.runner(), known.statements());
            if (known.runner().isReleased()) {
                end();
            }
        } catch (SQLException e) {
            if (ended || Payload.isMalformed(e) || (e instanceof KerfException own && own.code() == ErrorCode.CLOSED)) {
                throw e;
            }
            known.client().diagnostics.failed(e);
            replies.error(e);
        } catch (Wire.Closed e) {
            throw e;
        } catch (RuntimeException e) {
            if (ended) {
                throw e;
            }
            LOG.warn("A client's command has failed", e);
            replies.error(new SQLException("The proxy has failed on this command: " + e));
        }
        if (message.array().length > KEPT_BYTES) {
            known.client().forgetStatement();
        }
    }

    private void dispatch(Payload message, Client client, Runner runner, PreparedStatements statements)
            throws SQLException {
        int command = message.int1();
        if (command != CHANGE_USER) {
            client.applyHandshake();
        }
        switch (command) {
            case QUERY -> runner.query(message);
            case STMT_EXECUTE -> statements.execute(message);
            case STMT_PREPARE -> statements.prepare(message);
            case STMT_SEND_LONG_DATA -> statements.longData(message);
            case STMT_CLOSE -> statements.close(message);
            case STMT_RESET -> statements.reset(message);
            case STMT_FETCH -> statements.fetch(message);
            case FIELD_LIST -> FieldList.answer(message, client, replies);
            case PING -> replies.ok(client.status());
            case QUIT -> end();
            case INIT_DB -> {
                client.use(client.charsets.name(message.bytes(message.remaining())));
                replies.ok(client.status());
            }
            case RESET_CONNECTION -> {
                statements.clear();
                client.reset();
                replies.ok(client.status());
            }
            case CHANGE_USER -> {
                // Whatever fails from here on, the earlier user's rights are not to be had any more.
                ended = true;
                admit(login.change(message));
                ended = false;
            }
            case SET_OPTION -> {
                int option = message.int2();
                if (option > 1) {
                    throw new SQLException("Unknown command", "08S01", 1047);
                }
                client.multiStatements = option == 0;
                replies.endOfRows(client.status(), 0);
            }
            default ->
                throw new SQLException(
                        "Unknown command: Kerf's proxy does not take command 0x%02X".formatted(command), "08S01", 1047);
        }
    }

    @Override
    public boolean onlyAnswers() {
        return true;
    }

    @Override
    public boolean isIdle() {
        Admitted known = admitted;
        return known == null || !known.client().session().executor().hasBegun();
    }

    @Override
    public void refuse(Farewell why) {
        if (admitted != null || !greeted) {
            packets.restart();
        }
        replies.error(
                switch (why) {
                    case TOO_MANY_CONNECTIONS -> new SQLException("Too many connections", "08004", 1040);
                    case SHUTDOWN -> new SQLException("Server shutdown in progress", "08S01", 1053);
                    case KILLED -> new SQLException("Connection was killed", "70100", 1927);
                });
    }

    @Override
    public void abort() {
        Admitted known = admitted;
        if (known != null) {
            known.client().abort();
        }
    }

    @Override
    public void close() {
        Admitted known = admitted;
        if (known != null) {
            known.statements().clear();
            known.client().close();
        }
    }
}
