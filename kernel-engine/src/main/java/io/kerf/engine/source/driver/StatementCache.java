package io.kerf.engine.source.driver;

import io.kerf.api.sql.Dialect;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The statements of one connection that were used lately, by their SQL. */
public final class StatementCache {
    private static final Logger LOG = LoggerFactory.getLogger(StatementCache.class);
    private static final int CAPACITY = 128;
    private static final int RECENT = 8;
    private static final int MAX_SQL_LENGTH = 8192;

    /** Beyond the capacity, a statement takes one place for each so many characters. */
    private static final int PLACE_LENGTH = 256;

    /** A guess of what a driver keeps for a short statement. */
    private static final int PLACE_BYTES = 2048;

    /** How to prepare a statement. Equal ways give statements that can stand in for each other. */
    public interface Way {
        PreparedStatement prepare(Connection connection, String sql) throws SQLException;
    }

    /** A statement that is lent until {@link #giveBack} or {@link #discard}. */
    public static final class Entry {
        private final Statement statement;
        private final @Nullable Way way;
        private boolean cached;
        private boolean busy = true;
        private boolean reused;
        private boolean query;
        private boolean holdsLargeValues;
        private long maxRows;
        private int fetchSize;
        private int ownFetchSize;
        private @Nullable Guarded guarded;

        private Entry(Statement statement, @Nullable Way way) {
            this.statement = statement;
            this.way = way;
        }

        public Statement statement() {
            return statement;
        }

        /** Sets both, so that nothing is left of the last user's. A fetch size of 0 is the driver's default. */
        public void limit(long wantedMaxRows, int wantedFetchSize) throws SQLException {
            if (fetchSize != wantedFetchSize || maxRows != wantedMaxRows) {
                if (fetchSize == 0) {
                    ownFetchSize = statement.getFetchSize();
                }
                // Some drivers reject a fetch size above the row limit.
                statement.setFetchSize(0);
                statement.setMaxRows(wantedMaxRows > Integer.MAX_VALUE ? 0 : (int) wantedMaxRows);
                int size = wantedFetchSize == 0 ? ownFetchSize : wantedFetchSize;
                statement.setFetchSize(wantedMaxRows > 0 ? (int) Math.min(size, wantedMaxRows) : size);
                maxRows = wantedMaxRows;
                fetchSize = wantedFetchSize;
            }
        }

        /** Whether it is prepared, and gives one result of rows. Drivers run those with less work by {@code executeQuery}. */
        public boolean isQuery() {
            return query;
        }

        /** Null unless it is lent for such a read. */
        public @Nullable Guarded guarded() {
            return guarded;
        }

        public void guarded(Guarded read) {
            guarded = read;
        }

        public boolean streams() {
            return fetchSize != 0;
        }

        /** A driver keeps the last values until the statement runs again, which may be never. */
        public void holdsLargeValues(boolean large) {
            holdsLargeValues = large;
        }

        public void giveBack() {
            busy = false;
            guarded = null;
            if (cached && holdsLargeValues) {
                try {
                    ((PreparedStatement) statement).clearParameters();
                } catch (SQLException e) {
                    cached = false;
                }
            }
            if (!cached) {
                close();
            }
        }

        /** After a failure, which may leave half a batch or a stale plan in it. */
        public void discard() {
            cached = false;
            giveBack();
        }

        private void evict() {
            cached = false;
            if (!busy) {
                close();
            }
        }

        private void close() {
            try {
                statement.close();
            } catch (SQLException e) {
                LOG.debug("Closing a statement failed", e);
            }
        }

        private boolean lend() {
            if (busy || !cached) {
                return false;
            }
            busy = true;
            reused = true;
            return true;
        }
    }

    private final Connection connection;
    private final LinkedHashMap<String, Entry> prepared = new LinkedHashMap<>();
    private final int morePlaces;

    /** The latest few by the identity of their SQL, which a plan keeps. They are found without reading it. */
    private final @Nullable String[] recentSql = new String[RECENT];

    private final @Nullable Entry[] recent = new Entry[RECENT];
    private int lastRecent;

    private int placesTaken;
    private boolean hasLiterals;
    private @Nullable Entry plain;

    public StatementCache(Connection connection, int morePlaces) {
        this.connection = connection;
        this.morePlaces = morePlaces;
    }

    /**
     * Room for a statement on each actual table of a source, within an eighth of the heap. MySQL gets none: its limit on
     * prepared statements is for all its clients together, and its drivers prepare cheaply or have a cache of their own.
     */
    public static int morePlaces(Dialect dialect, int tables, int connections) {
        long affordable = Runtime.getRuntime().maxMemory() / 8 / PLACE_BYTES / Math.max(1, connections);
        return dialect == Dialect.MYSQL ? 0 : (int) Math.min(tables, affordable);
    }

    private static int places(String sql) {
        return 1 + sql.length() / PLACE_LENGTH;
    }

    /** Lends a statement, which a null way prepares plainly. */
    @SuppressWarnings("ReferenceEquality")
    public Entry prepared(String sql, @Nullable Way way) throws SQLException {
        for (int i = 0; i < RECENT; i++) {
            Entry entry = recentSql[i] == sql ? recent[i] : null;
            if (entry != null && entry.way == way && entry.lend()) {
                return entry;
            }
        }
        return lookUp(sql, way);
    }

    private Entry lookUp(String sql, @Nullable Way way) throws SQLException {
        Entry entry = prepared.get(sql);
        if (entry != null && Objects.equals(entry.way, way) && entry.lend()) {
            lastRecent = (lastRecent + 1) % RECENT;
            recentSql[lastRecent] = sql;
            recent[lastRecent] = entry;
            return entry;
        }
        Entry fresh = new Entry(way == null ? connection.prepareStatement(sql) : way.prepare(connection, sql), way);
        hasLiterals = hasLiterals || sql.indexOf('\'') >= 0 || sql.indexOf('$') >= 0;
        if (sql.length() <= MAX_SQL_LENGTH) {
            fresh.cached = true;
            fresh.query = isOneSelect(sql);
            if (entry != null) {
                entry.evict();
            } else {
                placesTaken += places(sql);
                makeRoom();
            }
            prepared.put(sql, fresh);
        }
        return fresh;
    }

    /** Whether it may ever have prepared a quoted literal. A driver's own cache outlasts this one. */
    public boolean hasLiterals() {
        return hasLiterals;
    }

    private static boolean isOneSelect(String sql) {
        String upper = sql.toUpperCase(Locale.ROOT);
        return upper.startsWith("SELECT ") && !upper.contains("INTO") && !upper.contains(";");
    }

    /** One that has been used again gets a second chance. So a hit need not reorder anything. */
    private void makeRoom() {
        while (prepared.size() >= CAPACITY && placesTaken > CAPACITY + morePlaces) {
            String sql = prepared.keySet().iterator().next();
            Entry eldest = Objects.requireNonNull(prepared.remove(sql));
            if (eldest.reused) {
                eldest.reused = false;
                prepared.put(sql, eldest);
            } else {
                placesTaken -= places(sql);
                eldest.evict();
            }
        }
    }

    public Entry plain() throws SQLException {
        Entry entry = plain;
        if (entry != null && entry.lend()) {
            return entry;
        }
        if (entry != null) {
            entry.evict();
        }
        entry = new Entry(connection.createStatement(), null);
        entry.cached = true;
        plain = entry;
        return entry;
    }

    /** A statement that an open result uses is closed when it comes back. */
    public void clear() {
        prepared.values().forEach(Entry::evict);
        prepared.clear();
        Arrays.fill(recent, null);
        placesTaken = 0;
        if (plain != null) {
            plain.evict();
            plain = null;
        }
    }
}
