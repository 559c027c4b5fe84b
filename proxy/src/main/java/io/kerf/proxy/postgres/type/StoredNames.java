package io.kerf.proxy.postgres.type;

import io.kerf.engine.catalog.OwnTables;
import io.kerf.engine.lex.Mentions;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives logical names to the values of regclass and the like that a source has printed itself, as those of a column. */
final class StoredNames {
    private static final int REGPROCEDURE = 2202;
    private static final int REGOPERATOR = 2204;
    private static final String UNKNOWN = "Kerf cannot show this value: it names no object of the logical database";

    interface Renaming {
        String of(String text) throws SQLException;
    }

    private StoredNames() {}

    /** Null for a type whose values name no table. */
    static @Nullable Renaming of(int oid, TypeCatalog catalog) throws SQLException {
        if ((Builtin.isFixed(oid) && (oid < REGPROCEDURE || oid > ObjectNames.REGTYPE_ARRAY)) || catalog.isDirect()) {
            return null;
        }
        if (ObjectNames.isOne(oid)) {
            return new Lookup(oid, catalog);
        }
        if (oid == REGPROCEDURE || oid == REGOPERATOR) {
            return text -> checkArguments(text, catalog);
        }
        TypeFacts type = catalog.lastFacts(oid);
        List<@Nullable Renaming> parts = new ArrayList<>();
        if (type.kind() == TypeFacts.ARRAY || type.kind() == TypeFacts.DOMAIN || type.kind() == TypeFacts.COMPOSITE) {
            for (int part : type.parts()) {
                parts.add(of(part, catalog));
            }
        }
        if (parts.stream().allMatch(Objects::isNull)) {
            return null;
        }
        return type.kind() == TypeFacts.DOMAIN
                ? parts.get(0)
                : text -> Containers.renamed(text, type.kind() == TypeFacts.ARRAY, parts);
    }

    /** What takes a shard's row is no part of the logical database. */
    private static String checkArguments(String text, TypeCatalog catalog) throws SQLException {
        String arguments = text.substring(text.indexOf('(') + 1);
        if (!catalog.logicalName(arguments).equals(arguments)) {
            throw new ServerError("0A000", UNKNOWN);
        }
        return text;
    }

    /** Asks the catalog only about a name that looks like a shard's or Kerf's, since a user's table may look so too. */
    private static final class Lookup implements Renaming {
        private final int type;
        private final TypeCatalog catalog;
        private @Nullable Set<String> known;

        Lookup(int type, TypeCatalog catalog) {
            this.type = type;
            this.catalog = catalog;
        }

        @Override
        public String of(String text) throws SQLException {
            String logical = catalog.logicalName(text);
            if (logical.equals(text) && !Mentions.has(text, OwnTables.PREFIX)) {
                return text;
            }
            known = known != null ? known : catalog.oidsByName(type).keySet();
            if (!known.contains(text) && !known.contains(logical)) {
                throw new ServerError("0A000", UNKNOWN);
            }
            return known.contains(text) ? text : logical;
        }
    }
}
