package io.kerf.engine.audit;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings the entries of one key together in bounded memory, through temporary files. It throws {@link UncheckedIOException}. */
final class Sorter implements AutoCloseable {
    private static final long MAX_BYTES = 4 << 20;
    private static final int ENTRY_BYTES = 150;
    private static final int FAN_IN = 32;
    private static final Comparator<Entry> ORDER =
            Comparator.comparing(Entry::key).thenComparingInt(Entry::shard);

    /** The key and the content are {@link #digest digests}. */
    record Entry(UUID key, int shard, UUID content, String label) {}

    /** The entries of one key, of which it keeps the first of each shard. It is reused. */
    static final class Group {
        private final Map<Integer, Entry> first = new LinkedHashMap<>();
        private final long[] counts;
        private long size;

        private Group(int shards) {
            counts = new long[shards];
        }

        @Nullable
        Entry first(int shard) {
            return first.get(shard);
        }

        long count(int shard) {
            return counts[shard];
        }

        long size() {
            return size;
        }

        String label() {
            return any().label();
        }

        private Entry any() {
            return first.values().iterator().next();
        }

        private void add(Entry entry) {
            first.putIfAbsent(entry.shard(), entry);
            counts[entry.shard()]++;
            size++;
        }

        private void handTo(Consumer<Group> visitor) {
            visitor.accept(this);
            first.keySet().forEach(shard -> counts[shard] = 0);
            first.clear();
            size = 0;
        }
    }

    /** A sorted file, which goes when it is closed. A run of the next level is made of {@link #FAN_IN} of them. */
    private record Run(FileChannel file, long entries, int level) {}

    private record Head(Entry entry, Iterator<Entry> rest) {}

    private final List<Entry> held = new ArrayList<>();
    private final List<Run> runs = new ArrayList<>();
    private final MessageDigest sha;
    private long bytes;

    Sorter() {
        try {
            sha = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** 128 bits that stand for these values. */
    UUID digest(List<@Nullable String> values) {
        for (String value : values) {
            byte[] text = value == null ? new byte[0] : value.getBytes(StandardCharsets.UTF_8);
            sha.update(ByteBuffer.allocate(Integer.BYTES)
                    .putInt(value == null ? -1 : text.length)
                    .flip());
            sha.update(text);
        }
        ByteBuffer sum = ByteBuffer.wrap(sha.digest());
        return new UUID(sum.getLong(), sum.getLong());
    }

    void add(Entry entry) {
        held.add(entry);
        bytes += ENTRY_BYTES + 2L * entry.label().length();
        if (bytes < MAX_BYTES) {
            return;
        }
        spill(List.of(), held.size(), 0);
        while (runs.size() >= FAN_IN
                && runs.get(runs.size() - FAN_IN).level()
                        == runs.get(runs.size() - 1).level()) {
            List<Run> last = List.copyOf(runs.subList(runs.size() - FAN_IN, runs.size()));
            spill(last, last.stream().mapToLong(Run::entries).sum(), last.get(0).level() + 1);
            runs.removeAll(last);
            last.forEach(Sorter::discard);
        }
    }

    /** Call it once, after the last entry. */
    void groups(int shards, Consumer<Group> visitor) {
        Group group = new Group(shards);
        merge(runs, entry -> {
            if (group.size > 0 && !group.any().key().equals(entry.key())) {
                group.handTo(visitor);
            }
            group.add(entry);
        });
        if (group.size > 0) {
            group.handTo(visitor);
        }
    }

    private void spill(List<Run> from, long entries, int level) {
        try {
            FileChannel file = FileChannel.open(
                    Files.createTempFile("kerf-check", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            runs.add(new Run(file, entries, level));
            DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
            merge(from, entry -> write(entry, out));
            out.flush();
            file.position(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Gives all of these runs and of the memory in order, and empties the memory. */
    private void merge(List<Run> from, Consumer<Entry> sink) {
        held.sort(ORDER);
        PriorityQueue<Head> heads = new PriorityQueue<>(Comparator.comparing(Head::entry, ORDER));
        Consumer<Iterator<Entry>> advance = rest -> {
            if (rest.hasNext()) {
                heads.add(new Head(rest.next(), rest));
            }
        };
        advance.accept(held.iterator());
        for (Run run : from) {
            DataInputStream in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(run.file())));
            advance.accept(Stream.generate(() -> read(in)).limit(run.entries()).iterator());
        }
        for (Head head = heads.poll(); head != null; head = heads.poll()) {
            sink.accept(head.entry());
            advance.accept(head.rest());
        }
        held.clear();
        bytes = 0;
    }

    private static void write(Entry entry, DataOutputStream out) {
        try {
            out.writeLong(entry.key().getMostSignificantBits());
            out.writeLong(entry.key().getLeastSignificantBits());
            out.writeInt(entry.shard());
            out.writeLong(entry.content().getMostSignificantBits());
            out.writeLong(entry.content().getLeastSignificantBits());
            out.writeUTF(entry.label());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Entry read(DataInputStream in) {
        try {
            return new Entry(
                    new UUID(in.readLong(), in.readLong()),
                    in.readInt(),
                    new UUID(in.readLong(), in.readLong()),
                    in.readUTF());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void discard(Run run) {
        try {
            run.file().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        runs.forEach(Sorter::discard);
    }
}
