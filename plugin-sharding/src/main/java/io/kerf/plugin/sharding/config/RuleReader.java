package io.kerf.plugin.sharding.config;

import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.GeneratedColumn;
import io.kerf.plugin.sharding.algorithm.Algorithm;
import io.kerf.plugin.sharding.algorithm.Algorithms;
import io.kerf.plugin.sharding.algorithm.Targets;
import io.kerf.plugin.sharding.keygen.KeyGenerators;
import io.kerf.plugin.sharding.route.ConditionAuditor;
import io.kerf.plugin.sharding.route.Layout;
import io.kerf.plugin.sharding.route.Step;
import io.kerf.plugin.sharding.route.TableRule;
import io.kerf.plugin.sharding.rule.BroadcastTable;
import io.kerf.plugin.sharding.rule.DeclaredKeys;
import io.kerf.plugin.sharding.rule.ShardingRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the rules of one logical database. */
public final class RuleReader {
    private static final String AUDITOR = "DML_SHARDING_CONDITIONS";

    private final Setting rule;
    private final NodeReader nodes;
    private final KeyGenerators keyGenerators;
    private final Map<String, Algorithm> algorithms = new LinkedHashMap<>();
    private final Map<String, KeyGenerators.Entry> generators = new LinkedHashMap<>();
    private final Map<String, Setting> auditors;
    private final Map<String, String> names = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final List<TableRule> tables = new ArrayList<>();
    private final Map<String, ConditionAuditor.Audit> audited = new HashMap<>();

    /** The rules, and the audited tables, whose statements need a condition on a shard key. */
    public record Result(ShardingRules rules, List<TableRule> tables, Map<String, ConditionAuditor.Audit> audited) {}

    private RuleReader(Settings settings, Registry registry) throws SQLException {
        rule = settings.rule("SHARDING");
        nodes = new NodeReader(settings.dataSources(), registry.topology());
        keyGenerators = new KeyGenerators(registry);
        for (Map.Entry<String, Setting> entry :
                rule.get("shardingAlgorithms").entries().entrySet()) {
            algorithms.put(entry.getKey(), Algorithms.read(entry.getValue(), registry));
        }
        for (Map.Entry<String, Setting> entry :
                rule.get("keyGenerators").entries().entrySet()) {
            generators.put(entry.getKey(), keyGenerators.read(entry.getValue()));
        }
        auditors = rule.get("auditors").entries();
        for (Setting auditor : auditors.values()) {
            Setting type = auditor.get("type");
            auditor.get("props");
            if (!type.text().strip().equalsIgnoreCase(AUDITOR)) {
                throw type.unknown("auditor type", type.text(), List.of(AUDITOR));
            }
        }
    }

    public static Result read(Settings settings, Registry registry) throws SQLException {
        RuleReader reader = new RuleReader(settings, registry);
        reader.readSharded();
        List<String> sharded = List.copyOf(reader.names.values());
        List<BroadcastTable> broadcast =
                reader.readBroadcast(settings.rule("BROADCAST").get("tables"));
        ShardingRules rules = new ShardingRules(
                reader.tables.stream().map(TableRule::table).toList(),
                broadcast,
                DeclaredKeys.read(settings.props().get("application-unique-keys"), sharded),
                DeclaredKeys.read(settings.props().get("exact-text-keys"), sharded));
        return new Result(rules, List.copyOf(reader.tables), Map.copyOf(reader.audited));
    }

    private void readSharded() throws KerfException {
        Map<String, Setting> listed = rule.get("tables").entries();
        Map<String, Setting> auto = rule.get("autoTables").entries();
        for (Map<String, Setting> entries : List.of(listed, auto)) {
            for (Map.Entry<String, Setting> entry : entries.entrySet()) {
                if (names.putIfAbsent(entry.getKey(), entry.getKey()) != null) {
                    throw entry.getValue().error(entry.getKey() + " has two rules; names match in any case");
                }
            }
        }
        // The defaults are checked even if no table uses them.
        rule.get("defaultShardingColumn").optionalText();
        Optional<Strategy> sourceDefault = strategy(rule.get("defaultDatabaseStrategy"));
        Optional<Strategy> tableDefault = strategy(rule.get("defaultTableStrategy"));
        generator(rule.get("defaultKeyGenerateStrategy"));
        audit(rule.get("defaultAuditStrategy"));
        Bindings bindings = new Bindings(rule.get("bindingTables"), names);
        for (Map.Entry<String, Setting> entry : listed.entrySet()) {
            String name = entry.getKey();
            Setting table = entry.getValue();
            List<String> group = bindings.group(name);
            Setting actual = table.get("actualDataNodes");
            if (!actual.isPresent() && strategy(table.get("tableStrategy")).isPresent()) {
                throw table.error(name + " has a tableStrategy, so it needs actualDataNodes");
            }
            Layout layout = new Layout(name, nodes.listed(name, actual));
            Step sources = step(table.get("databaseStrategy"), sourceDefault, layout.sourceTargets(), group);
            Step tableStep = step(table.get("tableStrategy"), tableDefault, layout.tableTargets(), group);
            add(name, table, layout, sources, tableStep, group);
        }
        for (Map.Entry<String, Setting> entry : auto.entrySet()) {
            readAuto(entry.getKey(), entry.getValue(), bindings.group(entry.getKey()));
        }
        bindings.validate(tables);
    }

    private void readAuto(String name, Setting table, List<String> group) throws KerfException {
        Setting sources = table.get("actualDataSources");
        Strategy strategy = strategy(table.get("shardingStrategy"))
                .orElseThrow(() -> table.error(name + " needs a standard shardingStrategy"));
        int count = strategy.algorithm().tableCount().orElseThrow(() -> strategy.place()
                .error("autoTables take MOD, HASH_MOD, VOLUME_RANGE, BOUNDARY_RANGE or AUTO_INTERVAL"));
        Layout layout = new Layout(name, nodes.dealt(name, count, sources));
        add(name, table, layout, null, strategy.apply(layout.tableTargets(), group.get(0)), group);
    }

    private Optional<Strategy> strategy(Setting setting) throws KerfException {
        return setting.isPresent()
                ? Strategy.read(setting, algorithms, rule.get("defaultShardingColumn"))
                : Optional.empty();
    }

    private @Nullable Step step(Setting own, Optional<Strategy> fallback, Targets targets, List<String> group)
            throws KerfException {
        // A default has nothing to choose for a table with one target, which need not even have its column.
        Optional<Strategy> strategy = own.isPresent() ? strategy(own) : fallback.filter(unused -> targets.size() > 1);
        return strategy.isEmpty() ? null : strategy.get().apply(targets, group.get(0));
    }

    private void add(
            String name,
            Setting table,
            Layout layout,
            @Nullable Step sources,
            @Nullable Step tableStep,
            List<String> group)
            throws KerfException {
        Setting logical = table.get("logicTable");
        if (!logical.optionalText().orElse(name).equalsIgnoreCase(name)) {
            throw logical.error("logicTable must be " + name + ", the name of its entry");
        }
        Setting audit = table.get("auditStrategy");
        audit(audit.isPresent() ? audit : rule.get("defaultAuditStrategy"))
                .ifPresent(found -> audited.put(name, found));
        List<String> others =
                group.stream().filter(member -> !member.equals(name)).toList();
        tables.add(new TableRule(
                name, layout, sources, tableStep, generated(name, table.get("keyGenerateStrategy"), layout), others));
    }

    private @Nullable GeneratedColumn generated(String table, Setting own, Layout layout) throws KerfException {
        Setting fallback = rule.get("defaultKeyGenerateStrategy");
        Setting strategy = own.isPresent() ? own : fallback;
        Optional<String> column = strategy.get("column").optionalText();
        if (column.isEmpty()) {
            column = fallback.get("column").optionalText();
        }
        if (column.isEmpty() && own.isPresent()) {
            throw own.error("keyGenerateStrategy needs a column");
        }
        KeyGenerators.Entry generator =
                generator(strategy.get("keyGeneratorName").isPresent() ? strategy : fallback);
        return column.map(name -> new GeneratedColumn(name.strip(), generator.forTable(table, layout.nodes())))
                .orElse(null);
    }

    private KeyGenerators.Entry generator(Setting strategy) throws KerfException {
        strategy.get("column").optionalText();
        Setting name = strategy.get("keyGeneratorName");
        return name.isPresent() ? name.entryOf("key generator", generators) : keyGenerators.standard();
    }

    private Optional<ConditionAuditor.Audit> audit(Setting strategy) throws KerfException {
        boolean yields = strategy.get("allowHintDisable").flag(true);
        List<String> chosen = new ArrayList<>();
        for (Setting name : strategy.get("auditorNames").items()) {
            name.entryOf("auditor", auditors);
            chosen.add(name.text().strip());
        }
        return chosen.isEmpty() ? Optional.empty() : Optional.of(new ConditionAuditor.Audit(chosen, yields));
    }

    private List<BroadcastTable> readBroadcast(Setting current) throws KerfException {
        Map<String, BroadcastTable> broadcast = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Setting list : List.of(current, rule.get("broadcastTables"))) {
            for (Setting item : list.items()) {
                for (String name : Lists.split(item)) {
                    if (names.containsKey(name)) {
                        throw item.error(name + " cannot be both sharded and broadcast");
                    }
                    if (!broadcast.containsKey(name)) {
                        broadcast.put(name, new BroadcastTable(name, nodes.everywhere(name, item)));
                    }
                }
            }
        }
        return List.copyOf(broadcast.values());
    }
}
