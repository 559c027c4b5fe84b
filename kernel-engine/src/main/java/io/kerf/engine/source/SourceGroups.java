package io.kerf.engine.source;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Groups;
import io.kerf.api.route.Roles;
import io.kerf.api.route.Topology;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The groups that plugins declare. It is filled and {@link #complete completed} at start-up; then any thread may ask. */
public final class SourceGroups implements Groups, Topology {
    private record Declared(List<String> members, boolean alias, Setting place) {}

    private record Fixed(String primary, List<String> replicas) implements Roles {}

    private final List<String> sources;
    private final Map<String, Declared> declared = new LinkedHashMap<>();
    private final Map<String, Setting> setAside = new LinkedHashMap<>();
    private final Map<String, String> targets = new HashMap<>();
    private final Map<String, String> parents = new HashMap<>();
    private final Map<String, List<String>> members = new HashMap<>();
    private final Map<String, Roles> roles = new ConcurrentHashMap<>();
    private List<String> logical;
    private List<String> aside = List.of();

    public SourceGroups(List<String> sources) {
        this.sources = List.copyOf(sources);
        this.logical = this.sources;
        sources.forEach(source -> members.put(source, List.of(source)));
    }

    @Override
    public List<String> sources() {
        return sources;
    }

    @Override
    public void group(String name, List<String> parts, Setting place) throws KerfException {
        if (parts.isEmpty()) {
            throw place.error("the group " + name + " has no data source");
        }
        declare(name, new Declared(List.copyOf(parts), false, place));
    }

    @Override
    public void alias(String name, String source, Setting place) throws KerfException {
        if (!name.equals(source)) {
            declare(name, new Declared(List.of(source), true, place));
        }
    }

    private void declare(String name, Declared what) throws KerfException {
        if (sources.contains(name) || declared.putIfAbsent(name, what) != null) {
            throw what.place.error(name + " is already the name of a data source or a group");
        }
    }

    @Override
    public void setAside(String source, Setting place) {
        setAside.put(source, place);
    }

    /** Checks the declarations against each other, when every plugin has made its own. */
    public void complete() throws KerfException {
        for (Map.Entry<String, Declared> entry : declared.entrySet()) {
            resolve(entry.getKey(), entry.getValue().place, new HashSet<>());
        }
        Set<String> hidden = new LinkedHashSet<>();
        for (Map.Entry<String, Setting> entry : setAside.entrySet()) {
            hidden.add(top(resolve(entry.getKey(), entry.getValue(), new HashSet<>())));
        }
        aside = List.copyOf(hidden);
        logical = sources.stream()
                .map(this::top)
                .distinct()
                .filter(name -> !hidden.contains(name))
                .toList();
        if (logical.isEmpty() && !hidden.isEmpty()) {
            throw setAside.values().iterator().next().error("no data source is left for ordinary statements");
        }
    }

    /** Returns the source or group that a name stands for, with its members known. */
    private String resolve(String name, Setting user, Set<String> path) throws KerfException {
        if (members.containsKey(target(name))) {
            return target(name);
        }
        Declared what = declared.get(name);
        if (what == null) {
            throw user.unknown(
                    "data source",
                    name,
                    Stream.concat(sources.stream(), declared.keySet().stream()).toList());
        }
        if (!path.add(name)) {
            throw what.place.error(name + " is made of itself");
        }
        Set<String> parts = new LinkedHashSet<>();
        for (String part : what.members) {
            parts.add(resolve(part, what.place, path));
        }
        List<String> ordered = List.copyOf(parts);
        if (what.alias) {
            targets.put(name, ordered.get(0));
            return ordered.get(0);
        }
        for (String part : ordered) {
            String other = parents.put(part, name);
            if (other != null) {
                throw what.place.error(part + " cannot be a member of both " + other + " and " + name);
            }
        }
        members.put(
                name, ordered.stream().flatMap(part -> members(part).stream()).toList());
        roles.put(
                name,
                new Fixed(
                        ordered.get(0),
                        ordered.stream().skip(1).filter(sources::contains).toList()));
        return name;
    }

    /** Lets a plugin say who is primary in a group. */
    public void setRoles(String group, Roles changing) {
        if (roles.replace(target(group), changing) == null) {
            throw new IllegalArgumentException(group + " is not a group");
        }
    }

    /** The sources and groups that rules place tables on, in the order of the configuration. */
    public List<String> logical() {
        return logical;
    }

    /** The outermost sources and groups that are not logical ones. */
    List<String> aside() {
        return aside;
    }

    /** The names of groups and aliases. */
    Set<String> declared() {
        return declared.keySet();
    }

    /** What an alias stands for, or else the same name. */
    String target(String name) {
        return targets.getOrDefault(name, name);
    }

    private String top(String name) {
        String parent = parents.get(name);
        return parent == null ? name : top(parent);
    }

    @Override
    public Optional<String> outermost(String name) {
        return Optional.of(target(name)).filter(members::containsKey).map(this::top);
    }

    @Override
    public List<String> members(String name) {
        return members.getOrDefault(target(name), List.of());
    }

    @Override
    public String primary(String name) throws SQLException {
        String target = target(name);
        Roles own = roles.get(target);
        return own == null ? target : primary(own.primary());
    }

    @Override
    public List<String> replicas(String name) {
        Roles own = roles.get(target(name));
        return own == null ? List.of() : own.replicas();
    }

    @Override
    public boolean isPrimary(String source) {
        try {
            return primary(top(source)).equals(source);
        } catch (SQLException noPrimary) {
            return false;
        }
    }
}
