package io.kerf.proxy.postgres;

import io.kerf.engine.parse.Scanner;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes an error of a source point into the client's own text. */
final class LogicalErrors {
    private static final Pattern QUOTED = Pattern.compile("\"([^\"]+)\"");

    private LogicalErrors() {}

    static ServerError of(SQLException e, Client client, @Nullable Request request) throws SQLException {
        ServerError error = ServerError.of(e);
        String position = error.field(ServerError.POSITION);
        if (position != null) {
            int found = request == null ? 0 : position(error, Integer.parseInt(position), request, client);
            error.with(
                    ServerError.POSITION,
                    found == 0 || request == null ? null : String.valueOf(request.offset() + found));
        }
        return error;
    }

    /**
     * The source counts in the text that it got. Where that may differ from the client's, the position is that of the one
     * token which the message quotes; or else 0.
     */
    private static int position(ServerError error, int given, Request request, Client client) throws SQLException {
        Matcher quoted = QUOTED.matcher(String.valueOf(error.field(ServerError.MESSAGE)));
        String subject = quoted.find() ? quoted.group(1) : "";
        String sql = request.sql();
        boolean rewritten = request.kind() == Request.Kind.COPY || request.kind() == Request.Kind.DECLARE;
        List<Integer> candidates = new ArrayList<>();
        for (Scanner tokens = new Scanner(sql, client.syntax()); !tokens.atEnd(); tokens.next()) {
            String name = tokens.name();
            rewritten |= name != null
                    && (client.session.engine().ruleTables().containsKey(name)
                            || name.startsWith("pg_")
                            || name.equals("information_schema"));
            if (subject.equals(tokens.value()) || subject.equals(tokens.text())) {
                candidates.add(sql.codePointCount(0, tokens.start()) + 1);
            }
        }
        return !rewritten || candidates.contains(given) ? given : candidates.size() == 1 ? candidates.get(0) : 0;
    }
}
