package io.kerf.engine.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One line of SHOW RULES: a named part of a rule, or a whole setting.
 *
 * @param definition in YAML's flow style, with secrets masked
 */
public record RuleEntry(
        String rule, String section, @Nullable String name, String definition) {
    /** Aliases can make a small file stand for much. */
    private static final int MAX_LENGTH = 10_000;

    static List<RuleEntry> of(@Nullable Yaml rules) {
        List<RuleEntry> entries = new ArrayList<>();
        if (rules instanceof Yaml.Sequence list) {
            list.items().forEach(rule -> add(String.valueOf(rule.tag()), rule, entries));
        }
        return entries;
    }

    private static void add(String tag, Yaml rule, List<RuleEntry> entries) {
        Map<String, Yaml.Member> sections = members(rule);
        if (sections.isEmpty()) {
            entries.add(new RuleEntry(tag, "", null, ""));
        }
        sections.forEach((section, member) -> {
            Map<String, Yaml.Member> parts = members(member.value());
            if (parts.isEmpty() || Secrets.isSecretRuleKey(section)) {
                entries.add(new RuleEntry(tag, section, null, shown(section, member.value())));
            } else {
                parts.forEach(
                        (name, part) -> entries.add(new RuleEntry(tag, section, name, shown(name, part.value()))));
            }
        });
    }

    private static Map<String, Yaml.Member> members(Yaml value) {
        return value instanceof Yaml.Mapping mapping ? mapping.members() : Map.of();
    }

    private static String shown(String key, Yaml value) {
        StringBuilder text = new StringBuilder();
        write(key, value, text);
        return text.toString();
    }

    /** A mapping under a secret-sounding key may be a table called tokens, so only its own keys decide. */
    private static void write(String key, Yaml value, StringBuilder text) {
        if (text.length() > MAX_LENGTH) {
            return;
        }
        if (value instanceof Yaml.Scalar scalar) {
            text.append(Secrets.maskRuleValue(key, Objects.requireNonNullElse(scalar.text(), "")));
        } else if (value instanceof Yaml.Sequence list) {
            String separator = "";
            text.append('[');
            for (Yaml item : list.items()) {
                write(key, item, text.append(separator));
                separator = ", ";
            }
            text.append(']');
        } else {
            String separator = "";
            text.append('{');
            for (Map.Entry<String, Yaml.Member> member : members(value).entrySet()) {
                write(
                        member.getKey(),
                        member.getValue().value(),
                        text.append(separator).append(member.getKey()).append(": "));
                separator = ", ";
            }
            text.append('}');
        }
    }
}
