package io.kerf.engine.merge;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.engine.merge.rows.MySqlCollations;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What is sure about the collation of a text, judging by each column and COLLATE that it is made of. */
final class TextCollation {
    private final Planning planning;
    private final Term term;
    private final String construct;
    private final List<Collation> collations = new ArrayList<>();

    /** Whether the first of the collations is surely that of the whole. */
    private final boolean stated;

    TextCollation(Planning planning, Term term, String construct) throws SQLException {
        this.planning = planning;
        this.term = term;
        this.construct = construct;
        Optional<BoundColumn> column = planning.typing().origin(term);
        stated = column.isPresent() || term.expr() instanceof Expr.Collate;
        if (column.isPresent()) {
            add(column.get().column());
        } else if (term.expr() instanceof Expr.Collate collate) {
            collations.add(named(collate.collation()));
        } else {
            for (Node node : term.expr().descendants()) {
                add(node);
            }
        }
    }

    private void add(Node node) throws SQLException {
        if (node instanceof Expr.Column name) {
            add(planning.query().column(name).orElseThrow(this::unknown).column());
        } else if (node instanceof Expr.Collate collate) {
            collations.add(named(collate.collation()));
        } else if (node instanceof Expr.Variable
                || (node instanceof Expr.Cast cast
                        && planning.typing().kind(cast) == Kind.UNKNOWN
                        && !cast.type().name().matches("JSONB?|INTERVAL.*"))) {
            throw unknown();
        }
    }

    private void add(ColumnSchema column) throws Declined {
        if (column.collation() != null) {
            collations.add(column.collation());
        } else if (column.family() == TypeFamily.TEXT
                || (column.family() == TypeFamily.OTHER
                        && planning.dialect() == Dialect.POSTGRESQL
                        && !column.type().startsWith("json"))) {
            // An array or a composite can hold texts of any collation.
            throw unknown();
        }
    }

    private Collation named(@Nullable String name) throws SQLException {
        return planning.dialect() == Dialect.MYSQL && name != null
                ? new Collation(name, false, false, false)
                : planning.query().catalog().collation(planning.source(), null, null, name);
    }

    /** MySQL's weight of a space; null if only the server can tell which collation prevails. */
    byte @Nullable [] padding() throws Declined {
        for (Collation collation : collations) {
            if (MySqlCollations.padding(collation.name()).isEmpty()) {
                throw new Declined(construct + " a text", MySqlCollations.unknown(collation.name()));
            }
        }
        return stated && !collations.isEmpty()
                ? MySqlCollations.padding(collations.get(0).name()).orElseThrow()
                : null;
    }

    boolean sortsByCharacter() throws SQLException {
        if (!collations.stream().allMatch(Collation::codePointOrder)) {
            return false;
        }
        boolean inherited = planning.dialect() == Dialect.POSTGRESQL && inherits(term.expr());
        return stated || inherited || named(null).codePointOrder();
    }

    /** Whether PostgreSQL surely gives the expression the collation of a column or a COLLATE within it. */
    private boolean inherits(Expr expr) {
        if (planning.typing().kind(expr) != Kind.TEXT) {
            return false;
        }
        boolean passesOn = expr instanceof Expr.Call
                || expr instanceof Expr.Cast
                || (expr instanceof Expr.Operation operation
                        && operation.operator().equals("||"));
        List<? extends Node> operands = expr instanceof Expr.Call call ? call.arguments() : expr.children();
        return expr instanceof Expr.Column
                || expr instanceof Expr.Collate
                || (passesOn && operands.stream().anyMatch(node -> node instanceof Expr operand && inherits(operand)));
    }

    /** Whether it is a PostgreSQL text under a deterministic collation. A database's default always is one. */
    boolean equalsByBytes() {
        return planning.dialect() == Dialect.POSTGRESQL
                && collations.stream()
                        .allMatch(collation -> collation.exact()
                                || collation.codePointOrder()
                                || (collation.padded() && collation.name().equals("default")));
    }

    Declined declined() {
        String name = collations.stream()
                .filter(collation -> !collation.codePointOrder())
                .map(Collation::name)
                .findFirst()
                .orElse("default");
        String hint = planning.dialect() == Dialect.POSTGRESQL ? "; COLLATE \"C\" is one that Kerf can compare by" : "";
        return new Declined(construct + " a text", "only the database can compare under its collation, " + name + hint);
    }

    private Declined unknown() {
        return new Declined(construct + " a computed text", "its collation is not known");
    }
}
