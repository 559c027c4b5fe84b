package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Collation;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.logical.Meetings.Meeting;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** MySQL gives the texts in a view the collation of the connection that made it, and those of a subquery the reader's. */
final class ViewCollation {
    private static final String MAKER = """
            SELECT v.COLLATION_CONNECTION, @@collation_connection,
              (SELECT COUNT(*) FROM information_schema.CHARACTER_SETS WHERE DEFAULT_COLLATE_NAME = v.COLLATION_CONNECTION)
            FROM information_schema.VIEWS v WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s""";

    private static final Pattern BARE_CHAR = Pattern.compile("(?i)CHAR(ACTER)?\\s*(\\(\\s*\\d+\\s*\\))?");

    private final Bound query;
    private final Scan view;
    private final List<Meeting> meetings;
    private final List<Expr.Cast> casts;
    private boolean lasting = true;

    ViewCollation(Bound query, Scan view) throws SQLException {
        this.query = query;
        this.view = view;
        meetings = new Meetings(query).all;
        casts = query.all(Expr.Cast.class).stream()
                .filter(cast ->
                        BARE_CHAR.matcher(query.text(cast.type().span())).matches())
                .toList();
    }

    /** Whether the text that {@link #spelled} gave holds for every reader. */
    boolean lasting() {
        return lasting;
    }

    /** The view's query for this reader's statement. */
    String spelled(Reading reading, Bound reader) throws SQLException {
        String sql = query.lexed().sql();
        // A column's collation comes before a literal's, but the reader's character set may still lack its letters.
        Set<Expr> loose = new HashSet<>();
        Set<Expr> texts = new HashSet<>();
        for (Meeting meeting : meetings) {
            boolean decided = meeting.parts().stream().anyMatch(part -> Meetings.collation(query, part) != null);
            for (Expr text : literals(meeting)) {
                loose.addAll(decided || isPlain(text) ? List.of() : List.of(text));
                texts.addAll(isAscii(query.text(text.span())) ? List.of() : List.of(text));
            }
        }
        texts.addAll(loose);
        if (texts.isEmpty() && casts.isEmpty()) {
            return sql;
        }
        String source = view.placement().nodes().get(0).source();
        String schema = view.schemaName() == null ? "DATABASE()" : reading.syntax.literal(view.schemaName());
        Reading.Row row = reading.rows(
                        source,
                        MAKER.formatted(
                                schema,
                                reading.syntax.literal(
                                        view.schema().orElseThrow().name())))
                .get(0);
        String maker = row.text(0);
        String charset = Collation.charsetOf(maker);
        // A literal can be given only its character set's default, unless it is also to rank as a column does.
        lasting = row.number(2) > 0 || (loose.isEmpty() && casts.isEmpty());
        if (!lasting && maker.equals(row.text(1))) {
            return sql;
        }
        Set<Expr> raised = lasting ? Set.of() : raised(loose, maker, row.text(1), reader);
        boolean mariaDb = reading.syntax.mariaDb();
        String collate = " COLLATE " + maker;
        String type = " CHARACTER SET " + charset + (mariaDb && !lasting ? collate : "");
        Splice splice = new Splice(sql);
        casts.forEach(cast -> splice.append(cast.type().span(), type));
        for (Expr text : texts) {
            String literal = " _" + charset + " " + encoded(query.text(text.span()), charset, reading, source);
            splice.replace(
                    text.span(),
                    !raised.contains(text)
                            ? literal
                            : mariaDb ? " CAST(" + literal + " AS CHAR" + type + ")" : literal + collate);
        }
        ViewNames.keepLabels(query, splice);
        return splice.apply(new Span(0, sql.length()));
    }

    /** Whether it is only compared with a column of numbers or times. */
    private boolean isPlain(Expr text) {
        return query.all(Expr.class).stream()
                .anyMatch(test ->
                        (test instanceof Expr.Compare || test instanceof Expr.In || test instanceof Expr.Between)
                                && test.children().contains(text)
                                && query.column((Expr) test.children().get(0)).isPresent());
    }

    /** The literals that take the maker's collation with a column's rank. Refuses where that rank could decide. */
    private Set<Expr> raised(Set<Expr> loose, String maker, String own, Bound reader) throws SQLException {
        Set<Expr> raised = new HashSet<>();
        for (Meeting meeting : meetings) {
            // A lone literal yields to whatever it is compared with, if that is a text at all.
            if (meeting.shown()
                    || literals(meeting).size() > 1
                    || meeting.parts().stream().noneMatch(part -> isRival(query, part, maker))) {
                literals(meeting).stream().filter(loose::contains).forEach(raised::add);
            }
        }
        boolean clash = false;
        boolean shown = false;
        for (Meeting meeting : meetings) {
            if (!Collections.disjoint(meeting.parts(), raised)) {
                clash |= meeting.parts().stream().anyMatch(part -> isRival(query, part, maker));
                shown |= meeting.shown();
            }
        }
        // Between equals, as with the reader's literals and DATE_FORMAT, a binary collation or a wider character set
        // wins.
        String charset = Collation.charsetOf(maker);
        boolean prevails = Collation.charsetOf(own).equals(charset)
                ? !own.endsWith("_bin")
                : charset.equals("utf8mb4") && !own.equals("binary");
        if (clash || (!raised.isEmpty() && !prevails) || (shown && meetsRival(reader, maker))) {
            throw KerfException.refused(
                    "the view " + view.table() + " under the collation " + own,
                    "over shards, its texts cannot both keep " + maker
                            + " and yield to another. SET collation_connection = " + maker);
        }
        return raised;
    }

    /** Whether a column of the view that may hold its literals meets a text of another collation. */
    private boolean meetsRival(Bound reader, String maker) throws SQLException {
        Set<String> names = view.schema().orElseThrow().columns().stream()
                .filter(column ->
                        column.collation() != null && column.collation().name().equals(maker))
                .map(column -> column.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
        Predicate<Expr> ofView = part -> part instanceof Expr.Star
                || (part instanceof Expr.Column column
                        && reader.column(column)
                                .map(found -> found.table() == view
                                        && names.contains(found.column().name().toLowerCase(Locale.ROOT)))
                                .orElse(true));
        return reader.all(From.Join.class).stream()
                        .anyMatch(join -> join.natural()
                                || join.using().stream()
                                        .anyMatch(name ->
                                                names.contains(name.name().toLowerCase(Locale.ROOT))))
                || new Meetings(reader).all.stream().anyMatch(meeting -> meeting.parts().stream()
                        .filter(ofView)
                        .anyMatch(mine -> meeting.parts().stream()
                                .anyMatch(other -> !other.equals(mine) && isRival(reader, other, maker))));
    }

    /** Whether it may be a text that outranks a literal, and has another collation. */
    private boolean isRival(Bound statement, Expr part, String maker) {
        Collation collation = Meetings.collation(statement, part);
        if (collation != null || part instanceof Expr.Literal || (statement == query && casts.contains(part))) {
            return collation != null && !collation.name().equals(maker);
        }
        return !(part instanceof Expr.Column || part instanceof Expr.Star)
                || statement.scans().stream()
                        .flatMap(scan -> scan.schema().stream())
                        .flatMap(table -> table.columns().stream())
                        .anyMatch(column -> column.collation() != null
                                && !column.collation().name().equals(maker));
    }

    private static List<Expr> literals(Meeting meeting) {
        return meeting.parts().stream().filter(Expr.Literal.class::isInstance).toList();
    }

    private static boolean isAscii(String text) {
        return text.chars().allMatch(c -> c < 0x80);
    }

    private static String encoded(String literal, String charset, Reading reading, String source) throws SQLException {
        boolean same = charset.matches("utf8.*|latin\\d|ascii") && isAscii(literal);
        return same
                ? literal
                : "x'"
                        + reading.rows(source, "SELECT HEX(CONVERT(_utf8mb4 " + literal + " USING " + charset + "))")
                                .get(0)
                                .text(0)
                        + "'";
    }
}
