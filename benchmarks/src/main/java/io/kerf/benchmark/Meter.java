package io.kerf.benchmark;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Has several subjects do the same operations in this JVM, and checks that they all read the same. */
final class Meter {
    private static final com.sun.management.ThreadMXBean THREADS =
            ManagementFactory.getPlatformMXBean(com.sun.management.ThreadMXBean.class);

    /** For each operation. CPU and bytes are those of all Java threads, so without the collector and the compiler. */
    record Cost(double nanos, double cpuNanos, double bytes, long digest) {}

    private record Used(long cpuNanos, long bytes) {}

    private final List<Workloads.Work> subjects;
    private final Callable<Long> afterTurn;
    private final Rounds<Cost> rounds;
    private long next;
    private int count = 1;

    /** {@code afterTurn} is not measured, and gives a digest of what the turn has written. */
    Meter(List<Workloads.Work> subjects, Callable<Long> afterTurn) {
        this.subjects = subjects;
        this.afterTurn = afterTurn;
        this.rounds = new Rounds<>(subjects.size());
    }

    /** Takes the defaults of the options. The warm-up ends early once the compiler has next to nothing to do. */
    Rounds<Cost> measure(int usualRounds, double usualSeconds, double usualWarmUp) throws Exception {
        double turn = Options.seconds(usualSeconds) * 1e9;
        long end = System.nanoTime() + (long) (Options.warmUp(usualWarmUp) * 1e9);
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long compiled;
        do {
            compiled = compiler.getTotalCompilationTime();
            long until = Math.min(end, System.nanoTime() + 2_000_000_000L);
            do {
                double slowest = round().stream().mapToDouble(Cost::nanos).max().orElseThrow();
                count = (int) Math.max(1, Math.min(count * 3.0, turn / slowest));
            } while (System.nanoTime() < until);
        } while (System.nanoTime() < end && compiler.getTotalCompilationTime() - compiled > 40);
        rounds.forget();
        for (int i = Options.rounds(usualRounds); i > 0; i--) {
            round();
        }
        return rounds;
    }

    private List<Cost> round() throws Exception {
        List<Cost> costs = rounds.play(this::turn);
        if (costs.stream().mapToLong(Cost::digest).distinct().count() != 1) {
            throw new IllegalStateException("The subjects' results differ: " + costs);
        }
        next += count;
        return costs;
    }

    private Cost turn(int subject) throws Exception {
        Map<Long, Used> before = used();
        long start = System.nanoTime();
        long digest = subjects.get(subject).run(next, count);
        double nanos = (double) (System.nanoTime() - start);
        double cpu = 0;
        double bytes = 0;
        for (Map.Entry<Long, Used> now : used().entrySet()) {
            Used then = before.getOrDefault(now.getKey(), new Used(0, 0));
            cpu += (double) (now.getValue().cpuNanos() - then.cpuNanos());
            bytes += (double) (now.getValue().bytes() - then.bytes());
        }
        return new Cost(nanos / count, cpu / count, bytes / count, digest * 31 + afterTurn.call());
    }

    private static Map<Long, Used> used() {
        Map<Long, Used> used = new HashMap<>();
        for (long id : THREADS.getAllThreadIds()) {
            Used thread = new Used(THREADS.getThreadCpuTime(id), THREADS.getThreadAllocatedBytes(id));
            // Both are -1 once the thread has ended.
            if (thread.cpuNanos() >= 0 && thread.bytes() >= 0) {
                used.put(id, thread);
            }
        }
        return used;
    }
}
