package io.kerf.engine.parse;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Scripts;
import io.kerf.engine.lex.Syntax;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The statements in the test resources. */
final class Corpus {
    private Corpus() {}

    static List<String> of(Dialect dialect) throws IOException, SQLException {
        List<String> statements = new ArrayList<>();
        for (String file : List.of("common", dialect.name().toLowerCase(Locale.ROOT))) {
            try (Reader reader =
                    new InputStreamReader(Corpus.class.getResourceAsStream(file + ".sql"), StandardCharsets.UTF_8)) {
                Scripts script = new Scripts(reader, Syntax.of(dialect));
                for (Scripts.Entry entry = script.next(); entry != null; entry = script.next()) {
                    statements.add(entry.sql());
                }
            }
        }
        return statements;
    }
}
