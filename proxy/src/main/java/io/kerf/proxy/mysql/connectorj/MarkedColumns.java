package io.kerf.proxy.mysql.connectorj;

import com.mysql.cj.protocol.a.ColumnDefinitionReader;
import com.mysql.cj.protocol.a.NativeConstants.StringSelfDataType;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.result.Field;
import java.util.Arrays;

/** Hides a definition's marks while the driver reads it. The column keeps the packet, where the proxy finds them. */
final class MarkedColumns extends ColumnDefinitionReader {
    private static final int NAMES = 6;
    /** With its length. */
    private static final int FIXED_PART = 13;

    private final MarkingProtocol protocol;

    MarkedColumns(MarkingProtocol protocol) {
        super(protocol);
        this.protocol = protocol;
    }

    @Override
    protected Field unpackField(NativePacketPayload packet, String charset) {
        int start = packet.getPosition();
        for (int i = 0; i < NAMES; i++) {
            packet.skipBytes(StringSelfDataType.STRING_LENENC);
        }
        int marks = packet.getPosition();
        packet.setPosition(start);
        byte[] bytes = packet.getByteBuffer();
        byte[] covered = Arrays.copyOfRange(bytes, marks, marks + FIXED_PART);
        System.arraycopy(bytes, packet.getPayloadLength() - FIXED_PART, bytes, marks, FIXED_PART);
        Field column = super.unpackField(packet, charset);
        System.arraycopy(covered, 0, bytes, marks, FIXED_PART);
        protocol.defined(bytes);
        return column;
    }
}
