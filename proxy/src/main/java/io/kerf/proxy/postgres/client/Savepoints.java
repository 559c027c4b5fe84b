package io.kerf.proxy.postgres.client;

import io.kerf.engine.lex.Scanner;
import io.kerf.proxy.postgres.sql.Request;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Undoes at a ROLLBACK TO what the proxy keeps itself: cursors and LISTEN. */
public final class Savepoints {
    private record Mark(String name, long portals, Set<String> channels) {}

    private final Client client;
    private final List<Mark> marks = new ArrayList<>();

    Savepoints(Client client) {
        this.client = client;
    }

    /** Call this when a SAVEPOINT, RELEASE or ROLLBACK TO has run. */
    public void follow(Request request) throws SQLException {
        Scanner tokens = new Scanner(request.sql(), client.syntax());
        boolean sets = tokens.is("SAVEPOINT");
        String name = "";
        for (; !tokens.atEnd(); tokens.next()) {
            name = String.valueOf(tokens.name());
        }
        if (sets) {
            marks.add(new Mark(name, client.portals.made(), client.channels.wanted()));
            return;
        }
        int at = marks.size() - 1;
        while (at >= 0 && !marks.get(at).name().equals(name)) {
            at--;
        }
        if (at >= 0 && request.kind() == Request.Kind.ROLLBACK_TO) {
            Mark mark = marks.get(at++);
            client.portals.removeSince(mark.portals());
            client.portals.entries().forEach(portal -> portal.value().rolledBack());
            client.channels.want(mark.channels());
        }
        if (at >= 0) {
            marks.subList(at, marks.size()).clear();
        }
    }

    void clear() {
        marks.clear();
    }
}
