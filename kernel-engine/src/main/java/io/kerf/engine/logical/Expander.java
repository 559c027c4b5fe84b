package io.kerf.engine.logical;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.catalog.Lender;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns a statement about the logical database into one that the sources can answer. */
public final class Expander {
    private static final Set<String> SHOWING = Set.of("SHOW", "DESCRIBE", "DESC", "HELP", "GRANT", "REVOKE");

    private final Placer placer;
    private final String defaultSource;

    public Expander(Placer placer, String defaultSource) {
        this.placer = placer;
        this.defaultSource = defaultSource;
    }

    /**
     * Null if the statement can be planned as it is.
     *
     * @param span the text that would go to the databases
     * @param session lends the client's own connections
     */
    public @Nullable Expansion expand(Binder binder, Bound bound, Span span, Lender session) throws SQLException {
        if (placer.passThrough() && bound.lexed().viewer() == null) {
            return null;
        }
        String sql = bound.lexed().sql();
        Reading reading = new Reading(
                placer, defaultSource, bound.catalog(), bound.lexed().syntax(), session);
        if (bound.syntax() instanceof Statement.Unparsed unparsed) {
            String plain = placer.passThrough() ? null : UnparsedSpellings.of(bound.lexed());
            if (plain != null) {
                return new Expansion.Text(plain, false, true);
            }
            refuseUnseenUse(unparsed.words(), unparsed.problem());
            return new ShowStatements(reading, binder, sql, unparsed).expand();
        }
        if (bound.syntax() instanceof Control.SetVariables
                && bound.dialect() == Dialect.POSTGRESQL
                && !placer.passThrough()) {
            String constraints = NamedConstraints.expand(reading, sql.substring(span.start(), span.end()));
            if (constraints != null) {
                return new Expansion.Text(constraints, true, false);
            }
        }
        Splice splice = new Splice(sql);
        String creation = selectInto(bound, span);
        if (creation != null) {
            return new Expansion.Text(creation, false, false);
        }
        new RowTypes(placer).answerTypeOf(bound, splice);
        if (splice.isEmpty() && !placer.passThrough()) {
            PlainSpellings.rewrite(bound, splice);
        }
        boolean plain = bound.isPlainQuery();
        // The tree does not show MySQL's FOR SYSTEM_TIME ALL.
        if (splice.isEmpty() && !placer.passThrough() && bound.dialect() == Dialect.MYSQL) {
            History.rewrite(bound, splice);
            if (splice.isEmpty() && !plain && bound.syntax() instanceof Query) {
                DrawnDefaults.rewrite(bound, splice);
            }
        } else if (splice.isEmpty() && !placer.passThrough() && !plain && bound.syntax() instanceof Query) {
            Samples.rewrite(bound, splice);
        }
        boolean lasting = !splice.isEmpty() || ViewQueries.rewrite(reading, bound, splice);
        if (splice.isEmpty() && !bound.all(With.Cte.class).isEmpty()) {
            CteNames.rewrite(bound, splice);
        }
        if (splice.isEmpty() && bound.syntax() instanceof Query && !placer.passThrough() && !plain) {
            TableOids.rewrite(reading, bound, splice);
            FieldCalls.rewrite(bound, splice);
        }
        if (!splice.isEmpty()) {
            return new Expansion.Text(splice.apply(span), false, lasting);
        }
        new RowTypes(placer).rewrite(bound, defaultSource, splice);
        new CatalogQueries(reading, bound, splice).rewrite();
        for (Scan scan : bound.scans()) {
            if (splice.touches(scan.name().span()) && History.namesColumn(bound, scan)) {
                throw History.danger();
            }
        }
        return splice.isEmpty() ? null : new Expansion.Text(splice.apply(span), true, !reading.tookInventory());
    }

    /** See {@link Namesakes}. The statement need not be resolved. */
    public Expansion.@Nullable Text spellNamesakes(Bound bound, Span span, Lender session) throws SQLException {
        return Namesakes.rewrite(bound, span, defaultSource, session);
    }

    /** PostgreSQL's SELECT … INTO as CREATE TABLE … AS; null for any other statement. */
    private static @Nullable String selectInto(Bound bound, Span span) {
        for (Select select : bound.syntax() instanceof Query && bound.dialect() == Dialect.POSTGRESQL
                ? bound.all(Select.class)
                : List.<Select>of()) {
            Select.Into into = select.into();
            Name table = into == null ? null : into.table();
            if (into != null && table != null) {
                String sql = bound.lexed().sql();
                String kind =
                        sql.substring(into.span().start(), table.span().start()).toUpperCase(Locale.ROOT);
                return "CREATE " + (kind.contains("TEMP") ? "TEMPORARY " : kind.contains("UNLOGGED") ? "UNLOGGED " : "")
                        + "TABLE "
                        + bound.text(table.span()) + " AS "
                        + sql.substring(span.start(), into.span().start())
                        + sql.substring(into.span().end(), span.end());
            }
        }
        return null;
    }

    private static void refuseUnseenUse(List<Identifier> words, String problem) throws KerfException {
        if (!words.isEmpty() && SHOWING.contains(words.get(0).name().toUpperCase(Locale.ROOT))) {
            return;
        }
        for (Identifier word : words) {
            if (isCatalog(word)) {
                throw new KerfException(
                        ErrorCode.CANNOT_PARSE,
                        "Kerf cannot parse this statement, and it names " + word.name()
                                + ", which would show the actual tables of one data source: " + problem);
            }
        }
    }

    /** Whether it names a part of the catalog that tells of tables. */
    public static boolean isCatalog(Identifier word) {
        return CatalogRelations.isAboutTables(LogicalNames.lower(word.name()));
    }

    /** For a query that a database would keep, or run by itself. */
    public static void refuseCatalog(Scan scan, Dialect dialect, String construct) throws KerfException {
        String schema = CatalogQueries.schemaOf(scan, dialect);
        if (schema != null
                && (CatalogRelations.isAboutTables(schema) || CatalogRelations.isAboutTables(scan.table()))) {
            throw KerfException.refused(
                    construct, "it reads " + scan.table() + ", which would show the actual tables of one data source");
        }
    }
}
