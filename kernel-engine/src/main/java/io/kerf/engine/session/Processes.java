package io.kerf.engine.session;

import io.kerf.engine.plugin.Lasting;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The process list: one for a Kerf, or shared by the databases of a proxy. Safe for many threads.
 *
 * <p>Most sessions of an application last for one call. Such a session takes one of its thread's few slots, which costs no
 * allocation. One that is still open when its slot is wanted is from then on held weakly, so that forgotten ones go.
 */
public final class Processes {
    private static final int STRIPES = 32;
    private static final int SLOTS = 2;

    /** Keeps the stripes on separate cache lines. */
    private static final int STRIDE = 16;

    private final AtomicLong ids = new AtomicLong();
    private final AtomicReferenceArray<@Nullable ListedSession> recent = new AtomicReferenceArray<>(STRIPES * STRIDE);
    private final Set<Reference<ListedSession>> lasting = ConcurrentHashMap.newKeySet();
    private final ReferenceQueue<ListedSession> forgotten = new ReferenceQueue<>();

    final List<Host> hosts = new CopyOnWriteArrayList<>();

    final Lasting.Commons commons;

    public Processes() {
        this(true);
    }

    /** With false, the plugins are told that Kerf is started for one task. */
    public Processes(boolean service) {
        commons = new Lasting.Commons(service);
    }

    /** Positive, and fits in 31 bits, as both wire protocols need. */
    public long nextId() {
        return ids.getAndIncrement() % Integer.MAX_VALUE + 1;
    }

    /** Returns the slot, for {@link #remove}. */
    int add(ListedSession session) {
        int first = (int) (Thread.currentThread().getId() % STRIPES) * STRIDE;
        while (true) {
            for (int slot = first; slot < first + SLOTS; slot++) {
                if (recent.get(slot) == null && recent.compareAndSet(slot, null, session)) {
                    return slot;
                }
            }
            for (int slot = first; slot < first + SLOTS; slot++) {
                vacate(slot);
            }
        }
    }

    /** The session enters the set before it leaves its slot, so {@link #all} never misses it. */
    private void vacate(int slot) {
        ListedSession session = recent.get(slot);
        if (session != null) {
            Reference<ListedSession> reference = new WeakReference<>(session, forgotten);
            lasting.add(reference);
            if (recent.compareAndSet(slot, session, null)) {
                session.lasting = reference;
            } else {
                lasting.remove(reference);
            }
        }
        for (Reference<?> gone = forgotten.poll(); gone != null; gone = forgotten.poll()) {
            lasting.remove(gone);
        }
    }

    /** A reference that this misses goes with its session. */
    void remove(ListedSession session, int slot) {
        if (!recent.compareAndSet(slot, session, null)) {
            Reference<ListedSession> reference = session.lasting;
            if (reference != null) {
                lasting.remove(reference);
            }
        }
    }

    /** The sessions that have not finished closing. */
    List<ListedSession> all() {
        Set<ListedSession> found = new LinkedHashSet<>();
        for (int slot = 0; slot < recent.length(); slot++) {
            Optional.ofNullable(recent.get(slot)).ifPresent(found::add);
        }
        lasting.forEach(reference -> Optional.ofNullable(reference.get()).ifPresent(found::add));
        return found.stream().filter(session -> !session.isReleased()).toList();
    }
}
