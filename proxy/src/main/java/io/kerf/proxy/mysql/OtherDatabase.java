package io.kerf.proxy.mysql;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.source.AdvisoryLocks;
import io.kerf.proxy.mysql.text.Verb;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A statement whose tables all lie in another logical database than the current one. It runs in a session of its own there. */
record OtherDatabase(String name, Set<String> calls) {
    /** These speak of the current database or its session. */
    private static final Set<String> OF_SESSION =
            Set.of("DATABASE", "SCHEMA", "ROW_COUNT", "FOUND_ROWS", "NEXTVAL", "LASTVAL", "SETVAL");

    /** Runs a step there in place of a failure, which is thrown if the statement has no other database to go to. */
    static void retry(KerfException failure, Runner.Request request, Client client, Step<?> step) throws SQLException {
        OtherDatabase other = failure.code() == ErrorCode.REFUSED && mayLeave(client)
                ? of(request.sql(), request.verb(), request.prepared() != null, client)
                : null;
        if (other == null) {
            throw failure;
        }
        client.visit(other.name, () -> {
            if (other.callsStoredFunction(client)) {
                throw failure;
            }
            return step.run();
        });
    }

    static boolean mayLeave(Client client) {
        Executor executor = client.session().executor();
        return !executor.inTransaction() && !executor.hasNextCharacteristics() && !executor.holdsTableLocks();
    }

    /** Null unless the statement names one, and has no table without a database. */
    static @Nullable OtherDatabase of(String sql, Verb verb, boolean prepared, Client client) throws SQLException {
        if (verb != Verb.QUERY && verb != Verb.SHOW && verb != Verb.DESCRIBE && !verb.changesRows()) {
            return null;
        }
        String named = null;
        Set<String> calls = new HashSet<>();
        String previous = "";
        for (Scanner token = new Scanner(sql, client.syntax()); !token.atEnd(); ) {
            String name = token.name();
            String word = token.is(".") ? "." : token.word();
            token.next();
            if ((word.equals("FOR") && previous.equals("VALUE")) || (verb == Verb.SHOW && word.equals("SELECT"))) {
                return null;
            }
            if (name != null && token.is("(") && !previous.equals(".")) {
                calls.add(name.toUpperCase(Locale.ROOT));
            } else if (name != null
                    && (token.is(".") || (verb == Verb.SHOW && NoDatabase.BEFORE_DATABASE.contains(previous)))
                    && !name.equalsIgnoreCase(client.database())
                    && client.databases().stream().anyMatch(name::equalsIgnoreCase)) {
                named = name;
            }
            previous = word;
        }
        return named == null
                        || calls.stream().anyMatch(call -> OF_SESSION.contains(call) || AdvisoryLocks.areUsedBy(call))
                        || NoDatabase.readsBareTable(Parser.parse(Lexed.of(sql, client.syntax(), prepared)))
                ? null
                : new OtherDatabase(named, calls);
    }

    /** Without a database, its name means a function of the client's current one. */
    private boolean callsStoredFunction(Client client) throws SQLException {
        return !calls.isEmpty()
                && client.session().routines().stream()
                        .anyMatch(routine -> calls.contains(routine.name().toUpperCase(Locale.ROOT)));
    }
}
