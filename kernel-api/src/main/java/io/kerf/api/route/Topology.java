package io.kerf.api.route;

import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The data sources and their {@link Groups}. A name is that of a data source, a group or an alias. */
public interface Topology {
    /** All data sources, in the order of the configuration. */
    List<String> sources();

    /** The outermost group around a source, or else the source itself; empty for an unknown name. */
    Optional<String> outermost(String name);

    /** The data sources in a group, at any depth. A data source gives itself. */
    List<String> members(String name);

    /** The data source that now takes the writes to a group. A data source gives itself. */
    String primary(String name) throws SQLException;

    /** The data sources that may now serve a group's reads in place of its primary. */
    List<String> replicas(String name);

    /** Whether a data source now takes the writes to its outermost group, or is in none. */
    boolean isPrimary(String source);
}
