package io.kerf.proxy.postgres;

import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.sql.Script;
import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a Parse message has made. */
final class Parsed {
    final Request request;

    /** Null for a statement that can have no parameters. */
    final @Nullable Placeholders placeholders;

    /** 0 where the client has left it open. */
    final int[] declared;

    final boolean named;

    /** As declared, until the statement has been described. */
    int[] types;

    /** The columns that the client has been told of, and may rely on from then on. */
    @Nullable
    List<Column> promised;

    /** The schema's generation when the promise was last known to hold. */
    long generation;

    Parsed(Client client, String sql, int[] given, boolean named) throws SQLException {
        Script script = new Script(sql, client.syntax());
        this.request = script.hasNext() ? script.next() : Request.EMPTY;
        this.named = named;
        if (script.hasNext()) {
            throw new ServerError("42601", "cannot insert multiple commands into a prepared statement");
        }
        client.blocks.checkUsable(request);
        Map<Integer, String> casts = new HashMap<>();
        for (int i = 0; i < given.length; i++) {
            if (!Builtin.isFixed(given[i])) {
                casts.put(i, client.types.name(given[i]));
            }
        }
        Request query = query(client);
        placeholders = query == null ? null : new Placeholders(query.sql(), client.syntax(), casts);
        declared = Arrays.copyOf(given, Math.max(given.length, placeholders == null ? 0 : placeholders.count()));
        for (int i = 0; i < declared.length; i++) {
            if (declared[i] == 0 || declared[i] == Builtin.UNKNOWN.oid()) {
                if (placeholders == null || !placeholders.uses(i)) {
                    throw undetermined(i);
                }
                declared[i] = placeholders.isLimit(i) ? Builtin.INT8.oid() : 0;
            }
        }
        types = declared;
    }

    /** Roughly, in bytes. */
    long size() {
        return 2L * request.sql().length() + 8L * declared.length;
    }

    static ServerError undetermined(int index) {
        return new ServerError("42P18", "could not determine data type of parameter $" + (index + 1));
    }

    private @Nullable Request query(Client client) throws SQLException {
        return switch (request.kind()) {
            case PLANNED, PREVIEW -> request;
            case DECLARE -> {
                CursorSyntax.Declaration cursor = CursorSyntax.declaration(request, client.syntax());
                yield cursor == null ? request : cursor.query();
            }
            default -> null;
        };
    }

    /** Holds the statement to the types of its first columns, since the client decodes by those. */
    void promise(Client client, @Nullable List<Column> columns) throws ServerError {
        if (request.kind() != Request.Kind.PLANNED) {
            return;
        }
        if (promised != null && !alike(promised, columns)) {
            client.shared().descriptions.invalidateAll();
            // Drivers prepare anew when they see this routine.
            throw new ServerError("0A000", "cached plan must not change result type")
                    .with(ServerError.ROUTINE, "RevalidateCachedQuery");
        }
        promised = columns;
        generation = client.session.engine().generation();
    }

    private static boolean alike(List<Column> one, @Nullable List<Column> other) {
        if (other == null || one.size() != other.size()) {
            return false;
        }
        for (int i = 0; i < one.size(); i++) {
            if (one.get(i).type() != other.get(i).type()
                    || !one.get(i).name().equals(other.get(i).name())) {
                return false;
            }
        }
        return true;
    }
}
