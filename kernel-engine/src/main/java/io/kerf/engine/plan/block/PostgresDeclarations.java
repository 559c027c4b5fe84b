package io.kerf.engine.plan.block;

import io.kerf.api.schema.ColumnSchema;
import java.util.ArrayList;
import java.util.List;

/** Reads the declarations of PL/pgSQL's variables. */
final class PostgresDeclarations {
    private final PostgresSteps code;
    private final PostgresCursors cursors;

    PostgresDeclarations(PostgresSteps code, PostgresCursors cursors) {
        this.code = code;
        this.cursors = cursors;
    }

    void read(List<Block> steps) throws Obstacle {
        String name = code.name();
        if (code.take("ALIAS")) {
            code.expect("FOR");
            String other = code.next().word().startsWith("$")
                    ? code.next().word().replace("$", Names.NUMBERED)
                    : code.next().value();
            code.at++;
            code.scopes.declare(name, code.scopes.find(null, other));
            return;
        }
        if (code.next().is("CURSOR", "SCROLL", "NO")) {
            Variable cursor = cursors.declaration(name);
            code.scopes.declare(name, List.of(cursor));
            steps.add(new Block.Clear(cursor));
            return;
        }
        code.take("CONSTANT");
        List<Variable> declared = new ArrayList<>();
        if (code.ahead(code.ahead(1).is(".") ? 3 : 1).is("%")
                || (!code.knows(code.next().value())
                        && code.routine().tables().containsKey(code.next().value()))) {
            declared.addAll(anchored(name));
        } else if (code.ahead(1).is(";") && code.take("REFCURSOR")) {
            declared.add(code.scopes.hidden(name, PostgresCursors.UNBOUND));
            cursors.own.addAll(declared);
        } else if (code.take("RECORD")) {
            declared.add(record(name));
        } else {
            declared.add(code.variable(name, code.until(":=", "=", "DEFAULT")));
        }
        if (code.take(":=", "=", "DEFAULT")) {
            if (declared.size() > 1 || declared.get(0).isRecord()) {
                throw new Obstacle("an assignment of a whole row");
            }
            steps.add(code.assignment(declared.get(0), code.until()));
        } else {
            declared.forEach(each -> steps.add(new Block.Clear(each)));
        }
        code.scopes.declare(name, declared);
    }

    /** Its fields would keep the collations of the columns that they come from. */
    Variable record(String name) throws Obstacle {
        if (code.tokens.stream()
                .anyMatch(token -> token.is("COLLATE")
                        || code.names.columns(token.value()).anyMatch(PostgresDeclarations::isCollated))) {
            throw new Obstacle("a record, and texts with a collation of their own");
        }
        return code.scopes.hidden(name, Variable.RECORD);
    }

    private static boolean isCollated(ColumnSchema column) {
        return column.collation() != null && !column.collation().name().equals("default");
    }

    /** %TYPE of a column, and a table's row, which is a variable for each column. */
    private List<Variable> anchored(String name) throws Obstacle {
        String table = code.name();
        String only = code.take(".") ? code.name() : null;
        if (code.take("%")) {
            code.expect(only == null ? "ROWTYPE" : "TYPE");
        }
        List<Variable> declared = new ArrayList<>();
        for (ColumnSchema column : code.routine().tables().getOrDefault(table, List.of())) {
            if (only == null || only.equals(column.name())) {
                declared.add(code.variable(
                        only == null ? name + "." + column.name() : name,
                        column.type() + (isCollated(column) ? " with a collation" : "")));
            }
        }
        if (declared.isEmpty()) {
            throw new Obstacle("a type that is taken from " + table);
        }
        return declared;
    }
}
