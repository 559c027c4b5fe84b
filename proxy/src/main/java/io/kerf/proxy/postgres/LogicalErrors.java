package io.kerf.proxy.postgres;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.logical.LogicalNames;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Pgjdbc;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes an error of a source point into the client's own text. */
final class LogicalErrors {
    /** How many tokens on each side tell one place from another. */
    private static final int CONTEXT = 40;

    private record Token(String text, int start, int end) {}

    private LogicalErrors() {}

    static ServerError of(SQLException e, Client client, @Nullable Request request) throws SQLException {
        ServerError error = ServerError.of(e);
        String position = error.field(ServerError.POSITION);
        if (position == null) {
            boolean unparsed =
                    request != null && "42601".equals(error.getSQLState()) && error.field(ServerError.ROUTINE) == null;
            // Where the server cannot parse it either, its message is the one that users know.
            ServerError fault =
                    unparsed && request != null ? new Grammar(client).fault(request.sql(), request.offset()) : null;
            return fault != null ? fault : error;
        }
        if (e instanceof ServerError) {
            return error;
        }
        String sent = Pgjdbc.sent(e);
        int found =
                request == null || sent == null ? 0 : position(sent, Integer.parseInt(position), request.sql(), client);
        return error.with(
                ServerError.POSITION, found == 0 || request == null ? null : String.valueOf(request.offset() + found));
    }

    /** The source counts in the text that it got. The client's token is the one whose neighbours are most alike; 0 if none is. */
    private static int position(String sent, int given, String typed, Client client) throws SQLException {
        if (sent.equals(typed)) {
            return given;
        }
        int offset = sent.offsetByCodePoints(0, Math.min(given - 1, sent.codePointCount(0, sent.length())));
        List<Token> theirs = tokens(sent, client);
        List<Token> ours = tokens(typed, client);
        int at = 0;
        while (at < theirs.size() && theirs.get(at).end() <= offset) {
            at++;
        }
        if (at == theirs.size()) {
            return typed.codePointCount(0, typed.length()) + 1;
        }
        Token best = null;
        int most = 1;
        for (int i = 0; i < ours.size(); i++) {
            int score = (ours.get(i).text().equals(theirs.get(at).text()) ? 4 * CONTEXT : 0)
                    + alike(ours, i, theirs, at, -1)
                    + alike(ours, i, theirs, at, 1);
            if (score > most) {
                most = score;
                best = ours.get(i);
            }
        }
        return best == null ? 0 : typed.codePointCount(0, best.start()) + 1;
    }

    /** How many neighbours in one direction are the same. The end of both texts counts as one. */
    private static int alike(List<Token> ours, int our, List<Token> theirs, int their, int step) {
        for (int count = 0; count < CONTEXT; count++) {
            our += step;
            their += step;
            String one = our >= 0 && our < ours.size() ? ours.get(our).text() : "";
            String other =
                    their >= 0 && their < theirs.size() ? theirs.get(their).text() : "";
            if (!one.equals(other) || one.isEmpty()) {
                return one.equals(other) ? count + 1 : count;
            }
        }
        return CONTEXT;
    }

    /** Shards have their logical names, and parameters no number. */
    private static List<Token> tokens(String sql, Client client) throws SQLException {
        LogicalNames names = client.session.engine().names();
        List<Token> tokens = new ArrayList<>();
        for (Scanner token = new Scanner(sql, client.syntax()); !token.atEnd(); token.next()) {
            String name = token.name();
            String text = name != null
                    ? names.table(name)
                    : token.isSymbol() && token.text().startsWith("$") ? "$" : token.text();
            tokens.add(new Token(text, token.start(), token.end()));
        }
        return tokens;
    }
}
