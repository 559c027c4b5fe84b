package io.kerf.engine.lex;

import java.util.List;

/**
 * The client of a proxy that a statement is planned for, where its answer depends on who asks.
 *
 * @param databases the logical databases that it may use
 */
public record Viewer(String user, String host, boolean admin, List<String> databases) {
    /** Above what a server gives out in practice, and what Kerf gives to the objects of other sources. */
    public static final long OTHER_DATABASE_OIDS = 4_000_000_000L;

    /** PostgreSQL's settings that hold secrets or tell of the server's files. The server reads this pattern too. */
    public static final String SECRET_SETTINGS =
            "^[a-z_]*(conninfo|_command|passphrase|_file|_keyfile|directory|directories|_library|_libraries|_library_path)$"
                    + "|[.].*(password|secret|key|conninfo)";
}
