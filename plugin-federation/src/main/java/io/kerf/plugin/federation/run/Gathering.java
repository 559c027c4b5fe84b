package io.kerf.plugin.federation.run;

import io.kerf.api.place.Condition;
import io.kerf.api.place.ShardSet;
import io.kerf.api.run.Execution;
import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gathers the inputs of one run, the small ones first, so that their keys narrow the others. */
final class Gathering {
    /** So many keys are always worth sending. */
    private static final int FEW_KEYS = 100;
    /** An input that may be larger is counted first, if another could narrow it. */
    private static final int SMALL = 1000;
    /** By how much a batch of sorted rows grows when it does not fill the page. */
    private static final int GROWTH = 4;

    private final Dialect dialect;
    private final List<Input> inputs;
    private final Sizes sizes;
    private final Budget budget;
    private final Finisher finisher;
    private final Execution execution;
    private final Set<Integer> pending = new TreeSet<>();
    /** The others, in the order in which they were dealt with. */
    private final List<Integer> done = new ArrayList<>();

    private final Map<Integer, Gathered> gathered = new TreeMap<>();
    private final IdentityHashMap<Input.Link, Optional<Restriction>> restrictions = new IdentityHashMap<>();
    private final Map<Integer, Double> tableSizes = new HashMap<>();
    private final Map<Integer, Long> grownBatches = new HashMap<>();
    private final IdentityHashMap<Input.Link, Recursion> recursions = new IdentityHashMap<>();
    /** The recursive links whose keys have been computed from the rows that are now at hand. */
    private final Set<Input.Link> settled = Collections.newSetFromMap(new IdentityHashMap<>());

    Gathering(Dialect dialect, List<Input> inputs, Sizes sizes, Budget budget, Finisher finisher, Execution execution) {
        this.dialect = dialect;
        this.inputs = inputs;
        this.sizes = sizes;
        this.budget = budget;
        this.finisher = finisher;
        this.execution = execution;
        IntStream.range(0, inputs.size()).forEach(pending::add);
    }

    /** Those that the final query needs. */
    List<Gathered> run() throws SQLException {
        while (deepensRecursion() || !pending.isEmpty() || growsShortPage()) {
            List<Integer> feeders = feeders();
            int next = feeders.isEmpty() ? pending.iterator().next() : choose(feeders);
            if (!inputs.get(next).staysInPlace() || (!feeders.isEmpty() && isWorthAsking(next))) {
                fetch(next);
            }
            pending.remove(next);
            done.add(next);
        }
        return gathered.values().stream()
                .filter(rows -> !rows.input().staysInPlace())
                .toList();
    }

    /** If a sorted input's batch was too short, it is due again. */
    private boolean growsShortPage() throws SQLException {
        for (int index : done) {
            Input input = inputs.get(index);
            Input.Check check = input.check();
            long batch = batch(index);
            if (check != null
                    && Objects.requireNonNull(gathered.get(index)).mostOfOneShard() >= batch
                    && !finisher.fillsPage(check, rowsOf(check.probe().inputs()), batch, input.page(execution))) {
                grownBatches.put(index, Math.min(batch * GROWTH, Integer.MAX_VALUE));
                redo(index);
                return true;
            }
        }
        return false;
    }

    /** If a recursive CTE has come to further keys, the table that it walks is due again. */
    private boolean deepensRecursion() throws SQLException {
        for (int index : done) {
            for (Input.Link link : inputs.get(index).links()) {
                Recursion recursion = recursions.get(link);
                if (recursion != null
                        && recursion.keys().isPresent()
                        && gathered.keySet().containsAll(link.origin().inputs())
                        && settled.add(link)
                        && recursion.reach(computed(link))) {
                    redo(index);
                    return true;
                }
            }
        }
        return false;
    }

    /** Forgets an input, with all that may have been narrowed by it. */
    private void redo(int index) {
        List<Integer> again = done.subList(done.indexOf(index), done.size());
        again.forEach(each -> Stream.ofNullable(gathered.remove(each)).forEach(rows -> rows.release(budget)));
        pending.addAll(again);
        again.clear();
        restrictions.clear();
        settled.clear();
    }

    /** How many of its sorted rows each shard sends. */
    private long batch(int index) throws SQLException {
        Long grown = grownBatches.get(index);
        return grown != null ? grown : inputs.get(index).firstBatch(execution);
    }

    private List<Gathered> rowsOf(List<Integer> indexes) {
        return indexes.stream()
                .map(index -> Objects.requireNonNull(gathered.get(index)))
                .toList();
    }

    private boolean feeds(int source, int target) {
        return source != target
                && inputs.get(target).links().stream()
                        .anyMatch(link -> link.origin().inputs().contains(source));
    }

    /** The pending inputs that can narrow another. */
    private List<Integer> feeders() {
        Set<Integer> feeders = new TreeSet<>();
        for (int target : pending) {
            for (Input.Link link : inputs.get(target).links()) {
                link.origin().inputs().stream()
                        .filter(source -> source != target && pending.contains(source))
                        .forEach(feeders::add);
            }
        }
        return List.copyOf(feeders);
    }

    private int choose(List<Integer> feeders) throws SQLException {
        for (int input : feeders) {
            if (feeders.size() == 1 || inputs.get(input).guess().few()) {
                return input;
            }
        }
        for (int input : feeders) {
            if (inputs.get(input).check() != null && batch(input) <= Sizes.COUNTED) {
                return sortedOrSmaller(input, feeders);
            }
        }
        Map<Integer, Double> estimates = new HashMap<>();
        for (int input : feeders) {
            estimates.put(input, estimate(input));
        }
        List<Integer> order = feeders.stream()
                .sorted(Comparator.comparing(input -> estimates.getOrDefault(input, 0.0)))
                .toList();
        int best = order.get(0);
        List<Integer> rivals = order.stream()
                .filter(input -> inputs.get(input).guess().share() < 1 && feeds(input, best))
                .toList();
        if (rivals.isEmpty() || unfiltered(best) <= SMALL || (inputs.get(best).filtered() && hasAtMost(best, SMALL))) {
            return best;
        }
        for (int rival : rivals) {
            if (hasAtMost(rival, (long) Math.max(SMALL, Math.min(estimate(best), Sizes.COUNTED)))) {
                return rival;
            }
        }
        return best;
    }

    /** Few of a sorted input's first rows would find a partner in one that filters or keys have made small. */
    private int sortedOrSmaller(int sorted, List<Integer> feeders) throws SQLException {
        long most = Math.max(FEW_KEYS, batch(sorted) * GROWTH);
        for (int rival : feeders) {
            boolean narrowed = inputs.get(rival).guess().share() < 1
                    || !restrictions(rival).isEmpty();
            if (rival != sorted && narrowed && hasAtMost(rival, Math.min(most, Probe.MOST_KEYS))) {
                return rival;
            }
        }
        return sorted;
    }

    private boolean isWorthAsking(int input) throws SQLException {
        return inputs.get(input).guess().few()
                || estimate(input) <= SMALL
                || (inputs.get(input).filtered() && hasAtMost(input, Sizes.COUNTED));
    }

    private double size(int input) throws SQLException {
        Double known = tableSizes.get(input);
        if (known == null) {
            known = sizes.of(inputs.get(input).guess().table(), execution);
            tableSizes.put(input, known);
        }
        return known;
    }

    private double estimate(int input) throws SQLException {
        return unfiltered(input) * inputs.get(input).guess().share();
    }

    /** The rows that the known keys leave. */
    private double unfiltered(int input) throws SQLException {
        double share = 1;
        for (Known known : restrictions(input)) {
            if (known.restriction().listed() >= 0 && !known.link().target().alternative()) {
                double smaller = size(input);
                for (int source : known.link().origin().inputs()) {
                    smaller = Math.min(smaller, size(source));
                }
                share = Math.min(share, known.restriction().listed() / Math.max(1, smaller));
            }
        }
        return size(input) * share;
    }

    private boolean hasAtMost(int input, long most) throws SQLException {
        Narrowing narrowing = narrow(input);
        long[] total = {0};
        inputs.get(input)
                .count()
                .read(
                        execution,
                        narrowing.shards(),
                        blanks(input, narrowing, () -> most + 1),
                        (shard, rows) -> total[0] += rows.next() ? rows.getLong(1) : 0);
        return total[0] <= most;
    }

    private record Known(Input.Link link, Restriction restriction) {}

    /** What the inputs gathered so far tell of one. The links that cost no statement come first. */
    private List<Known> restrictions(int index) throws SQLException {
        List<Known> all = new ArrayList<>();
        for (Input.Link link : inputs.get(index).links()) {
            if (!link.origin().inputs().contains(index)
                    && !gathered.keySet().containsAll(link.origin().inputs())) {
                continue;
            }
            Optional<Restriction> found = restrictions.get(link);
            if (found == null) {
                found = keys(index, link, all).flatMap(keys -> Restriction.of(dialect, keys, link));
                restrictions.put(link, found);
            }
            found.ifPresent(restriction -> all.add(new Known(link, restriction)));
        }
        return all;
    }

    private Optional<Keys> keys(int index, Input.Link link, List<Known> earlier) throws SQLException {
        if (link.origin().inputs().contains(index)) {
            return size(index) <= FEW_KEYS
                    ? Optional.empty()
                    : recursions
                            .computeIfAbsent(link, absent -> new Recursion(dialect, link))
                            .keys();
        }
        List<Gathered> sources = rowsOf(link.origin().inputs());
        if (link.origin() instanceof Input.Lent lent) {
            return Keys.of(sources.get(0), lent.column());
        }
        boolean needless = inputs.get(index).guess().few()
                || earlier.stream()
                        .filter(known -> known.link().target().equals(link.target()))
                        .anyMatch(known -> known.restriction().listed() >= 0
                                && known.restriction().listed() <= FEW_KEYS);
        long sent = sources.stream().mapToLong(rows -> rows.rows().size()).sum();
        return needless || (sent > SMALL && sent * 2.0 > size(index)) ? Optional.empty() : computed(link);
    }

    private Optional<Keys> computed(Input.Link link) throws SQLException {
        return finisher.keys(
                ((Input.Computed) link.origin()).probe(), rowsOf(link.origin().inputs()));
    }

    private record Narrowing(Map<Integer, String> blanks, ShardSet shards) {}

    private Narrowing narrow(int index) throws SQLException {
        Input input = inputs.get(index);
        List<String> predicates = new ArrayList<>();
        List<Condition> conditions = new ArrayList<>();
        Map<Integer, String> blanks = new HashMap<>();
        input.links().forEach(link -> link.target().leaveOpen(blanks));
        if (input.isIdle(execution)) {
            blanks.put(Input.KEYS, input.conditions(List.of("1 = 0")));
            return new Narrowing(blanks, ShardSet.NONE);
        }
        ShardSet shards = input.fetch().shards(execution);
        for (Known known : restrictions(index)) {
            Restriction restriction = known.restriction();
            Input.Target target = known.link().target();
            if (restriction.listed() > FEW_KEYS && restriction.listed() * 2.0 > size(index)) {
                continue;
            }
            if (target.alternative() && restriction.tests().isEmpty()) {
                target.fail(blanks);
                continue;
            }
            if (target.isExpression() && !restriction.tests().isEmpty()) {
                target.test(restriction.tests().get(0), blanks);
            } else {
                predicates.add(restriction.predicate(target.column()));
            }
            if (restriction.tests().isEmpty()) {
                shards = ShardSet.NONE;
            } else if (target.shardingColumn() != null) {
                conditions.add(restriction.condition());
            }
        }
        if (input.partitioner() != null && !conditions.isEmpty() && shards.size() > 0) {
            shards = shards.intersect(
                    input.partitioner().selector(new Condition.All(conditions)).select(execution));
        }
        blanks.put(Input.KEYS, input.conditions(predicates));
        return new Narrowing(blanks, shards);
    }

    private void fetch(int index) throws SQLException {
        Input input = inputs.get(index);
        Narrowing narrowing = narrow(index);
        Gathered rows = new Gathered(dialect, input);
        LongSupplier limit = () -> input.staysInPlace()
                ? Math.min(
                        Probe.MOST_KEYS + 1, budget.rowsToPass(input.columns().size()))
                : budget.rowsToPass(input.columns().size());
        input.fetch()
                .read(
                        execution,
                        narrowing.shards(),
                        blanks(index, narrowing, limit),
                        (shard, result) -> rows.read(result, budget));
        if (!input.staysInPlace() || rows.rows().size() <= Probe.MOST_KEYS) {
            gathered.put(index, rows);
        } else {
            rows.release(budget);
        }
    }

    private IntFunction<String> blanks(int input, Narrowing narrowing, LongSupplier rows) throws SQLException {
        long batch = batch(input);
        return blank -> switch (blank) {
            case Input.TOP -> Long.toString(batch);
            case Input.ROWS -> Long.toString(rows.getAsLong());
            case Input.BYTES -> Long.toString(budget.bytesLeft() / Character.BYTES);
            default -> Objects.requireNonNull(narrowing.blanks().get(blank));
        };
    }
}
