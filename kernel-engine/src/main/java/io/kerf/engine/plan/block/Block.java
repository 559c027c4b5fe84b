package io.kerf.engine.plan.block;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One step of stored code, in either server's language. A label is the number of a block or a loop. */
sealed interface Block {
    /** The label of the whole code, which RETURN leaves. */
    int ROUTINE = 0;

    /** BEGIN … END, with its declarations. */
    record Body(int label, List<Block> statements) implements Block {}

    /** One statement of the code, of which a handler skips all that is left. */
    record Together(List<Block> parts) implements Block {}

    /** The statements that some handlers watch. */
    record Guarded(int label, List<Block> statements, List<Handler> handlers) implements Block {}

    record If(List<Branch> branches) implements Block {}

    /** LOOP, WHILE and REPEAT. */
    record Loop(
            int label,
            @Nullable Code condition,
            List<Block> statements,
            @Nullable Code until) implements Block {}

    /** FOR over integers. {@code bounds} are the first, the last and the step. */
    record Count(int label, Variable counter, List<Variable> bounds, boolean reverse, List<Block> statements)
            implements Block {}

    /** FOR over a query. With {@code clears} the targets are NULL if it has no row. */
    record Each(int label, Code query, List<Variable> targets, boolean clears, List<Block> statements)
            implements Block {}

    /** Leaves what has the label, or begins its next turn. */
    record Jump(int label, boolean again) implements Block {}

    /** Makes a variable NULL, or a cursor closed. */
    record Clear(Variable variable) implements Block {}

    /** Gives variables the first row of a statement. */
    record Assign(List<Variable> targets, Code code, Takes takes) implements Block {}

    /** A statement whose rows nobody reads. {@code whole} says that it cannot fail after it has written a part. */
    record Send(Code code, boolean whole) implements Block {}

    /** An error of the language itself. */
    record Fail(String state, int number, String message) implements Block {}

    /** PostgreSQL's. Without code it raises again what is being handled. */
    record Raise(@Nullable Code code) implements Block {}

    /** One item of MySQL's GET DIAGNOSTICS. {@code export} passes it on to a user variable. */
    record Diagnose(
            String item,
            @Nullable Variable condition,
            Variable target,
            @Nullable Code export) implements Block {}

    /** MySQL's SIGNAL and RESIGNAL, with the variables that hold what it sets. */
    record Signal(
            boolean again,
            @Nullable String state,
            @Nullable Variable number,
            @Nullable Variable message) implements Block {}

    /** {@code scrolling} is SCROLL, NO SCROLL or empty. */
    record Open(
            Variable cursor,
            Code query,
            String scrolling,
            @Nullable LockingQuery locking) implements Block {}

    /** FOR over a cursor that locks, and so is fetched row by row. */
    record EachLocked(int label, Open cursor, List<Variable> targets, List<Block> statements) implements Block {}

    /** Before WHERE CURRENT OF: gives a record the key of the cursor's row. */
    record Current(Variable cursor, String table, Variable key) implements Block {}

    /** FETCH, and MOVE, which has no targets. It goes by the {@code offset}, or else by the {@code sign}: from an end if {@code absolute}. */
    record Fetch(
            Variable cursor,
            List<Variable> targets,
            boolean absolute,
            int sign,
            @Nullable Variable offset) implements Block {}

    record Close(Variable cursor) implements Block {}

    /** Fails if a cursor is open, before a loop over its query. */
    record Unused(Variable cursor) implements Block {}

    /** A query whose rows a procedure of MySQL's gives its caller. */
    record Show(Code query) implements Block {}

    /** PostgreSQL's RETURN QUERY, which {@code counts} its rows, and RETURN NEXT of a row or else of the outputs. */
    record Next(@Nullable Code query, List<Variable> outputs, boolean counts) implements Block {}

    /** A procedure's statement about its transaction. {@code ends} is false for one about a savepoint. */
    record Control(String sql, boolean ends) implements Block {}

    /** How many rows an assignment accepts. */
    enum Takes {
        FIRST,
        AT_MOST_ONE,
        EXACTLY_ONE,
        /** At most one, of an expression: it is no statement whose rows count. */
        VALUE
    }

    /** ELSE has no condition. */
    record Branch(@Nullable Code condition, List<Block> statements) {}

    /** {@code told} get the state and the message of the error. */
    record Handler(List<String> conditions, boolean continues, List<Variable> told, List<Block> statements) {}
}
