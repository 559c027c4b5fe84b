package io.kerf.engine.admin;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Pairs the logical sources of two configurations by the database that they reach, whatever they are called. */
final class Counterparts {
    private Counterparts() {}

    /** For each new source that reaches the database of an old one, that one's name. */
    static Map<String, String> of(Rules old, Rules next, Set<String> down) throws SQLException {
        Map<String, String> found = new HashMap<>();
        Map<String, Optional<List<List<String>>>> identities = new HashMap<>();
        for (Source source : next.sources().logical()) {
            List<Source> candidates = new ArrayList<>(old.sources().logical());
            // Two sources may have one address.
            candidates.sort(Comparator.comparing(candidate -> !candidate.name().equals(source.name())));
            String same = byAddress(old, candidates, next, source);
            if (same == null) {
                Optional<List<List<String>>> identity = identity(next, source);
                same = candidates.stream()
                        .filter(candidate -> identity.isPresent()
                                && !down.contains(candidate.name())
                                && identity.equals(
                                        identities.computeIfAbsent(candidate.name(), name -> identity(old, candidate))))
                        .map(Source::name)
                        .findFirst()
                        .orElse(null);
            }
            if (same != null) {
                found.put(source.name(), same);
            }
        }
        return found;
    }

    /** A replica may take over from its primary. */
    private static @Nullable String byAddress(Rules old, List<Source> candidates, Rules next, Source source)
            throws SQLException {
        List<String> addresses = next.writers(source.name()).stream()
                .map(next.sources()::address)
                .toList();
        for (Source candidate : candidates) {
            if (old.members(candidate.name()).stream()
                    .map(old.sources()::address)
                    .anyMatch(addresses::contains)) {
                return candidate.name();
            }
        }
        return null;
    }

    /** What tells a running server's database from any other, also from a copy; empty if it does not answer. */
    private static Optional<List<List<String>>> identity(Rules rules, Source source) {
        Sources sources = rules.sources();
        try {
            return Optional.of(
                    sources.withConnection(source, connection -> Sql.rows(connection, question(sources.dialect()))));
        } catch (SQLException unknown) {
            return Optional.empty();
        }
    }

    private static String question(Dialect dialect) {
        return switch (dialect) {
            case MYSQL -> "SELECT @@hostname, @@port, @@datadir, @@server_id, DATABASE()";
            case POSTGRESQL ->
                "SELECT extract(epoch FROM pg_postmaster_start_time()), current_database(), current_schemas(false)";
            case H2 -> "SELECT DATABASE_PATH(), DATABASE(), CURRENT_SCHEMA";
        };
    }
}
