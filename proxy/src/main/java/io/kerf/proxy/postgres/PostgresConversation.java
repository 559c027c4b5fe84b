package io.kerf.proxy.postgres;

import io.kerf.proxy.net.Conversation;
import io.kerf.proxy.net.Farewell;
import io.kerf.proxy.net.Wire;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.wire.Malformed;
import io.kerf.proxy.postgres.wire.Message;
import io.kerf.proxy.postgres.wire.Replies;
import io.kerf.proxy.postgres.wire.ServerError;
import io.netty.buffer.ByteBuf;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Cuts a client's bytes into messages, and hands each to the login or to the flow of queries. */
final class PostgresConversation implements Conversation {
    private static final String TYPES = "QPBDECHSFdcfX";

    private final Wire wire;
    private final Replies replies;
    private @Nullable Login login;
    private volatile @Nullable Flow flow;

    PostgresConversation(PostgresProtocol protocol, Wire wire) {
        this.wire = wire;
        this.replies = new Replies(wire);
        this.login = new Login(protocol, wire, replies);
    }

    @Override
    public void start() {
        // The client speaks first.
    }

    @Override
    public boolean receive(ByteBuf in) {
        try {
            return read(in);
        } catch (Malformed e) {
            end(new ServerError("08P01", String.valueOf(e.getMessage())));
        } catch (SQLException e) {
            end(ServerError.of(e));
        }
        return false;
    }

    private boolean read(ByteBuf in) throws SQLException {
        Flow current = flow;
        int typed = login == null || login.hasStarted() ? 1 : 0;
        if (in.readableBytes() < typed + 4) {
            return false;
        }
        char type = typed == 0 ? 0 : (char) in.getUnsignedByte(in.readerIndex());
        if (current != null && TYPES.indexOf(type) < 0) {
            throw new Malformed("invalid frontend message type " + (int) type);
        }
        int length = in.getInt(in.readerIndex() + typed);
        if (length < 4) {
            throw new Malformed("invalid message length");
        }
        if (length - 4 > wire.messageLimit()) {
            throw new Malformed("a message of " + length + " bytes is longer than the limit of " + wire.messageLimit());
        }
        if (in.readableBytes() - typed < length) {
            return false;
        }
        Message message = new Message(in.skipBytes(typed + 4).readSlice(length - 4));
        if (type == 'X') {
            wire.close();
            return false;
        }
        if (current != null) {
            current.take(type, message, in.isReadable() && in.getByte(in.readerIndex()) == 'S');
        } else if (login != null) {
            Client client = typed == 0 ? login.start(message, in.isReadable()) : login.authenticate(type, message);
            if (client != null) {
                flow = new Flow(client);
                login = null;
            }
        }
        return true;
    }

    private void end(ServerError error) {
        replies.fatal(error);
        wire.close();
    }

    @Override
    public void speak() {
        Flow current = flow;
        if (current != null && current.isIdle()) {
            current.client.channels.deliver();
        }
    }

    @Override
    public boolean isIdle() {
        Flow current = flow;
        return current == null || current.isIdle();
    }

    @Override
    public void refuse(Farewell why) {
        replies.fatal(
                why == Farewell.TOO_MANY_CONNECTIONS
                        ? new ServerError("53300", "sorry, too many clients already")
                        : new ServerError("57P01", "terminating connection due to administrator command"));
    }

    @Override
    public void abort() {
        Flow current = flow;
        if (current != null) {
            current.client.abort();
        }
    }

    @Override
    public void close() {
        Flow current = flow;
        if (current != null) {
            current.client.close();
        }
    }
}
