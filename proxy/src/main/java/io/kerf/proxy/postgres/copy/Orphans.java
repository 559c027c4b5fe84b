package io.kerf.proxy.postgres.copy;

import io.kerf.proxy.postgres.wire.ServerError;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The rows of a COPY that wait for its end, because some refer to rows of the same table that have yet to come. A server
 * checks such keys after the last row, but each of Kerf's batches is a statement.
 */
final class Orphans {
    private static final int VALUE_BYTES = 150;

    /** The positions of a key's columns among the fields, and of those that they refer to. */
    private record Reference(List<Integer> own, List<Integer> parent) {}

    private final List<Reference> references = new ArrayList<>();
    private final List<CopyIn.Row> rows = new ArrayList<>();
    private final long maxBytes;
    private long bytes;

    Orphans(List<Map<String, String>> keys, List<String> columns, long maxBytes) {
        this.maxBytes = maxBytes;
        for (Map<String, String> key : keys) {
            if (columns.containsAll(key.keySet()) && columns.containsAll(key.values())) {
                references.add(new Reference(
                        key.keySet().stream().map(columns::indexOf).toList(),
                        key.values().stream().map(columns::indexOf).toList()));
            }
        }
    }

    boolean arePossible() {
        return !references.isEmpty();
    }

    /** Takes a batch that has violated a foreign key. */
    void add(List<CopyIn.Row> batch) throws ServerError {
        for (CopyIn.Row row : batch) {
            bytes += 3 * row.bytes()
                    + RowReader.SHOWN_BYTES
                    + (long) VALUE_BYTES * row.values().size();
        }
        if (bytes > maxBytes) {
            throw new ServerError(
                            "54000", "more than " + (maxBytes >> 20) + " MB of rows wait for rows that they refer to")
                    .with(ServerError.HINT, "Put parents before their children, or defer the foreign key.");
        }
        rows.addAll(batch);
    }

    /** Each after those that it refers to, except within a cycle. */
    List<CopyIn.Row> parentsFirst() {
        Map<List<Object>, Integer> byKey = new HashMap<>();
        for (int i = 0; i < rows.size(); i++) {
            for (Reference reference : references) {
                byKey.put(key(rows.get(i), reference, reference.parent()), i);
            }
        }
        List<CopyIn.Row> sorted = new ArrayList<>();
        BitSet met = new BitSet();
        Deque<Integer> path = new ArrayDeque<>();
        for (int first = 0; first < rows.size(); first = met.nextClearBit(first)) {
            met.set(first);
            path.push(first);
            while (!path.isEmpty()) {
                CopyIn.Row row = rows.get(path.element());
                Optional<Integer> parent = references.stream()
                        .map(reference -> byKey.getOrDefault(key(row, reference, reference.own()), path.element()))
                        .filter(index -> !met.get(index))
                        .findFirst();
                if (parent.isPresent()) {
                    met.set(parent.get());
                    path.push(parent.get());
                } else {
                    sorted.add(rows.get(path.pop()));
                }
            }
        }
        return sorted;
    }

    private static List<Object> key(CopyIn.Row row, Reference reference, List<Integer> fields) {
        List<Object> key = new ArrayList<>(List.of(reference.parent()));
        fields.forEach(field -> key.add(String.valueOf(row.values().get(field).key())));
        return key;
    }
}
