package io.kerf.engine.logical;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** MySQL gives the texts in a view the collation of the connection that made it, and those of a subquery the reader's. */
final class ViewCollation {
    private static final String MAKER = """
            SELECT v.COLLATION_CONNECTION, SUBSTRING_INDEX(v.COLLATION_CONNECTION, '_', 1), @@collation_connection,
              (SELECT COUNT(*) FROM information_schema.CHARACTER_SETS WHERE DEFAULT_COLLATE_NAME = v.COLLATION_CONNECTION)
            FROM information_schema.VIEWS v WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s""";

    /** Their texts are names, paths or a part of the syntax. */
    private static final Pattern NO_VALUES =
            Pattern.compile("GROUP_CONCAT|MATCH|NAME_CONST|JSON_TABLE|JSON_VALUE|->>?");

    private static final Pattern MATCHING = Pattern.compile("(NOT )?(LIKE|RLIKE|REGEXP)");
    private static final Pattern BARE_CHAR = Pattern.compile("(?i)CHAR(ACTER)?\\s*(\\(\\s*\\d+\\s*\\))?");

    private final Bound query;
    private final List<Expr.Literal> texts = new ArrayList<>();
    /** Those of the texts that stand beside a value whose collation is not known. */
    private final Set<Expr.Literal> mayYield = new HashSet<>();

    private final List<Span> casts;
    private boolean lasting = true;

    ViewCollation(Bound query) {
        this.query = query;
        for (Node node : query.all(Node.class)) {
            for (Node child : node instanceof Expr ? List.<Node>of() : node.children()) {
                if (child instanceof Expr expr) {
                    note(List.of(expr));
                }
            }
        }
        casts = query.all(Expr.Cast.class).stream()
                .map(cast -> cast.type().span())
                .filter(type -> BARE_CHAR.matcher(query.text(type)).matches())
                .toList();
    }

    /** Whether the text that {@link #spelled} gave holds for every reader. */
    boolean lasting() {
        return lasting;
    }

    /** Of values that take one collation. That of a column comes before a literal's. */
    private void note(List<? extends Node> values) {
        List<Expr> parts = new ArrayList<>();
        values.forEach(value -> collect(value, parts));
        boolean decided = values.stream()
                        .anyMatch(value ->
                                value instanceof Expr expr && query.column(expr).isPresent())
                || parts.stream()
                        .flatMap(part -> query.column(part).stream())
                        .anyMatch(found -> found.column().collation() != null);
        boolean unknown = parts.stream()
                .anyMatch(part ->
                        !(part instanceof Expr.Literal) && query.column(part).isEmpty());
        for (Expr part : decided ? List.<Expr>of() : parts) {
            if (part instanceof Expr.Literal text && query.text(text.span()).startsWith("'")) {
                texts.add(text);
                mayYield.addAll(unknown ? List.of(text) : List.of());
            }
        }
    }

    private void collect(Node node, List<Expr> parts) {
        String kind = node instanceof Expr.Operation operation
                ? operation.operator()
                : node instanceof Expr.Call call ? call.function() : "";
        List<Node> inner = node.children();
        if (node instanceof Expr.Literal || node instanceof Expr.Column || node instanceof Expr.Subquery) {
            parts.add((Expr) node);
        } else if (node instanceof Expr.Compare
                || node instanceof Expr.In
                || node instanceof Expr.Between
                || MATCHING.matcher(kind).matches()) {
            note(inner);
        } else if (kind.equals("CASE OF")) {
            List<Node> compared = new ArrayList<>();
            for (int i = 0; i < inner.size(); i++) {
                if (i == 0 || (i % 2 == 1 && i < inner.size() - 1)) {
                    compared.add(inner.get(i));
                } else {
                    collect(inner.get(i), parts);
                }
            }
            note(compared);
        } else if (node instanceof Expr.And || node instanceof Expr.Or || kind.startsWith("IS ")) {
            inner.forEach(operand -> note(List.of(operand)));
        } else if (node instanceof Expr && !(node instanceof Expr.Collate)) {
            boolean fixed = node instanceof Expr.Cast || NO_VALUES.matcher(kind).matches();
            inner.stream()
                    .filter(part -> !(fixed && part instanceof Expr.Literal))
                    .forEach(part -> collect(part, parts));
        }
    }

    /** The view's query for this reader. */
    String spelled(Reading reading, Scan view) throws SQLException {
        String sql = query.lexed().sql();
        if (texts.isEmpty() && casts.isEmpty()) {
            return sql;
        }
        String source = view.placement().nodes().get(0).source();
        String schema = view.schemaName() == null ? "DATABASE()" : reading.syntax.literal(view.schemaName());
        Reading.Row maker = reading.rows(
                        source,
                        MAKER.formatted(
                                schema,
                                reading.syntax.literal(
                                        view.schema().orElseThrow().name())))
                .get(0);
        String charset = maker.text(1);
        // A literal can be given only its character set's default, unless it is also to outrank the columns.
        lasting = maker.number(3) > 0;
        if (!lasting && maker.text(0).equals(maker.text(2))) {
            return sql;
        }
        boolean mariaDb = reading.syntax.mariaDb();
        String collate = " COLLATE " + maker.text(0);
        String type = " CHARACTER SET " + charset + (mariaDb && !lasting ? collate : "");
        Splice splice = new Splice(sql);
        casts.forEach(cast -> splice.append(cast, type));
        for (Expr.Literal text : texts) {
            String typed = query.text(text.span());
            if (lasting) {
                splice.replace(text.span(), " _" + charset + " " + encoded(typed, charset, reading, source));
            } else if (!mayYield.contains(text)) {
                splice.replace(
                        text.span(),
                        mariaDb
                                ? " CAST(" + typed + " AS CHAR" + type + ")"
                                : " CONVERT(" + typed + " USING " + charset + ")" + collate);
            }
        }
        ViewNames.keepLabels(query, splice);
        return splice.apply(new Span(0, sql.length()));
    }

    private static String encoded(String literal, String charset, Reading reading, String source) throws SQLException {
        boolean same =
                charset.matches("utf8.*|latin\\d|ascii") && literal.chars().allMatch(c -> c < 0x80);
        return same
                ? literal
                : "x'"
                        + reading.rows(source, "SELECT HEX(CONVERT(_utf8mb4 " + literal + " USING " + charset + "))")
                                .get(0)
                                .text(0)
                        + "'";
    }
}
