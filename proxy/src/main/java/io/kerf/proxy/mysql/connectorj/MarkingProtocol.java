package io.kerf.proxy.mysql.connectorj;

import com.mysql.cj.interceptors.QueryInterceptor;
import com.mysql.cj.log.Log;
import com.mysql.cj.protocol.ColumnDefinition;
import com.mysql.cj.protocol.MessageSender;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.NativeProtocol;
import io.kerf.proxy.mysql.driver.Overheard;
import io.kerf.proxy.mysql.packet.Capability;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks MariaDB to mark JSON, UUID and the like in its column definitions, and lets a result be {@link Overheard}. */
final class MarkingProtocol extends NativeProtocol implements Overheard.Speaker {
    /** Where a login, and the request for TLS before it, have MariaDB's capabilities. */
    private static final int OWN_CAPABILITIES = 28;

    private @Nullable Overheard listener;

    MarkingProtocol(Log log) {
        super(log);
    }

    @Override
    public void beforeHandshake() {
        super.beforeHandshake();
        MarkedColumns columns = new MarkedColumns(this);
        PROTOCOL_ENTITY_CLASS_TO_TEXT_READER = new HashMap<>(PROTOCOL_ENTITY_CLASS_TO_TEXT_READER);
        PROTOCOL_ENTITY_CLASS_TO_TEXT_READER.put(ColumnDefinition.class, columns);
        PROTOCOL_ENTITY_CLASS_TO_BINARY_READER = new HashMap<>(PROTOCOL_ENTITY_CLASS_TO_BINARY_READER);
        PROTOCOL_ENTITY_CLASS_TO_BINARY_READER.put(ColumnDefinition.class, columns);
        if (isMariaDb()) {
            askInNextPacket();
        }
    }

    @Override
    public void negotiateSSLConnection() {
        super.negotiateSSLConnection();
        if (isMariaDb()) {
            askInNextPacket();
        }
    }

    /** Without any, the driver does less for each query. */
    @Override
    public void setQueryInterceptors(List<QueryInterceptor> all) {
        super.setQueryInterceptors(
                all.stream().filter(each -> !(each instanceof Installer)).toList());
    }

    @Override
    public void tell(@Nullable Overheard next) {
        listener = next;
    }

    void defined(byte[] definition) {
        if (listener != null) {
            listener.define(definition);
        }
    }

    /** Every row passes here, in a buffer that may be used again. */
    @Override
    public void checkErrorMessage(NativePacketPayload packet) {
        if (listener != null && !listener.definitions().isEmpty()) {
            listener.hear(Arrays.copyOf(packet.getByteBuffer(), packet.getPayloadLength()));
        }
        super.checkErrorMessage(packet);
    }

    private boolean isMariaDb() {
        return (getServerSession().getCapabilities().getCapabilityFlags() & Capability.MYSQL) == 0;
    }

    private void askInNextPacket() {
        MessageSender<NativePacketPayload> plain = packetSender;
        packetSender = new MessageSender<>() {
            @Override
            public void send(byte[] packet, int length, byte sequence) throws IOException {
                packetSender = plain;
                packet[0] &= (byte) ~Capability.MYSQL;
                packet[OWN_CAPABILITIES] |= (byte) (Capability.EXTENDED_METADATA >> 32);
                plain.send(packet, length, sequence);
            }
        };
    }
}
