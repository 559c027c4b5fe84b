package example.tag;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.bind.BoundStatement;
import io.kerf.api.config.Setting;
import io.kerf.api.config.Settings;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SQLRewriter;
import io.kerf.api.rewrite.SqlText;
import java.sql.SQLException;

public final class TagPlugin implements KerfPlugin {
    @Override
    public String name() {
        return "tag";
    }

    @Override
    public void install(Settings settings, Registry registry) throws SQLException {
        Setting rule = settings.rule("TAG");
        if (rule.isPresent()) {
            Setting application = rule.get("application");
            // It goes into SQL, so it must not be able to end the comment.
            if (!application.text().matches("[\\w.-]+")) {
                throw application.error("may have only letters, digits, dots and hyphens");
            }
            registry.addRewriter(new Rewriter(900, SqlText.of("/* application=" + application.text() + " */ ")));
        }
    }

    private record Rewriter(int order, SqlText comment) implements SQLRewriter {
        @Override
        public void rewrite(BoundStatement statement, Edits edits) {
            edits.insert(statement.syntax().span().start(), comment);
        }
    }
}
