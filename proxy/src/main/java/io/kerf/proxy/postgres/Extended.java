package io.kerf.proxy.postgres;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.Description;
import io.kerf.proxy.postgres.client.Named;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.run.Describer;
import io.kerf.proxy.postgres.run.RelativeTimes;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.type.Argument;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.Formats;
import io.kerf.proxy.postgres.wire.Malformed;
import io.kerf.proxy.postgres.wire.Message;
import io.kerf.proxy.postgres.wire.Replies;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The messages of the extended query protocol. Some wait for the next, which tells what they need not do: a Parse that is
 * bound at once is checked by its run, the run of a portal also describes it, and an Execute before a Sync needs no
 * transaction. So Parse, Bind, Describe, Execute and Sync cost one round trip.
 */
final class Extended {
    private sealed interface Waiting {}

    private record Unchecked(String name, Parsed parsed) implements Waiting {}

    private record Undescribed(String name, Portal portal) implements Waiting {}

    private record Unrun(Portal portal, boolean describes, int limit) implements Waiting {}

    private final Client client;
    private final Describer describer;
    private final Performer performer;
    private final Pipeline pipeline;
    private @Nullable Waiting waiting;

    /** The portal that the answers which are owed are about. */
    private @Nullable Portal lastBound;

    Extended(Client client, Describer describer, Performer performer) {
        this.client = client;
        this.describer = describer;
        this.performer = performer;
        this.pipeline = new Pipeline(client, performer);
    }

    void take(char type, Message message, boolean syncIsNext) throws SQLException {
        try {
            read(type, message, syncIsNext);
        } catch (SQLException | RuntimeException e) {
            // The writes before it come first, and so does an error of theirs.
            Request failed = performer.request;
            pipeline.run();
            performer.request = failed;
            throw e;
        }
    }

    private void read(char type, Message message, boolean syncIsNext) throws SQLException {
        if (type == 'E') {
            execute(message);
            return;
        }
        if (type == 'B' && waiting instanceof Unchecked last && binds(message.ahead(), last.name())) {
            waiting = null;
            pipeline.signal(Replies.Signal.PARSED);
        }
        // What has no name leaves nothing behind if a write before it turns out to fail.
        boolean passes =
                type == 'D' ? message.startsWith('P') : (type == 'P' || type == 'B') && message.startsWith('\0');
        if (passes && type != 'D') {
            postpone();
        }
        if (!passes || waiting != null) {
            settle(syncIsNext && (type == 'H' || type == 'C'));
        }
        switch (type) {
            case 'P' -> parse(message);
            case 'B' -> bind(message);
            case 'D' -> describe(message);
            case 'C' -> close(message);
            default -> message.end();
        }
    }

    private boolean binds(Message bind, String statement) throws SQLException {
        string(bind);
        return string(bind).equals(statement);
    }

    private void postpone() throws SQLException {
        if (waiting instanceof Unrun run && isBatchable(run.portal())) {
            waiting = null;
            pipeline.add(run.portal(), run.describes());
        }
    }

    private static boolean isBatchable(Portal portal) {
        return portal.answer == null && portal.parsed != null && portal.parsed.batchable;
    }

    /** Does what is waiting. */
    void settle(boolean beforeSync) throws SQLException {
        if (!pipeline.isEmpty()) {
            postpone();
        }
        Waiting due = waiting;
        waiting = null;
        pipeline.run();

        if (due instanceof Unrun run) {
            performer.run(
                    run.portal(),
                    run.describes(),
                    run.limit(),
                    beforeSync ? Performer.Next.SYNC : Performer.Next.STATEMENT);
        } else if (due instanceof Undescribed asked) {
            describe(asked.portal());
        } else if (due instanceof Unchecked statement) {
            check(statement.name(), statement.parsed());
            client.replies.send(Replies.Signal.PARSED);
        }
    }

    private void describe(Portal portal) throws SQLException {
        settleUnless(portal);
        try {
            client.replies.describe(columns(portal), portal.formats);
        } catch (SQLException e) {
            new FailedStart(client, describer, portal, e).withdraw();
            throw e;
        }
    }

    /** The failure of an older portal must not take back the answers about a later one. */
    private void settleUnless(Portal portal) throws SQLException {
        if (!portal.equals(lastBound)) {
            pipeline.run();
            client.replies.settle();
        }
    }

    private String string(Message message) throws SQLException {
        return message.string(client.replies.encoding());
    }

    private void parse(Message message) throws SQLException {
        String name = string(message);
        String sql = string(message);
        int[] types = new int[message.int16()];
        Arrays.setAll(types, i -> message.int32());
        message.end();
        if (name.isEmpty()) {
            client.statements.remove(name);
        }
        Parsed parsed = new Parsed(client, sql, types, !name.isEmpty());
        performer.request = parsed.request;
        if (parsed.named) {
            RelativeTimes.note(client, parsed);
        }
        client.statements.put(name, parsed, parsed.size());
        waiting = new Unchecked(name, parsed);
    }

    /** Reports what a database would. What only keeps Kerf from describing a statement need not keep it from running. */
    private void check(String name, Parsed parsed) throws SQLException {
        try {
            Request.Kind kind = parsed.request.kind();
            if (kind == Request.Kind.PLANNED || (kind == Request.Kind.OTHER && parsed.placeholders != null)) {
                parsed.types = describer.describe(parsed).parameters();
            }
        } catch (SQLException e) {
            boolean aboutText = !(e instanceof KerfException kerf)
                    || kerf.code() == ErrorCode.UNKNOWN_TABLE
                    || kerf.code() == ErrorCode.CANNOT_PARSE;
            if (aboutText || client.executor().hasFailed()) {
                client.statements.remove(name);
                throw e;
            }
        }
    }

    private void bind(Message message) throws SQLException {
        String name = string(message);
        String statement = string(message);
        Parsed parsed = client.statements.get(statement);
        performer.request = parsed.request;
        client.blocks.checkUsable(parsed.request);
        Formats formats = Formats.read(message);
        int count = message.int16();
        formats.require(count, "parameters");
        if (count != parsed.types.length) {
            throw new ServerError(
                    "08P01",
                    "bind message supplies %d parameters, but prepared statement \"%s\" requires %d"
                            .formatted(count, statement, parsed.types.length));
        }
        List<Argument> arguments = new ArrayList<>(count);
        long size = 0;
        for (int i = 0; i < count; i++) {
            byte[] value = message.value();
            size += 100 + (value == null ? 0 : value.length);
            arguments.add(argument(parsed, i, value, formats.isBinary(i)));
        }
        Formats results = Formats.read(message);
        message.end();
        Placeholders text = parsed.placeholders;
        Portal portal = new Portal(parsed.request, parsed, text == null ? null : text.bind(arguments), results);
        portal.bytes = size;
        parsed.runs++;
        lastBound = portal;
        client.portals.put(name, portal, size);
        pipeline.signal(Replies.Signal.BOUND);
    }

    private Argument argument(Parsed parsed, int index, byte @Nullable [] value, boolean binary) throws SQLException {
        Encoding encoding = client.replies.encoding();
        if (value == null || !binary) {
            String text =
                    value == null ? null : RelativeTimes.ofParameter(encoding.decode(value), index, parsed, client);
            return Argument.ofText(text, parsed.types[index]);
        }
        if (parsed.types[index] == 0) {
            described(parsed);
        }
        return Argument.ofBinary(value, parsed.types[index], encoding, client.types, client.settings::zone);
    }

    private Description described(Parsed parsed) throws SQLException {
        performer.request = parsed.request;
        Description description = describer.describe(parsed);
        int[] types = description.parameters();
        for (int i = 0; i < types.length; i++) {
            if (types[i] == 0) {
                throw Parsed.undetermined(i);
            }
        }
        // The client encodes by the types that it heard first.
        if (IntStream.of(parsed.types).anyMatch(type -> type == 0)) {
            parsed.types = types;
        }
        return description;
    }

    private void describe(Message message) throws SQLException {
        boolean isStatement = isStatement(message);
        String name = string(message);
        message.end();
        if (!isStatement) {
            waiting = new Undescribed(name, client.portals.get(name));
            return;
        }
        Parsed parsed = client.statements.get(name);
        client.blocks.checkUsable(parsed.request);
        List<Column> columns = described(parsed).columns();
        parsed.promise(client, columns);
        client.replies.parameterTypes(parsed.types);
        client.replies.describe(columns, Formats.TEXT);
    }

    private @Nullable List<Column> columns(Portal portal) throws SQLException {
        if (portal.answer != null) {
            return portal.answer.columns();
        }
        Parsed parsed = Objects.requireNonNull(portal.parsed);
        client.blocks.checkUsable(parsed.request);
        List<Column> columns = described(parsed).columns();
        parsed.promise(client, columns);
        return columns;
    }

    private static boolean isStatement(Message message) {
        char kind = message.kind();
        if (kind != 'S' && kind != 'P') {
            throw new Malformed("invalid message subtype " + (int) kind);
        }
        return kind == 'S';
    }

    private void execute(Message message) throws SQLException {
        Waiting before = waiting;
        if (before != null && !(before instanceof Undescribed)) {
            settle(false);
        }
        waiting = null;
        String name = string(message);
        int limit = Math.max(0, message.int32());
        message.end();
        boolean describes = before instanceof Undescribed asked && asked.name().equals(name);
        if (before instanceof Undescribed && !describes) {
            waiting = before;
            settle(false);
        }
        Portal portal = client.portals.get(name);
        settleUnless(portal);
        lastBound = null;
        if (portal.postponed) {
            pipeline.run();
        }
        waiting = new Unrun(portal, describes, limit);
        if (client.executor().inTransaction() && !isBatchable(portal)) {
            settle(false);
        } else if (portal.request.kind() == Request.Kind.COPY) {
            // What follows it is data. It begins a transaction itself, if it needs one.
            settle(true);
        }
    }

    private void close(Message message) throws SQLException {
        Named<?> kept = isStatement(message) ? client.statements : client.portals;
        kept.remove(string(message));
        message.end();
        client.replies.send(Replies.Signal.CLOSED);
    }
}
