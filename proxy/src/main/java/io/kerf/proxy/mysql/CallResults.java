package io.kerf.proxy.mysql;

import io.kerf.api.merge.Rows;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one CALL's results do not tell of themselves, and those that have come before its error. */
final class CallResults {
    private static final String COLLATION = """
            SELECT id FROM information_schema.parameters JOIN information_schema.collations USING (collation_name)
            WHERE specific_schema = ? AND specific_name = ? AND parameter_name = ? AND routine_type = 'PROCEDURE' AND id > 0""";

    private final Client client;
    private final Syntax syntax;
    private final List<SourceDriver.Rowless> withheld = new ArrayList<>();
    private final IdentityHashMap<Rows, List<@Nullable StoredForm>> forms = new IdentityHashMap<>(2);
    private @Nullable Outcome unfinished;
    private @Nullable ResultSetMetaData outParameters;

    /** The source that sends the texts unconverted, if any. */
    private @Nullable Source unconverted;

    private int packetBeforeRows;

    CallResults(Client client, Syntax syntax) {
        this.client = client;
        this.syntax = syntax;
    }

    /** Nothing describes a procedure's results, so the source has to send their texts as the client wants them. */
    Unit toCopy(Unit unit) {
        if (!client.charsets.results.asStored() || !syntax.mariaDb() || Verb.of(unit.sql(), syntax) != Verb.CALL) {
            return unit;
        }
        unconverted = unit.source();
        String setting = "SET STATEMENT character_set_results = "
                + (client.charsets.results.charset() == null ? "NULL" : "binary") + " FOR ";
        return new Unit(unit.source(), setting + unit.sql(), unit.slots(), setting + unit.shown(), unit.share());
    }

    <T> T copying(Statement statement, Tap.Sending<T> work) throws SQLException {
        return SourceDriver.required(statement).streaming(statement, work, withheld);
    }

    void begins(ResultSet results) throws SQLException {
        SourceDriver driver = SourceDriver.of(results);
        Statement statement = driver == null ? null : results.getStatement();
        packetBeforeRows = driver == null || statement == null ? 0 : driver.packetNumber(statement);
    }

    boolean hasEnded(ResultSet results) throws SQLException {
        return SourceDriver.required(results).hasEnded(results, packetBeforeRows);
    }

    void copied(ResultSet results, ResultSetMetaData metaData) throws SQLException {
        if (SourceDriver.required(results).holdsParameters(results)) {
            outParameters = metaData;
        }
    }

    /** The statements that the sources have got so far were those of code that Kerf follows. */
    void followed() {
        withheld.clear();
        unconverted = null;
    }

    void shown(String sql, Outcome result) throws SQLException {
        Rows rows = result.rows();
        if (rows != null && client.charsets.results.asStored()) {
            forms.put(rows, client.protocol.stored.of(sql, false, Verb.QUERY, client));
        }
    }

    /** Whether the source has sent its texts as the client wants them. */
    boolean areUnconverted() {
        return unconverted != null;
    }

    /** As {@link StoredCharsets#of}. */
    List<@Nullable StoredForm> formsOf(Rows rows) {
        return forms.getOrDefault(rows, List.of());
    }

    /** The OUT parameters come when the statement's setting has ended. */
    List<@Nullable StoredForm> formsOfParameters() throws SQLException {
        List<@Nullable StoredForm> found = new ArrayList<>();
        for (Column column : SourceDriver.columns(outParameters)) {
            Column.Names names = column.names();
            List<List<String>> id = !column.isText()
                    ? List.of()
                    : client.session()
                            .executor()
                            .withConnection(
                                    Objects.requireNonNull(unconverted),
                                    connection -> Sql.rows(
                                            connection,
                                            COLLATION,
                                            names.schema(),
                                            names.originalTable(),
                                            names.original()));
            found.add(
                    id.isEmpty()
                            ? StoredForm.UNKNOWN
                            : StoredForm.of(column.in(Integer.parseInt(id.get(0).get(0)), 0), client));
        }
        return found;
    }

    @SuppressWarnings("ReferenceEquality")
    boolean holdsParameters(Rows rows) throws SQLException {
        return rows.metaData() == outParameters;
    }

    boolean failedAfter(Outcome results) {
        if (unfinished != null) {
            return false;
        }
        unfinished = results;
        return true;
    }

    /** What it gave before it failed; the caller closes it. */
    @Nullable
    Outcome unfinished() {
        return unfinished;
    }

    /** These follow the {@link #unfinished} ones. */
    List<SourceDriver.Rowless> withheld() {
        return withheld;
    }
}
