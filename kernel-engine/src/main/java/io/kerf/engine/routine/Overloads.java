package io.kerf.engine.routine;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which of the stored routines a name may mean. */
final class Overloads {
    private static final Pattern SCALAR = Pattern.compile(
            "(integer|bigint|smallint|numeric|real|double|text|character|boolean|date|time|timestamp|interval|uuid|jsonb?|bytea)\\b");

    private final Catalog catalog;
    private final Syntax syntax;
    private final Map<String, List<Routine>> byName;

    Overloads(Catalog catalog, Syntax syntax, List<Routine> all) {
        this.catalog = catalog;
        this.syntax = syntax;
        this.byName = all.stream().collect(Collectors.groupingBy(routine -> lower(routine.name())));
    }

    static String lower(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /** Each routine that a call may reach under a search_path, with its copies on the sources. */
    Map<List<String>, List<Routine>> meant(@Nullable String schema, String name, List<String> path)
            throws SQLException {
        boolean mysql = syntax.dialect() == Dialect.MYSQL;
        List<Routine> named = byName.getOrDefault(lower(name), List.of()).stream()
                .filter(routine -> mysql || schema == null || routine.schema().equals(schema))
                .toList();
        String home = Stream.concat(path.stream(), Stream.of(usualSchema()))
                .filter(each ->
                        named.stream().anyMatch(routine -> routine.schema().equals(each)))
                .findFirst()
                .orElse(null);
        List<Routine> first =
                named.stream().filter(routine -> routine.schema().equals(home)).toList();
        List<Routine> meant = new ArrayList<>();
        for (Routine routine : named) {
            if (mysql || first.isEmpty() || first.contains(routine) || !isHidden(routine, first)) {
                meant.add(routine);
            }
        }
        return meant.stream()
                .collect(Collectors.groupingBy(
                        routine -> List.of(mysql ? "" + routine.procedure() : routine.schema(), routine.name()),
                        LinkedHashMap::new,
                        Collectors.toList()));
    }

    /** A schema that is earlier in the search_path hides only the overloads that it has too. */
    private boolean isHidden(Routine later, List<Routine> first) throws SQLException {
        return first.stream().anyMatch(routine -> routine.text().equals(later.text()))
                || signatures(first.get(0)).containsAll(signatures(later));
    }

    private List<String> signatures(Routine routine) throws SQLException {
        return Definition.read(routine, catalog, syntax).stream()
                .map(Definition::types)
                .toList();
    }

    String usualSchema() {
        return Objects.requireNonNullElse(catalog.currentSchema(), "public");
    }

    /** The functions that PostgreSQL may call for t.f or (x).f. */
    Set<String> fieldCalls(List<Token> tokens) throws SQLException {
        Set<String> names = new HashSet<>();
        for (int at = 2; at < tokens.size() && syntax.dialect() == Dialect.POSTGRESQL; at++) {
            if (!tokens.get(at - 1).is(".")
                    || (at + 1 < tokens.size() && tokens.get(at + 1).is("(", "."))) {
                continue;
            }
            boolean anyValue = tokens.get(at - 2).is(")");
            for (Routine routine : byName.getOrDefault(lower(tokens.get(at).value()), List.of())) {
                if (Definition.read(routine, catalog, syntax).stream()
                        .anyMatch(each -> !each.types().isEmpty()
                                && (anyValue || !SCALAR.matcher(each.types()).lookingAt()))) {
                    names.add(routine.name());
                }
            }
        }
        return names;
    }
}
