package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.source.StoredCode;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.Payload;
import io.kerf.proxy.mysql.text.ClientCharset;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The character sets that a client speaks. They stay in the proxy, since a source's driver must go on in utf8mb4. Only
 * the collation of the connection reaches the sources, and gives literals the type that they would have there.
 */
final class Charsets {
    static final String CLIENT = "character_set_client";
    static final String RESULTS = "character_set_results";
    static final String CONNECTION = "collation_connection";

    private static final Pattern SETS_ANOTHER =
            Pattern.compile("(?i)(?:\\bset\\s++(?:names|charset|char(?:acter)?\\s++set)\\s"
                    + "|(?:\\bset\\s|,)\\s*+(?:@@)?(?:(?:session|local)[.\\s]++)?character_set_results\\s*+:?=)"
                    + "\\s*+(?!['\"`]?utf8mb4\\b|=)");

    /**
     * How results are sent.
     *
     * @param charset null if the client has asked for no conversion
     * @param collation the number that the columns of text report
     */
    record Results(@Nullable ClientCharset charset, int collation) {
        static final Results UNCONVERTED = new Results(null, 0);

        /** Whether each text is to come in its own character set. */
        boolean asStored() {
            return charset == null || charset == ClientCharset.BINARY;
        }

        ClientCharset sent() {
            return charset == null ? ClientCharset.UTF8MB4 : charset;
        }
    }

    ClientCharset client = ClientCharset.UTF8MB4;
    Results results = Results.UNCONVERTED;

    /** Stands for its temporary tables as they are now. */
    Object scope = new Object();

    /** A number that the server does not know is most likely that of a later server's utf8mb4. */
    void start(int id, Client owner) throws SQLException {
        ServerDefaults defaults = owner.defaults();
        ServerDefaults.Collation known = defaults.find(one -> one.id() == id).orElse(null);
        ServerDefaults.Collation collation = known != null ? known : defaults.defaultOf(ClientCharset.UTF8MB4);
        client = supported(collation.charset(), owner);
        results = new Results(client, collation.id());
        assume(collation.name(), defaults, owner.session().executor());
    }

    static void assume(String collation, ServerDefaults defaults, Executor executor) throws SQLException {
        executor.assume(CONNECTION, collation.equals(defaults.collation()) ? null : "'" + collation + "'");
    }

    static ClientCharset supported(String name, Client owner) throws SQLException {
        ClientCharset charset = owner.protocol.charset(name, owner.session().engine());
        if (charset == null) {
            throw KerfException.refused("the character set " + name, "the proxy cannot convert it. Use utf8mb4");
        }
        return charset;
    }

    /** Stored code sees a source's character sets, and would change those. */
    void checkCode(String code) throws KerfException {
        if (!StoredCode.readsResultCharset(code)) {
            return;
        }
        if (SETS_ANOTHER.matcher(code).find()) {
            throw KerfException.refused(
                    "code that sets the character set of results", "the proxy converts them. Send that SET by itself");
        }
        if (results.charset() != ClientCharset.UTF8MB4) {
            throw KerfException.refused(
                    "code that reads @@character_set_results, or sets it",
                    "the proxy converts the results, so it would see utf8mb4. Set that, or pass the value as an argument");
        }
    }

    /** What a column's values must be converted to; null if they go as they have come, or as they are stored. */
    @Nullable
    ClientCharset conversion(Column column) {
        ClientCharset sent = results.sent();
        return sent != ClientCharset.UTF8MB4 && column.isText() ? sent : null;
    }

    /** The rest of a message, as the text of one or more statements. */
    ClientCharset.Decoded statements(Payload message) throws SQLException {
        ClientCharset.Decoded decoded = client.decode(message.array(), message.position(), message.array().length);
        if (decoded.text().isBlank()) {
            throw new SQLException("Query was empty", "42000", 1065);
        }
        return decoded;
    }

    String name(byte[] bytes) {
        return client.decode(bytes, 0, bytes.length).text();
    }

    /** The value of one of the two variables that the proxy keeps. */
    @Nullable
    String variable(String name) {
        ClientCharset charset = name.equals(CLIENT) ? client : results.charset();
        return charset == null ? null : charset.sqlName();
    }
}
