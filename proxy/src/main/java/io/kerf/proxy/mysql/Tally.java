package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Mark;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Repeats;
import io.kerf.engine.unit.Share;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.unit.Warnings;
import io.kerf.proxy.mysql.driver.RowValues;
import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.BinaryValues;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.text.Verb;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gathers what the sources say of one statement's units.
 *
 * <p>A client chooses whether a write counts the rows that it has found or those that it has changed. The sources mostly count
 * the changed ones, and tell enough to work out the others, by which the kernel goes.
 */
final class Tally implements Tap {
    private static final Pattern NUMBERS = Pattern.compile("\\D*(\\d+)\\D+(\\d+)\\D+\\d+\\D*");

    /** What an OK packet says of a whole statement. */
    record Total(long changed, long insertId, int warnings, List<Diagnostics.Entry> entries, String info) {}

    /**
     * The two numbers are the first of the info: matched and changed, or records and duplicates.
     *
     * @param unlisted how many more warnings the server has counted than kept
     * @param lastMet the key of the row that an upsert's last one has met, if the server has reported none; else 0
     */
    private record Part(
            Unit unit,
            Verb verb,
            long found,
            long changed,
            long first,
            long second,
            SourceDriver.Ok ok,
            @Nullable SQLWarning warnings,
            int unlisted,
            long lastMet) {}

    private record Told(long count, @Nullable SQLWarning warnings) implements Outcome {
        @Override
        public @Nullable Rows rows() {
            return null;
        }
    }

    final Relay relay = new Relay();
    final AroundErrors errors = new AroundErrors();

    private final Charsets charsets;
    private final List<Part> parts = new ArrayList<>(1);
    private final List<Diagnostics.Entry> ofQuery = new ArrayList<>();
    private volatile Syntax syntax = Syntax.of(Dialect.MYSQL);

    private volatile boolean binary;
    private Parameters parameters = new Parameters(0);
    private int unlisted;
    private boolean wantsFound;

    /** Null unless the statement is a CALL. */
    private @Nullable CallResults call;

    Tally(Charsets charsets) {
        this.charsets = charsets;
    }

    @Override
    public void checkCode(String code) throws KerfException {
        charsets.checkCode(code);
    }

    @SuppressWarnings("ReferenceEquality")
    synchronized void begin(
            Syntax current, Parameters given, boolean binaryRows, @Nullable CallResults procedure, boolean foundRows) {
        call = procedure;
        wantsFound = foundRows;
        // A volatile store costs a fence, and these seldom change.
        if (syntax != current || binary != binaryRows) {
            syntax = current;
            binary = binaryRows;
        }
        parameters = given;
        unlisted = 0;
        parts.clear();
        ofQuery.clear();
    }

    @Override
    public Cell cell(ResultSet row, int column) throws SQLException {
        return RowValues.cell(row, column);
    }

    @Override
    public ResultSetMetaData metaData(ResultSet results) throws SQLException {
        if (call != null) {
            call.begins(results);
        }
        return results.getMetaData();
    }

    @Override
    public @Nullable String timeText(Cell copy, ResultSetMetaData metaData, int column) throws SQLException {
        if (!(copy.value() instanceof byte[] bytes)) {
            return copy.text();
        }
        return copy.text() == null
                ? new String(bytes, StandardCharsets.UTF_8)
                : BinaryValues.timeText(
                        bytes, Column.read(SourceDriver.required(metaData).definition(metaData, column)));
    }

    @Override
    public boolean wantsUnroundedFloats() {
        return binary;
    }

    /** The row numbers of a part of a write's rows would not be the client's. */
    @Override
    public void failed(Statement statement, Unit unit, SQLException error) {
        if (unit.share() == null) {
            errors.ask(statement, error);
        }
    }

    @Override
    public void failedAmongRows(Statement statement, SQLException error) {
        errors.ask(statement, error);
    }

    @Override
    public void relays(String query) {
        relay.announce(query);
    }

    @Override
    public boolean sends(Statement statement) throws SQLException {
        return relay.overhear(statement);
    }

    @Override
    public void sent() throws SQLException {
        relay.returned();
    }

    @Override
    public Unit toCopy(Unit unit) {
        return call == null ? unit : call.toCopy(unit);
    }

    @Override
    public <T> T copying(Statement statement, Sending<T> work) throws SQLException {
        return call == null ? work.run() : call.copying(statement, work);
    }

    @Override
    public void copied(ResultSet results, ResultSetMetaData metaData) throws SQLException {
        if (call != null) {
            call.copied(results, metaData);
        }
    }

    @Override
    public void shown(String sql, Outcome result) throws SQLException {
        if (call != null) {
            call.shown(sql, result);
            within(sql, null);
        }
    }

    @Override
    public boolean hasEnded(ResultSet results) throws SQLException {
        return call != null && call.hasEnded(results);
    }

    @Override
    public synchronized boolean failedAfter(Outcome results) {
        return call != null && call.failedAfter(results);
    }

    /** The drivers know without asking whether there are any, but drop their levels. */
    @Override
    public @Nullable SQLWarning warnings(Statement statement) throws SQLException {
        int counted = SourceDriver.required(statement).warningCount(statement);
        if (counted == 0) {
            return null;
        }
        List<Diagnostics.Entry> entries = Diagnostics.on(statement.getConnection());
        synchronized (this) {
            unlisted += Math.max(0, counted - entries.size());
        }
        return Diagnostics.chain(entries);
    }

    /** How many more warnings the sources have counted for the statement's rows than they have kept. */
    synchronized int unlisted() {
        return unlisted;
    }

    @Override
    public long counted(Statement statement, Unit unit, long count) throws SQLException {
        SourceDriver driver = SourceDriver.required(statement);
        SourceDriver.Ok ok = driver.ok(statement);
        Matcher info = NUMBERS.matcher(ok.info());
        boolean told = info.matches();
        long first = told ? Long.parseLong(info.group(1)) : 1;
        long second = told ? Long.parseLong(info.group(2)) : count == 1 ? 0 : 1;
        // The info may be in another language.
        Verb verb = ok.info().startsWith("Rows matched") ? Verb.UPDATE : Verb.ofWrite(unit.sql(), syntax);
        long found = count;
        long changed = count;
        if (verb == Verb.UPDATE && told) {
            found = first;
            changed = second;
        } else if (verb == Verb.INSERT
                && (told ? count < first + second : count == 0)
                && !driver.countsFound(statement)
                && upserts(unit.sql())) {
            boolean ignores = ignores(unit.sql());
            // A row that is left as it is counts as one found. With IGNORE the duplicates are the rows that were not
            // written, and each that was skipped has a warning.
            found = ignores ? count + Math.max(0, second - ok.warnings()) : count == 0 ? first : first + second;
            second = ignores || told ? second : 0;
        }
        Connection connection = statement.getConnection();
        List<Diagnostics.Entry> entries = ok.warnings() == 0 ? List.of() : Diagnostics.on(connection);
        Share share = unit.share();
        SQLWarning warnings = unit.retell(Diagnostics.chain(entries), statement);
        boolean lacksKey = share != null && share.tellsKey() && ok.insertId() == 0 && found > 0;
        boolean looksNew = share != null && share.rows().length == 1 && count == 1 && driver.countsFound(statement);
        OptionalLong met =
                share != null && (lacksKey || looksNew) ? met(share.mark(), connection) : OptionalLong.empty();
        long lastMet = lacksKey ? met.orElse(0) : 0;
        if (looksNew && met.isPresent()) {
            changed = 0;
            second = ignores(unit.sql()) ? 1 : 0;
        }
        int unlisted = ok.warnings() - entries.size();
        synchronized (this) {
            parts.add(new Part(unit, verb, found, changed, first, second, ok, warnings, unlisted, lastMet));
        }
        return found;
    }

    @Override
    public synchronized @Nullable Outcome within(String sql, @Nullable Outcome outcome) throws SQLException {
        if (call != null) {
            call.followed();
        }
        try {
            if (outcome == null || parts.isEmpty()) {
                return outcome;
            }
            Verb verb = Verb.ofWrite(sql, syntax);
            boolean selects = verb == Verb.INSERT && Verb.insertsQuery(sql, syntax);
            Total total = total(verb, sql, selects, outcome.count(), wantsFound);
            return new Told(
                    wantsFound ? outcome.count() : total.changed(),
                    total.warnings() > 0 ? Diagnostics.chain(total.entries()) : outcome.warnings());
        } finally {
            parts.clear();
            ofQuery.clear();
        }
    }

    @Override
    public synchronized void warnedByQuery(@Nullable SQLWarning warnings) {
        ofQuery.addAll(Diagnostics.of(warnings));
    }

    @Override
    public synchronized void repeated(List<Unit> units) {
        Set<List<Object>> copies = new HashSet<>();
        units.forEach(unit -> copies.add(List.of(unit.source(), unit.sql())));
        parts.removeIf(part ->
                copies.contains(List.of(part.unit().source(), part.unit().sql())));
    }

    @Override
    public List<SQLWarning> trying(Sending<List<SQLWarning>> writes) throws SQLException {
        int before;
        synchronized (this) {
            before = parts.size();
        }
        List<SQLWarning> kept = writes.run();
        synchronized (this) {
            List<Part> tried = parts.subList(before, parts.size());
            Part first = kept.isEmpty() || tried.isEmpty() ? null : tried.get(0);
            tried.clear();
            if (first != null) {
                // Of a DELETE within an upsert only the warnings count.
                parts.add(new Part(first.unit(), Verb.DELETE, 0, 0, 0, 0, first.ok(), Warnings.chain(kept), 0, 0));
            }
        }
        return kept;
    }

    /** Once they have been asked for, a driver no longer has them. The kernel goes only by those of a share. */
    @Override
    @SuppressWarnings("ReferenceEquality")
    public @Nullable SQLWarning warningsOfCount(Statement statement, Unit unit) throws SQLException {
        if (unit.share() == null) {
            return statement.getWarnings();
        }
        synchronized (this) {
            for (int i = parts.size() - 1; i >= 0; i--) {
                if (parts.get(i).unit() == unit) {
                    return parts.get(i).warnings();
                }
            }
        }
        return null;
    }

    private static OptionalLong met(@Nullable Mark mark, Connection connection) throws SQLException {
        return mark == null ? OptionalLong.empty() : mark.keyIn(Sql.textOrNull(connection, Mark.QUERY));
    }

    private boolean ignores(String sql) {
        return Verb.mentions(sql, syntax, "IGNORE", "INTO") || Verb.mentions(sql, syntax, "INSERT", "IGNORE");
    }

    private boolean upserts(String sql) {
        return Verb.mentions(sql, syntax, "DUPLICATE", "KEY", "UPDATE");
    }

    /**
     * Adds up.
     *
     * @param selects whether it is an INSERT of a query's rows, which may have reached the sources as values
     * @param found the kernel's count for the statement
     * @param countsFound whether the client has asked for the rows found
     */
    synchronized Total total(Verb verb, String sql, boolean selects, long found, boolean countsFound)
            throws SQLException {
        if (verb == Verb.CALL) {
            // Kerf may have copied rows for the procedure to read.
            parts.removeIf(part -> !Verb.mentions(part.unit().sql(), syntax, "CALL"));
        }
        if (parts.size() == 1
                && ofQuery.isEmpty()
                && !(selects && parts.get(0).ok().info().isEmpty())
                && parts.get(0).found() == found
                && (verb != Verb.UPDATE || parts.get(0).verb() != Verb.INSERT)
                && (verb != Verb.INSERT || parts.get(0).changed() == found)) {
            Part only = parts.get(0);
            List<Diagnostics.Entry> entries = Diagnostics.of(only.warnings());
            return new Total(
                    only.changed(),
                    only.ok().insertId(),
                    entries.size() + only.unlisted(),
                    entries,
                    only.ok().info());
        }
        return verb.changesRows() ? ofWrite(verb, sql, selects, found, countsFound) : ofOther(found);
    }

    private Total ofWrite(Verb verb, String sql, boolean selects, long found, boolean countsFound) throws SQLException {
        boolean ignores = verb == Verb.INSERT && ignores(sql);
        long seen = 0;
        long unchanged = 0;
        long records = 0;
        long duplicates = 0;
        long insertId = 0;
        long lastMet = 0;
        int warnings = 0;
        boolean several = selects;
        List<Warnings.Said> chains = new ArrayList<>();
        for (Part part : parts) {
            // Once the count is explained, what follows went to other copies of the same rows.
            boolean copy = found > 0 && seen + part.found() > found;
            if (copy || !part.verb().changesRows()) {
                continue;
            }
            if (part.verb() == verb || part.verb() == Verb.UPDATE) {
                seen += part.found();
                unchanged += part.found() - part.changed();
                records += part.first();
                // A row that a CHECK has kept out is no record.
                several |=
                        records > 1 || (part.verb() == verb && !part.ok().info().isEmpty());
                duplicates += ignores ? unwritten(part) : part.second();
            }
            // An UPDATE that moves a row inserts it.
            insertId =
                    part.verb() == verb && part.ok().insertId() != 0 ? part.ok().insertId() : insertId;
            lastMet = part.lastMet() != 0 ? part.lastMet() : lastMet;
            warnings += part.unlisted();
            chains.add(new Warnings.Said(part.warnings(), part.found()));
        }
        // A statement that has written nothing reports no key.
        insertId = insertId != 0 && lastMet != 0 ? lastMet : insertId;
        List<Diagnostics.Entry> entries = new ArrayList<>(ofQuery);
        entries.addAll(Diagnostics.of(Warnings.join(chains, new Repeats(sql, syntax, parameters, true))));
        warnings += entries.size();
        String info = "";
        if (verb == Verb.UPDATE) {
            info = "Rows matched: " + found + "  Changed: " + (found - unchanged) + "  Warnings: " + warnings;
        } else if (verb == Verb.INSERT && several) {
            if (!ignores && found - records > (selects ? -1 : duplicates) && upserts(sql)) {
                // A row that changes shards is inserted there, but counts twice as any other that has changed.
                // Of a query's rows only such count, though as values the unchanged ones may have.
                duplicates = found - records;
            }
            duplicates = Math.min(records, duplicates + (countsFound && !selects && !ignores ? unchanged : 0));
            info = "Records: " + records + "  Duplicates: " + duplicates + "  Warnings: " + warnings;
        }
        return new Total(found - unchanged, insertId, warnings, entries, info);
    }

    /** Under IGNORE these are the duplicates: a row that is updated is none. */
    private static long unwritten(Part part) {
        if (part.verb() == Verb.UPDATE) {
            return part.found() - part.changed();
        }
        return part.ok().info().isEmpty() && part.changed() > 0 ? 0 : part.second();
    }

    /** Each shard has the same to say of DDL, under its own name. */
    private Total ofOther(long found) {
        List<Diagnostics.Entry> entries = new ArrayList<>();
        for (Part part : parts) {
            entries.addAll(Diagnostics.of(part.warnings()).stream()
                    .filter(entry -> entries.stream().noneMatch(earlier -> earlier.code() == entry.code()))
                    .toList());
        }
        boolean copies = parts.stream().anyMatch(part -> part.ok().info().startsWith("Records:"));
        String info = copies ? "Records: " + found + "  Duplicates: 0  Warnings: " + entries.size() : "";
        return new Total(found, 0, entries.size(), entries, info);
    }
}
