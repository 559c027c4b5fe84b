package io.kerf.api.run;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hints of a comment, of a {@link Hints scope}, or of both. Tables and auditors are named in lower case.
 *
 * @param dataSource where the statement goes as it is, past all routers
 * @param writeRouteOnly whether a read must go to the primary; null if nothing is said
 * @param shadow whether the statement is test traffic; null if nothing is said
 * @param skipRewrite whether the plugins' rewriters are left out; null if nothing is said
 * @param useTraffic whether the statement asks to be forwarded; null if nothing is said
 * @param databaseValues by table, with {@link #ANY_TABLE} for the tables that have none of their own
 */
public record HintSet(
        @Nullable String dataSource,
        @Nullable Boolean writeRouteOnly,
        @Nullable Boolean shadow,
        @Nullable Boolean skipRewrite,
        @Nullable Boolean useTraffic,
        Set<String> disabledAudits,
        Map<String, List<Object>> databaseValues,
        Map<String, List<Object>> tableValues) {

    public static final HintSet NONE = new HintSet(null, null, null, null, null, Set.of(), Map.of(), Map.of());
    public static final String ANY_TABLE = "";

    public HintSet {
        disabledAudits = disabledAudits.stream().map(HintSet::key).collect(Collectors.toUnmodifiableSet());
        databaseValues = byKey(databaseValues);
        tableValues = byKey(tableValues);
    }

    /** These hints, and the others wherever these say nothing. */
    @SuppressWarnings("ReferenceEquality") // Spares nearly every run the work.
    public HintSet over(HintSet others) {
        if (this == NONE || others == NONE) {
            return this == NONE ? others : this;
        }
        Set<String> audits = new HashSet<>(disabledAudits);
        audits.addAll(others.disabledAudits);
        return new HintSet(
                dataSource != null ? dataSource : others.dataSource,
                writeRouteOnly != null ? writeRouteOnly : others.writeRouteOnly,
                shadow != null ? shadow : others.shadow,
                skipRewrite != null ? skipRewrite : others.skipRewrite,
                useTraffic != null ? useTraffic : others.useTraffic,
                audits,
                over(databaseValues, others.databaseValues),
                over(tableValues, others.tableValues));
    }

    private static Map<String, List<Object>> over(Map<String, List<Object>> own, Map<String, List<Object>> others) {
        Map<String, List<Object>> both = new HashMap<>(own.containsKey(ANY_TABLE) ? Map.of() : others);
        both.putAll(own);
        return both;
    }

    /** Whether any of them makes a statement need a plan of its own. The others act on each run. */
    public boolean shapesPlan() {
        return dataSource != null || skipRewrite != null || !disabledAudits.isEmpty();
    }

    /** Only those that {@link #shapesPlan shape a plan}. */
    public HintSet ofPlan() {
        return shapesPlan()
                ? new HintSet(dataSource, null, null, skipRewrite, null, disabledAudits, Map.of(), Map.of())
                : NONE;
    }

    /** Whether the auditor of this name is turned off. */
    public boolean disables(String auditor) {
        return disabledAudits.contains(key(auditor));
    }

    /** The values for the hint strategy that chooses a table's data source. */
    public List<Object> databaseValues(String table) {
        return databaseValues.getOrDefault(key(table), List.of());
    }

    /** The values for the hint strategy that chooses the actual table. */
    public List<Object> tableValues(String table) {
        return tableValues.getOrDefault(key(table), List.of());
    }

    private static Map<String, List<Object>> byKey(Map<String, List<Object>> values) {
        return values.entrySet().stream()
                .collect(Collectors.toUnmodifiableMap(
                        entry -> key(entry.getKey()),
                        entry -> List.copyOf(entry.getValue()),
                        (one, other) ->
                                Stream.concat(one.stream(), other.stream()).toList()));
    }

    private static String key(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
