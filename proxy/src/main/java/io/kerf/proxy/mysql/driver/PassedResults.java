package io.kerf.proxy.mysql.driver;

import io.kerf.proxy.mysql.packet.Payload;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Listens to the packet reader of MariaDB's driver, and keeps the results that have come since the last row. */
final class PassedResults extends ListeningReader {
    private static final int ERROR = 0xFF;

    /** The length of "def", with which each definition starts. */
    private static final int DEFINITION = 3;

    private final Supplier<Payload> lastPacket;
    private final List<SourceDriver.Rowless> results = new ArrayList<>();
    private List<byte[]> definitions = new ArrayList<>();

    /** Of the current result; 0 once it has a row. */
    private long columns;

    PassedResults(Object reader, Supplier<Payload> lastPacket) {
        super(reader);
        this.lastPacket = lastPacket;
    }

    List<SourceDriver.Rowless> sinceLastRow() {
        return results;
    }

    @Override
    void begin() throws SQLException {
        columns = lastPacket.get().int1() == ERROR ? 0 : lastPacket.get().length();
        definitions = new ArrayList<>();
    }

    @Override
    void hear(byte[] packet) {
        int first = packet[0] & 0xFF;
        if (definitions.size() < columns && first == DEFINITION) {
            definitions.add(packet);
            return;
        }
        if (!Overheard.isError(packet) && !Overheard.isEnd(packet)) {
            results.clear();
        } else if (columns > 0 && definitions.size() == columns) {
            results.add(new SourceDriver.Rowless(definitions, Overheard.isEnd(packet)));
        }
        columns = 0;
    }
}
