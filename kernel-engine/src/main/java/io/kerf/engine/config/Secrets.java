package io.kerf.engine.config;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps passwords out of messages, and out of SHOW RULES. */
final class Secrets {
    private static final String MASK = "***";
    private static final Pattern SECRET_NAME = Pattern.compile("(?i)password|passwd|pwd|secret|token");
    private static final Pattern OPTION = Pattern.compile("[?&;(,]([\\w.]+)=(?=([^&;)]+))");
    private static final Pattern USER_INFO = Pattern.compile("//[^:/@]*:(.+)@");

    private static final Pattern SECRET_RULE_KEY = Pattern.compile(
            "(?i)password|passwd|pwd|secret|token|credential|key-?value|salt|(api|access|private)[-_]?key");
    private static final Pattern IN_RULE_VALUE =
            Pattern.compile("(?i)(?<=(?:password|passwd|pwd|secret|token)=)[^&;\\s]+|(?<=//)[^/@\\s]*:[^/\\s]*(?=@)");

    private Secrets() {}

    static boolean isSecretRuleKey(String key) {
        return SECRET_RULE_KEY.matcher(key).find();
    }

    /** A value of a rule, as it may be shown. */
    static String maskRuleValue(String key, String value) {
        return isSecretRuleKey(key) ? MASK : IN_RULE_VALUE.matcher(value).replaceAll(MASK);
    }

    static String safeUrl(String url) {
        String safe = url;
        int authority = safe.indexOf("//");
        int at = safe.lastIndexOf('@');
        // An "@" after the first "name=" belongs to an option, and goes with the options.
        if (authority >= 0
                && at > authority
                && !OPTION.matcher(safe.substring(0, at)).find()) {
            safe = safe.substring(0, authority + 2) + safe.substring(at + 1);
        }
        return safe.split("[?;(&=]", 2)[0];
    }

    static String redact(String message, SourceConfig source) {
        List<String> secrets = new ArrayList<>();
        Matcher option = OPTION.matcher(source.url());
        while (option.find()) {
            if (SECRET_NAME.matcher(option.group(1)).find()) {
                secrets.add(option.group(2));
            }
        }
        Matcher user = USER_INFO.matcher(source.url());
        if (user.find()) {
            secrets.add(user.group(1));
        }
        source.driverProperties().forEach((name, value) -> {
            if (SECRET_NAME.matcher(name).find()) {
                secrets.add(value);
            }
        });
        if (source.password() != null) {
            secrets.add(source.password());
        }
        String safe = source.url().isEmpty() ? message : message.replace(source.url(), source.safeUrl());
        for (String secret : secrets) {
            if (!secret.isEmpty()) {
                // Whole words only: masking a short password inside other words would spell it out.
                safe = safe.replaceAll("(?<!\\w)" + Pattern.quote(secret) + "(?!\\w)", MASK);
            }
        }
        return safe;
    }
}
