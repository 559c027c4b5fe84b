package io.kerf.plugin.shadow;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.bind.Effect;
import io.kerf.api.bind.TableScan;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Redirect;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Statement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out, for each plan, what its side depends on. It comes before read/write splitting, and so sees whole groups. */
final class ShadowRouter implements SQLRouter {
    private static final Set<String> ROW_VERBS =
            Set.of("SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "LOAD", "COPY");
    private static final Set<String> SCHEMA_VERBS =
            Set.of("CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "COMMENT", "SHOW");

    /** An EXECUTE by name runs what a PREPARE has shown already. */
    private static final Pattern COMPUTES = Pattern.compile(
            "(?i)\\bPREPARE\\s++\\S++\\s++FROM\\b|\\bEXECUTE\\s++IMMEDIATE\\b|(?s:^DO\\b.*\\bEXECUTE\\b)");

    private static final Pattern LITERAL_SQL = Pattern.compile(
            "(?is)(?:PREPARE\\s++\\S++\\s++FROM|EXECUTE\\s++IMMEDIATE)\\s*+'(?:[^'\\\\]++|'')*+'\\s*+(?:USING\\b[^;]*+)?");

    private final ShadowRule rule;

    ShadowRouter(ShadowRule rule) {
        this.rule = rule;
    }

    @Override
    public int order() {
        return 300;
    }

    @Override
    public Optional<Redirect> redirect(BoundStatement statement) throws SQLException {
        if (rule.shadows().isEmpty() || readsOnlyTheCatalog(statement)) {
            return Optional.empty();
        }
        Map<String, String> shadows = new HashMap<>(rule.shadows());
        List<ShadowRedirect.Witness> witnesses = new ArrayList<>();
        boolean takesHint = rule.hintedByDefault() || (statement.tables().isEmpty() && rule.takesHintsAnywhere());
        for (TableScan scan : statement.tables()) {
            ShadowRule.Table table = rule.tables().get(scan.name().last().name());
            if (table != null) {
                shadows.putAll(table.shadows());
                takesHint |= table.hinted();
                requireColumns(scan, table);
                witness(scan, table.columns(), statement).ifPresent(witnesses::add);
                continue;
            }
            Reach reach = Reach.ofView(scan, statement.catalog());
            for (ShadowRule.Table viewed : reached(reach)) {
                shadows.putAll(viewed.shadows());
                takesHint |= viewed.hinted();
                List<Algorithm.ByColumn> shown = new ArrayList<>();
                boolean hidden = false;
                for (Algorithm.ByColumn algorithm : viewed.columns()) {
                    List<String> names = Renames.behind(scan, reach, algorithm.column(), statement.catalog());
                    names.forEach(name -> shown.add(algorithm.on(name)));
                    hidden |= names.isEmpty();
                }
                if (hidden && scan.written()) {
                    witnesses.add(
                            doubt("a column that the view " + scan.name().last().name() + " hides"));
                }
                witness(scan, shown, statement).map(ShadowRouter::throughView).ifPresent(witnesses::add);
            }
        }
        if (!definesSchema(statement.syntax())) {
            Reach called = Reach.ofCalls(statement);
            for (ShadowRule.Table table : reached(called)) {
                takesHint |= table.hinted();
                if (!table.columns().isEmpty()) {
                    witnesses.add(doubt("a column that " + String.join(" or ", called.routines()) + " can reach"));
                }
            }
            if (statement.syntax() instanceof Statement.Unparsed unparsed) {
                opaque(unparsed, statement).ifPresent(witnesses::add);
            }
        }
        boolean reads = statement.effect() == Effect.READ && !(statement.syntax() instanceof Statement.Unparsed);
        ShadowRedirect.Hinted hinted = takesHint
                ? ShadowRedirect.Hinted.SHADOW
                : reads ? ShadowRedirect.Hinted.NOTHING : ShadowRedirect.Hinted.REFUSED;
        if (witnesses.isEmpty() && hinted == ShadowRedirect.Hinted.NOTHING) {
            return Optional.empty();
        }
        int rows = statement.syntax() instanceof Dml.Insert insert && insert.source() instanceof QueryBody.Values values
                ? values.rows().size()
                : 1;
        return Optional.of(new ShadowRedirect(shadows, witnesses, hinted, rows));
    }

    /** Kerf describes the logical database by production's catalog. */
    private static boolean readsOnlyTheCatalog(BoundStatement statement) {
        return statement.effect() == Effect.READ
                && !statement.tables().isEmpty()
                && statement.tables().stream().allMatch(TableScan::isSystem);
    }

    private static Optional<ShadowRedirect.Witness> witness(
            TableScan scan, List<Algorithm.ByColumn> algorithms, BoundStatement statement) {
        Dml write = writeAround(scan, statement);
        Map<String, List<Predicate<Object>>> tests = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Algorithm.ByColumn algorithm : algorithms) {
            if ((write != null && algorithm.operation().equals(operation(write)))
                    || (!scan.written() && algorithm.operation().equals("select"))) {
                tests.computeIfAbsent(algorithm.column(), column -> new ArrayList<>())
                        .add(algorithm.marks());
            }
        }
        List<Marker> markers = new ArrayList<>();
        for (Map.Entry<String, List<Predicate<Object>>> column : tests.entrySet()) {
            TypeFamily family = scan.schema()
                    .flatMap(schema -> schema.column(column.getKey()))
                    .map(ColumnSchema::family)
                    .orElse(null);
            markers.add(new Marker(
                    scan,
                    column.getKey(),
                    Renames.within(statement.syntax(), column.getKey()),
                    family,
                    column.getValue()));
        }
        List<Evidence> evidence = markers.stream()
                .map(marker -> scan.written() && write instanceof Dml.Insert insert
                        ? InsertedValues.evidence(marker, insert, statement)
                        : Conditions.evidence(marker, statement))
                .toList();
        String subject = markers.stream().map(Marker::describe).collect(Collectors.joining(" or "));
        return markers.isEmpty() ? Optional.empty() : Optional.of(new ShadowRedirect.Witness(subject, evidence));
    }

    private List<ShadowRule.Table> reached(Reach reach) {
        return rule.tables().entrySet().stream()
                .filter(table -> reach.includes(table.getKey()))
                .map(Map.Entry::getValue)
                .toList();
    }

    private static ShadowRedirect.Witness doubt(String subject) {
        return new ShadowRedirect.Witness(subject, List.of((execution, row) -> Side.DOUBT));
    }

    /** A view's column that seems to be the marker may be another one, so a mark there only raises doubt. */
    private static ShadowRedirect.Witness throughView(ShadowRedirect.Witness witness) {
        Evidence evidence = (execution, row) -> {
            Side side = witness.side(execution, row);
            return side == Side.SHADOW || side == Side.DOUBT ? Side.DOUBT : Side.UNMARKED;
        };
        return new ShadowRedirect.Witness(
                witness.subject() + " behind a view (name the table, or say SHADOW=true, for test traffic)",
                List.of(evidence));
    }

    /** With a misspelt column nothing would ever be marked, and all test traffic would reach production. */
    private static void requireColumns(TableScan scan, ShadowRule.Table table) throws KerfException {
        for (Algorithm.ByColumn algorithm : table.columns()) {
            if (scan.schema().isPresent()
                    && scan.schema().get().column(algorithm.column()).isEmpty()) {
                throw new KerfException(
                        ErrorCode.BAD_CONFIGURATION,
                        "!SHADOW knows the test traffic of "
                                + scan.name().last().name() + " by the column " + algorithm.column()
                                + ", which the table does not have");
            }
        }
    }

    /** The innermost write that a table is a part of; in PostgreSQL that may be within WITH. */
    private static @Nullable Dml writeAround(TableScan scan, BoundStatement statement) {
        Dml innermost = null;
        for (Node node : statement.syntax().descendants()) {
            if (node instanceof Dml dml && dml.span().contains(scan.name().span())) {
                innermost = dml;
            }
        }
        return innermost;
    }

    private static String operation(Dml write) {
        return write instanceof Dml.Insert ? "insert" : write instanceof Dml.Update ? "update" : "delete";
    }

    private static boolean definesSchema(Statement statement) {
        return statement instanceof Ddl
                || (statement instanceof Statement.Unparsed unparsed
                        && words(unparsed).stream().limit(1).anyMatch(SCHEMA_VERBS::contains));
    }

    private static List<String> words(Statement.Unparsed statement) {
        return statement.words().stream()
                .map(word -> word.name().toUpperCase(Locale.ROOT))
                .toList();
    }

    /** A statement that Kerf cannot parse may hold any value, and SQL that it computes may name any table. */
    private Optional<ShadowRedirect.Witness> opaque(Statement.Unparsed unparsed, BoundStatement statement) {
        List<String> words = words(unparsed);
        String text = statement.text(unparsed.span());
        boolean computes =
                COMPUTES.matcher(text).find() && !LITERAL_SQL.matcher(text).matches();
        return rule.tables().entrySet().stream()
                .filter(table -> !table.getValue().columns().isEmpty())
                .map(Map.Entry::getKey)
                .filter(table -> computes
                        || (words.contains(table.toUpperCase(Locale.ROOT)) && !Collections.disjoint(words, ROW_VERBS)))
                .findFirst()
                .map(table ->
                        doubt("a column of " + table + " in SQL that Kerf cannot " + (computes ? "see" : "parse")));
    }
}
