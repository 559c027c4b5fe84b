package io.kerf.proxy.postgres.type;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.session.Session;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.order.DriverParts;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Field;

/** One client's view of the tables and types, whose OIDs differ from source to source. */
public final class TypeCatalog {
    /** Without a cast of their own, only the types of text take any value. */
    private static final String ASSIGNS = """
            SELECT COALESCE((SELECT castcontext <> 'e' FROM pg_catalog.pg_cast
              WHERE castsource = pg_catalog.to_regtype(?) AND casttarget = t.oid), t.typcategory = 'S')
            FROM pg_catalog.pg_type t WHERE t.oid = pg_catalog.to_regtype(?)""";

    private final Session session;
    private final Snapshots shared;

    /** While the client's transaction has DDL that nobody else sees. */
    private @Nullable Snapshot own;

    public TypeCatalog(Session session, Snapshots shared) {
        this.session = session;
        this.shared = shared;
    }

    /** The columns of a source's result, as the logical database has them. */
    public List<Column> columns(String url, Field[] fields, int width) throws SQLException {
        List<Column> columns = new ArrayList<>(width);
        for (int i = 0; i < width; i++) {
            Field field = fields[i];
            int table = table(url, field.getTableOid());
            columns.add(new Column(
                    field.getColumnLabel(),
                    table,
                    table == 0 ? 0 : field.getPositionInTable(),
                    type(url, field.getOID()),
                    DriverParts.length(field),
                    field.getMod()));
        }
        return columns;
    }

    /** Zero, as for an expression, where it is not known. */
    private int table(String url, int oid) throws SQLException {
        if (Builtin.isFixed(oid) || session.engine().sources().isDirect()) {
            return oid;
        }

        int logical = logical(shared.last(), url, oid);
        if (logical == 0) {
            logical = logical(session.executor().hasUncommittedDdl() ? own() : shared.current(), url, oid);
        }
        if (logical == 0) {
            shared.missed();
        }
        return logical;
    }

    private static int logical(@Nullable Snapshot snapshot, String url, int oid) {
        return snapshot == null ? 0 : snapshot.logical(url, oid);
    }

    public int type(String url, int oid) throws SQLException {
        if (Builtin.isFixed(oid) || session.engine().sources().isDirect()) {
            return oid;
        }
        Function<Snapshot, @Nullable TypeFacts> lookUp = snapshot -> snapshot.type(snapshot.logical(url, oid));
        int found = find(oid, lookUp, facts -> true).oid();
        // Once the default source is back, pg_type no longer knows it.
        return Snapshot.isProvisional(found) && shared.readAgain()
                ? find(oid, lookUp, facts -> true).oid()
                : found;
    }

    /** As {@link #type}, where it is not known which source a value is from. */
    int typeOfAny(int oid) throws SQLException {
        if (session.engine().sources().isDirect()) {
            return oid;
        }
        Snapshot known = session.executor().hasUncommittedDdl() ? own() : shared.current();
        Set<Integer> meanings = known == null ? Set.of() : known.typesWith(oid);
        if (meanings.size() != 1) {
            throw new ServerError(
                            "0A000",
                            "Kerf cannot give this record in binary format: the sources differ on the type of a field")
                    .with(ServerError.HINT, "Ask for the text format, or cast the field to text.");
        }
        return meanings.iterator().next();
    }

    public TypeFacts facts(int oid) throws SQLException {
        return find(oid, snapshot -> snapshot.type(oid), facts -> facts.kind() != TypeFacts.COMPOSITE);
    }

    /** As {@link #facts}, without a look at whether a composite has changed. */
    TypeFacts lastFacts(int oid) throws SQLException {
        return find(oid, snapshot -> snapshot.type(oid), facts -> true);
    }

    boolean isDirect() {
        return session.engine().sources().isDirect();
    }

    /** Of a table, a row type or a part of a table, as a source prints it. */
    String logicalName(String actual) throws SQLException {
        return session.engine().names().qualified(actual, "");
    }

    /** Whether it is a date or a time, or has one anywhere within. */
    public boolean holdsTimes(int oid) throws SQLException {
        if (oid == 0 || Builtin.of(oid) != null || Builtin.holdsTimes(oid)) {
            return Builtin.holdsTimes(oid);
        }
        TypeFacts type = lastFacts(oid);
        return switch (type.kind()) {
            case TypeFacts.DOMAIN, TypeFacts.ARRAY, TypeFacts.RANGE, TypeFacts.MULTIRANGE ->
                holdsTimes(type.parts().get(0));
            case TypeFacts.COMPOSITE -> {
                boolean any = false;
                for (int field : facts(oid).parts()) {
                    any = any || holdsTimes(field);
                }
                yield any;
            }
            default -> false;
        };
    }

    /** Whether it is a composite, or a domain or an array of one. */
    public boolean hasFields(int oid) throws SQLException {
        if (oid == 0 || Builtin.isFixed(oid)) {
            return false;
        }
        TypeFacts type = lastFacts(oid);
        return type.kind() == TypeFacts.COMPOSITE
                || ((type.kind() == TypeFacts.DOMAIN || type.kind() == TypeFacts.ARRAY)
                        && hasFields(type.parts().get(0)));
    }

    /** A value's text with its times changed, and any other fields as they are. A malformed one stays, for a source to reject. */
    public String withTimes(int oid, String text, UnaryOperator<String> change) throws SQLException {
        if (!hasFields(oid)) {
            return holdsTimes(oid) ? change.apply(text) : text;
        }
        TypeFacts type = facts(oid);
        if (type.kind() == TypeFacts.DOMAIN) {
            return withTimes(type.parts().get(0), text, change);
        }
        List<StoredNames.@Nullable Renaming> parts = new ArrayList<>();
        for (int part : type.parts()) {
            parts.add(item -> withTimes(part, item, change));
        }
        try {
            return Containers.renamed(text.strip(), type.kind() == TypeFacts.ARRAY, parts);
        } catch (IndexOutOfBoundsException malformed) {
            return text;
        }
    }

    public String name(int oid) throws SQLException {
        return find(oid, snapshot -> snapshot.type(oid), facts -> false).name();
    }

    /** Whether stored code, a view or a default may read application_name. Null while that is not known. */
    public @Nullable Boolean readsApplicationName() {
        Snapshot known = session.executor().hasUncommittedDdl() ? null : shared.ifCurrent();
        return known == null ? null : known.readsApplicationName();
    }

    /** The logical OIDs of a source's own types, by its OIDs. With {@code provisional} also those that will not last. */
    public Map<Integer, Integer> known(String url, boolean provisional) {
        Snapshot last = shared.last();
        Snapshot known = last != null ? last : shared.current();
        return known == null ? Map.of() : known.types(url, provisional);
    }

    /** The type itself, unless it is a domain. */
    public int base(int oid) throws SQLException {
        if (Builtin.isFixed(oid)) {
            return oid;
        }
        TypeFacts facts = facts(oid);
        return facts.kind() == TypeFacts.DOMAIN ? base(facts.parts().get(0)) : oid;
    }

    /** Whether a value of one type may be assigned to another, which is less than a CAST allows. */
    public boolean assigns(int from, int to) throws SQLException {
        TypeFacts given = facts(base(from));
        TypeFacts wanted = facts(base(to));
        if (given.oid() == wanted.oid() || Builtin.holdsRecords(from) || given.kind() == TypeFacts.COMPOSITE) {
            return true;
        }
        if (given.kind() == TypeFacts.ARRAY && wanted.kind() == TypeFacts.ARRAY) {
            return assigns(given.parts().get(0), wanted.parts().get(0));
        }
        return session.executor()
                .withConnection(
                        session.engine()
                                .sources()
                                .outermost(session.engine().defaultSource().name()),
                        connection -> {
                            try (PreparedStatement query = connection.prepareStatement(ASSIGNS)) {
                                query.setString(1, given.name());
                                query.setString(2, wanted.name());
                                try (ResultSet row = query.executeQuery()) {
                                    return !row.next() || row.getBoolean(1);
                                }
                            }
                        });
    }

    private TypeFacts find(int oid, Function<Snapshot, @Nullable TypeFacts> lookUp, Predicate<TypeFacts> lasts)
            throws SQLException {
        // An OID keeps its meaning, so DDL need not hold anybody up. But a composite may gain fields, and any type a
        // new name.
        Snapshot last = shared.last();
        TypeFacts facts = last == null ? null : lookUp.apply(last);
        if (facts != null && lasts.test(facts)) {
            return facts;
        }
        boolean apart = session.executor().hasUncommittedDdl();
        Snapshot known = apart ? own() : shared.current();
        facts = known == null ? null : lookUp.apply(known);
        if (facts == null && !apart) {
            facts = lookUp.apply(shared.fresh());
        }
        if (facts == null) {
            throw new ServerError("42704", "type with OID " + Integer.toUnsignedString(oid) + " does not exist");
        }
        return facts;
    }

    private Snapshot own() throws SQLException {
        if (own == null || own.generation != session.engine().generation()) {
            own = new Snapshot(session.engine(), new Lender() {
                @Override
                public <T> T withConnection(String source, Catalog.Work<T> work) throws SQLException {
                    return session.executor()
                            .withConnection(session.engine().sources().outermost(source), work);
                }
            });
        }
        return own;
    }

    /** The text of each regclass or regtype, with its logical OID. */
    Map<String, Integer> oidsByName(int type) throws SQLException {
        Map<String, Integer> oids = new HashMap<>();
        String sql = type == ObjectNames.REGCLASS
                ? "SELECT oid::regclass::text, oid FROM pg_catalog.pg_class"
                : "SELECT oid::regtype::text, oid FROM pg_catalog.pg_type";
        try (Outcome outcome = session.execute(sql, session.newCall())) {
            for (Rows rows = Objects.requireNonNull(outcome.rows()); rows.next(); ) {
                oids.put(rows.text(1), Integer.parseUnsignedInt(rows.text(2)));
            }
        } catch (KerfException e) {
            // The default source may still know the names.
            if (!e.code().isOutage() || session.executor().hasFailed()) {
                throw e;
            }
        }
        return oids;
    }

    /** Has the default source give a value's binary form. */
    byte[] send(TypeFacts type, String text) throws SQLException {
        Sources sources = session.engine().sources();
        return sources.withAnyCopy(session.engine().defaultSource(), connection -> {
            try (PreparedStatement query =
                    connection.prepareStatement("SELECT " + type.send() + "(CAST(? AS " + type.name() + "))")) {
                query.setObject(1, text, Types.OTHER);
                try (ResultSet row = query.executeQuery()) {
                    row.next();
                    return row.getBytes(1);
                }
            }
        });
    }
}
