package io.kerf.plugin.readwrite;

import io.kerf.api.config.NameLists;
import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Groups;
import io.kerf.api.route.Topology;
import io.kerf.plugin.readwrite.ReadWriteSplitting.TransactionalReads;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One group of {@code !READWRITE_SPLITTING}.
 *
 * @param writer the primary, or with {@code discovered} the group that names it
 */
record GroupRule(String name, String writer, List<String> readers, boolean discovered, Setting place) {

    static List<GroupRule> read(Setting rule) throws KerfException {
        List<GroupRule> groups = new ArrayList<>();
        for (String key : List.of("dataSourceGroups", "dataSources")) {
            for (Map.Entry<String, Setting> entry : rule.get(key).entries().entrySet()) {
                groups.addAll(read(NameLists.expand(entry.getKey(), entry.getValue()), entry.getValue()));
            }
        }
        return groups;
    }

    /** An entry with several names gives each the name at its position in every other expression. */
    private static List<GroupRule> read(List<String> names, Setting entry) throws KerfException {
        Setting dynamic = entry.get("dynamicStrategy");
        Setting fixed = entry.get("staticStrategy").isPresent() ? entry.get("staticStrategy") : entry;
        Setting writer = fixed.get("writeDataSourceName");
        Setting readers = fixed.get("readDataSourceNames");
        Setting found = (dynamic.isPresent() ? dynamic : entry).get("autoAwareDataSourceName");
        boolean discovered = dynamic.isPresent() || found.isPresent();
        if (discovered == writer.isPresent() || (discovered && readers.isPresent())) {
            throw entry.error("give either writeDataSourceName with readDataSourceNames, or a dynamicStrategy");
        }
        dynamic.get("writeDataSourceQueryEnabled").flag(true);
        List<String> writers = oneEach(discovered ? found : writer, names.size());
        List<GroupRule> groups = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            Set<String> own = new LinkedHashSet<>();
            for (Setting item : readers.oneOrMore()) {
                own.addAll(
                        names.size() == 1
                                ? NameLists.expand(item.text(), item)
                                : List.of(oneEach(item, names.size()).get(i)));
            }
            groups.add(new GroupRule(names.get(i), writers.get(i), List.copyOf(own), discovered, entry));
        }
        return groups;
    }

    private static List<String> oneEach(Setting setting, int groups) throws KerfException {
        List<String> names = NameLists.expand(setting.text(), setting);
        if (names.size() != groups) {
            throw setting.error("expected one name for each of " + groups + " group(s), but found " + names.size());
        }
        return names;
    }

    /** A member's name stands for its whole group, so a group may be named after its primary. It then gets one of its own. */
    private String ownName() {
        return !discovered && name.equals(writer) ? name + "_group" : name;
    }

    void declare(Groups groups, List<String> sources) throws KerfException {
        if (discovered) {
            groups.alias(name, writer, place);
        } else {
            groups.group(
                    sources.contains(name) ? ownName() : name,
                    Stream.concat(Stream.of(writer), readers.stream()).toList(),
                    place);
        }
    }

    TransactionalReads strategy() throws KerfException {
        Setting setting = place.get("transactionalReadQueryStrategy");
        return setting.optionalText().isEmpty()
                ? TransactionalReads.PRIMARY
                : setting.constantOf("strategy", TransactionalReads.class);
    }

    boolean readsOwnWrites() throws KerfException {
        return place.get("readYourWrites").flag(true);
    }

    /** The data sources that may ever serve its reads. */
    List<String> candidates(Topology topology) throws KerfException {
        if (discovered && topology.members(writer).equals(List.of(writer))) {
            throw place.error(
                    "autoAwareDataSourceName names a group of !DB_DISCOVERY, but " + writer + " is a data source");
        }
        if (!topology.members(ownName())
                .equals(topology.members(topology.outermost(name).orElseThrow()))) {
            throw place.error(name + " cannot be a part of another group");
        }
        Set<String> sources = new LinkedHashSet<>(discovered ? topology.members(name) : List.of());
        for (String reader : readers) {
            if (topology.members(reader).size() != 1) {
                throw place.error(reader + " is a group; to read from its replicas, use a dynamicStrategy");
            }
            sources.addAll(topology.members(reader));
        }
        return List.copyOf(sources);
    }
}
