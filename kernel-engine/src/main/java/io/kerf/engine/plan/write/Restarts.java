package io.kerf.engine.plan.write;

import io.kerf.api.sql.Alteration;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.write.Counter;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.Rewind;
import io.kerf.engine.write.Serial;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the counters that DDL starts anew: by emptying their table, by giving their next value, or by ending them. */
final class Restarts {
    private static final Pattern RESTART_IDENTITY = Pattern.compile("(?i)\\bRESTART\\s+IDENTITY\\b");
    private static final Pattern RESTART_SEQUENCE =
            Pattern.compile("(?is)\\bSEQUENCE\\s+(?:IF\\s+EXISTS\\s+)?((?:\"[^\"]*+\"|[^\\s\"])++).*?\\sRESTART\\b");

    private Restarts() {}

    static List<Rewind.Restart> of(Ddl statement, Binder context, Defaults defaults, Call call) throws SQLException {
        String sql = call.text().sql();
        List<Rewind.Restart> restarts = new ArrayList<>();
        for (Name name : tables(statement, sql, context.catalog().dialect())) {
            if (context.placer().isSpread(name.last().name())) {
                Binder binder = context.blank();
                Scan table = binder.table(name, false, true);
                for (Counter counter : defaults.counters(binder.unresolved(), table)) {
                    if (!(statement instanceof Ddl.AlterTable alter)
                            || restarts(
                                    alter,
                                    context.catalog().dialect(),
                                    Pattern.quote(counter.column().column().name()))) {
                        restarts.add(Rewind.restart(counter, true, call));
                    }
                }
            }
        }
        Matcher sequence = RESTART_SEQUENCE.matcher(sql);
        if (statement instanceof Ddl.Other other
                && other.verb().equals("ALTER")
                && other.kind().equals("SEQUENCE")
                && sequence.find(other.span().start())) {
            Serial serial = Serial.find(sequence.group(1), context);
            Counter counter = serial == null
                    ? null
                    : defaults.counter(context.blank().unresolved(), serial.table(), serial.column());
            if (counter != null) {
                restarts.add(Rewind.restart(counter, false, call));
            }
        }
        return restarts;
    }

    private static List<Name> tables(Ddl statement, String sql, Dialect dialect) {
        if (statement instanceof Ddl.DropTable drop) {
            return drop.tables();
        }
        if (statement instanceof Ddl.Truncate truncate
                && (dialect == Dialect.MYSQL || RESTART_IDENTITY.matcher(sql).find())) {
            return truncate.tables();
        }
        if (statement instanceof Ddl.CreateTable create && create.orReplace()) {
            return List.of(create.table());
        }
        return statement instanceof Ddl.AlterTable alter && restarts(alter, dialect, ".+")
                ? List.of(alter.table())
                : List.of();
    }

    /** {@code column} is a pattern. */
    private static boolean restarts(Ddl.AlterTable alter, Dialect dialect, String column) {
        Pattern restarting = Pattern.compile(
                "(?is)(DROP %1$s|(?!ALTER )(.* )?AUTO_INCREMENT( .*)?|ALTER( COLUMN)? %1$s (DROP (DEFAULT|IDENTITY)|(.* )?RESTART)( .*)?)"
                        .formatted(column));
        for (Alteration action : alter.alterations()) {
            String words = action instanceof Alteration.DropColumn drop
                    ? "DROP " + drop.name().name()
                    : action instanceof Alteration.Other other
                            ? other.words().stream().map(Identifier::name).collect(Collectors.joining(" "))
                            : "";
            if (action instanceof Alteration.ChangeColumn changed
                    && dialect == Dialect.MYSQL
                    && !changed.column().autoIncrement()) {
                words = "DROP " + changed.name().name();
            }
            if (restarting.matcher(words).matches()) {
                return true;
            }
        }
        return false;
    }
}
