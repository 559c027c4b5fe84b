package io.kerf.engine.logical;

import io.kerf.api.schema.Catalog;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.lex.Syntax;
import java.sql.SQLException;

/** Tells the OID that the logical pg_catalog shows for a source's relation or type. It reads the sources once. For one thread. */
public final class LogicalOids {
    private final Oids oids;

    public LogicalOids(Placer placer, String defaultSource, Catalog catalog, Syntax syntax, Lender lender) {
        this.oids = new Oids(new Reading(placer, defaultSource, catalog, syntax, lender));
    }

    public long of(String logicalSource, long oid) throws SQLException {
        return oids.translate(logicalSource, oid);
    }
}
