package io.kerf.proxy.postgres.run;

import io.kerf.api.sql.Query;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.type.ObjectNames;
import io.kerf.proxy.postgres.wire.Column;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The columns of a statement as it was typed, where the kernel has sent another: with their types and origins. */
public final class TypedColumns {
    private TypedColumns() {}

    /** For rows that are left of a portal's failed run. */
    public static Answer of(Client client, Portal portal, Answer answer) throws SQLException {
        Placeholders marks = portal.parsed == null ? null : portal.parsed.placeholders;
        String sql = marks == null ? portal.request.sql() : marks.sql();
        return answer.as(of(client, null, sql, marks != null, Objects.requireNonNull(answer.columns())));
    }

    /** Of a result. The same list, if the source has said all. */
    static List<Column> of(Client client, @Nullable Parsed parsed, String sql, boolean prepared, List<Column> given)
            throws SQLException {
        if (haveOrigins(given)) {
            return given;
        }
        Parsed.Columns last = parsed == null ? null : parsed.columns;
        if (last != null && last.given().equals(given)) {
            return last.shown();
        }
        List<Column> shown =
                mayDiffer(sql) ? of(client, Parser.parse(Lexed.of(sql, client.syntax(), prepared)), sql, given) : given;
        if (parsed != null) {
            parsed.columns = new Parsed.Columns(given, shown);
        }
        return shown;
    }

    static boolean mayDiffer(String sql) {
        return CatalogOrigins.mayBeIn(sql) || ObjectNames.mayBeIn(sql);
    }

    static List<Column> of(Client client, Statement statement, String sql, List<Column> given) throws SQLException {
        List<Column> typed = ObjectNames.columns(statement, given);
        return statement instanceof Query query && !haveOrigins(typed)
                ? new CatalogOrigins(client, sql).columns(query, typed)
                : typed;
    }

    private static boolean haveOrigins(List<Column> columns) {
        for (int i = 0; i < columns.size(); i++) {
            if (columns.get(i).table() == 0) {
                return false;
            }
        }
        return true;
    }
}
