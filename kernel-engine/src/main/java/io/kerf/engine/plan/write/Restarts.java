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
import io.kerf.engine.write.Serial;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the counters that DDL starts anew: by emptying their table, or by giving their next value. */
final class Restarts {
    private static final Pattern RESTART = Pattern.compile("(?i)\\bRESTART\\b|\\bAUTO_INCREMENT\\s*=?\\s*[0-9]");
    private static final Pattern SEQUENCE =
            Pattern.compile("(?is)\\bSEQUENCE\\s+(?:IF\\s+EXISTS\\s+)?((?:\"[^\"]*+\"|[^\\s\"])++)");

    private static final Pattern DROP = Pattern.compile("(?i)\\bDROP\\b");

    private Restarts() {}

    private static boolean stopsCounting(Ddl.AlterTable alter, Counter counter) {
        String column = counter.column().column().name();
        for (Alteration action : alter.alterations()) {
            String words = action instanceof Alteration.Other other
                    ? other.words().stream().map(Identifier::name).collect(Collectors.joining(" "))
                    : "";
            if ((action instanceof Alteration.DropColumn drop
                            && drop.name().name().equalsIgnoreCase(column))
                    || words.matches("(?i)ALTER( COLUMN)? " + Pattern.quote(column) + " DROP (DEFAULT|IDENTITY).*")) {
                return true;
            }
        }
        return false;
    }

    static List<Counter.Restart> of(Ddl statement, Binder context, Defaults defaults, Call call) throws SQLException {
        String sql = call.text().sql();
        boolean says = RESTART.matcher(sql).find();
        List<Name> names = List.of();
        if (statement instanceof Ddl.DropTable drop) {
            names = drop.tables();
        } else if (statement instanceof Ddl.Truncate truncate
                && (says || context.catalog().dialect() == Dialect.MYSQL)) {
            names = truncate.tables();
        } else if (statement instanceof Ddl.AlterTable alter
                && (says || DROP.matcher(sql).find())) {
            names = List.of(alter.table());
        }
        List<Counter.Restart> restarts = new ArrayList<>();
        for (Name name : names) {
            if (context.placer().isSpread(name.last().name())) {
                Binder binder = context.blank();
                Scan table = binder.table(name, false, true);
                for (Counter counter : defaults.counters(binder.bind(), table)) {
                    if (says || !(statement instanceof Ddl.AlterTable alter) || stopsCounting(alter, counter)) {
                        restarts.add(counter.restart(true, call));
                    }
                }
            }
        }
        Matcher sequence = SEQUENCE.matcher(sql);
        if (says
                && statement instanceof Ddl.Other other
                && other.verb().equals("ALTER")
                && sequence.find(other.span().start())) {
            Serial serial = Serial.find(sequence.group(1), context);
            Counter counter =
                    serial == null ? null : defaults.counter(context.blank().bind(), serial.table(), serial.column());
            if (counter != null) {
                restarts.add(counter.restart(false, call));
            }
        }
        return restarts;
    }
}
