package io.kerf.proxy.mysql.connectorj;

import com.mysql.cj.interceptors.QueryInterceptor;
import com.mysql.cj.log.Log;
import com.mysql.cj.protocol.ColumnDefinition;
import com.mysql.cj.protocol.MessageSender;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.NativeProtocol;
import io.kerf.proxy.mysql.packet.Capability;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;

/** Asks MariaDB to mark JSON, UUID and the like in its column definitions. With MySQL it changes nothing. */
final class MarkingProtocol extends NativeProtocol {
    /** Where a login, and the request for TLS before it, have MariaDB's capabilities. */
    private static final int OWN_CAPABILITIES = 28;

    MarkingProtocol(Log log) {
        super(log);
    }

    @Override
    public void beforeHandshake() {
        super.beforeHandshake();
        if (isMariaDb()) {
            MarkedColumns columns = new MarkedColumns(this);
            PROTOCOL_ENTITY_CLASS_TO_TEXT_READER = new HashMap<>(PROTOCOL_ENTITY_CLASS_TO_TEXT_READER);
            PROTOCOL_ENTITY_CLASS_TO_TEXT_READER.put(ColumnDefinition.class, columns);
            PROTOCOL_ENTITY_CLASS_TO_BINARY_READER = new HashMap<>(PROTOCOL_ENTITY_CLASS_TO_BINARY_READER);
            PROTOCOL_ENTITY_CLASS_TO_BINARY_READER.put(ColumnDefinition.class, columns);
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
