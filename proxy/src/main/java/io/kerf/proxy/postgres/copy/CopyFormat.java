package io.kerf.proxy.postgres.copy;

import io.kerf.proxy.postgres.wire.Encoding;
import io.kerf.proxy.postgres.wire.ServerError;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The options of a COPY, checked. */
final class CopyFormat {
    static final byte[] SIGNATURE = "PGCOPY\n\377\r\n\0".getBytes(StandardCharsets.ISO_8859_1);

    private static final Set<String> ANY = Set.of("format", "freeze", "encoding");
    private static final Set<String> TEXTUAL = Set.of("delimiter", "null", "header");
    private static final Set<String> CSV = Set.of("quote", "escape", "force_quote", "force_not_null", "force_null");
    private static final String UNSUPPORTED = "0A000";
    private static final String INVALID = "22023";

    final List<String> columns;
    final boolean csv;
    final byte delimiter;
    final byte quote;
    final byte escape;
    final byte[] nullText;
    final boolean header;
    final boolean matchesHeader;
    final BitSet forceQuote;
    final BitSet forceNotNull;
    final BitSet forceNull;

    private final boolean binary;
    private final Encoding encoding;
    private final Map<String, List<String>> options;

    CopyFormat(CopyStatement statement, List<String> columns, Encoding ofClient) throws ServerError {
        this.columns = columns;
        options = statement.options();
        String format = text("format", "text");
        binary = format.equals("binary");
        csv = format.equals("csv");
        if (!binary && !csv && !format.equals("text")) {
            throw new ServerError(INVALID, "COPY format \"" + format + "\" not recognized");
        }
        checkNames(statement.in());
        encoding = binary || !options.containsKey("encoding") ? ofClient : Encoding.named(text("encoding", ""));

        delimiter = character("delimiter", csv ? "," : "\t");
        quote = character("quote", "\"");
        escape = character("escape", text("quote", "\""));
        String nulls = text("null", csv ? "" : "\\N");
        nullText = nulls.getBytes(StandardCharsets.UTF_8);
        matchesHeader = statement.in() && text("header", "").equalsIgnoreCase("match");
        header = matchesHeader || truth("header");
        // Rows are not frozen, which only makes them visible sooner.
        truth("freeze");
        forceQuote = chosen("force_quote");
        forceNotNull = chosen("force_not_null");
        forceNull = chosen("force_null");
        checkCharacters(nulls);
    }

    boolean isBinary() {
        return binary;
    }

    /** That of the fields. Text is cut up and put together in UTF-8, where no byte of a character looks like a delimiter. */
    Encoding encoding() {
        return binary ? encoding : Encoding.UTF8;
    }

    /** That of the client's text. */
    Encoding fileEncoding() {
        return encoding;
    }

    private void checkNames(boolean in) throws ServerError {
        for (String name : options.keySet()) {
            if (!ANY.contains(name) && !TEXTUAL.contains(name) && !CSV.contains(name)) {
                throw new ServerError("42601", "option \"" + name + "\" not recognized");
            }
            String shown = name.replace('_', ' ');
            if (binary && TEXTUAL.contains(name) && !(name.equals("header") && !truth(name))) {
                throw new ServerError("42601", "cannot specify " + name.toUpperCase(Locale.ROOT) + " in BINARY mode");
            }
            if (!csv && CSV.contains(name)) {
                throw new ServerError(UNSUPPORTED, "COPY " + shown + " available only in CSV mode");
            }
            if (name.startsWith("force") && in == name.equals("force_quote")) {
                throw new ServerError(
                        UNSUPPORTED, "COPY " + shown + " only available using COPY " + (in ? "TO" : "FROM"));
            }
        }
    }

    private void checkCharacters(String nulls) throws ServerError {
        if (delimiter == '\n' || delimiter == '\r' || nulls.contains("\n") || nulls.contains("\r")) {
            throw new ServerError(
                    INVALID, "COPY delimiter and null representation cannot use newline or carriage return");
        }
        if (!csv && String.valueOf((char) delimiter).matches("[\\\\.a-z0-9]")) {
            throw new ServerError(INVALID, "COPY delimiter cannot be \"" + (char) delimiter + "\"");
        }
        if (csv && delimiter == quote) {
            throw new ServerError(INVALID, "COPY delimiter and quote must be different");
        }
        if (nulls.indexOf(delimiter) >= 0 || (csv && nulls.indexOf(quote) >= 0)) {
            throw new ServerError(UNSUPPORTED, "COPY delimiter and quote must not appear in the NULL specification");
        }
    }

    private String text(String option, String otherwise) {
        return String.join(",", options.getOrDefault(option, List.of(otherwise)));
    }

    private boolean truth(String option) throws ServerError {
        return switch (text(option, "false").toLowerCase(Locale.ROOT)) {
            case "true", "on", "1" -> true;
            case "false", "off", "0" -> false;
            default -> throw new ServerError("42601", option + " requires a Boolean value");
        };
    }

    private byte character(String option, String otherwise) throws ServerError {
        String text = text(option, otherwise);
        if (text.length() != 1 || text.charAt(0) > 0x7F) {
            throw new ServerError(UNSUPPORTED, "COPY " + option + " must be a single one-byte character");
        }
        return (byte) text.charAt(0);
    }

    private BitSet chosen(String option) throws ServerError {
        BitSet chosen = new BitSet();
        for (String name : options.getOrDefault(option, List.of())) {
            if (name.equals("*")) {
                chosen.set(0, columns.size());
            } else if (columns.contains(name)) {
                chosen.set(columns.indexOf(name));
            } else {
                throw new ServerError(
                        "42P10", option.toUpperCase(Locale.ROOT) + " column \"" + name + "\" not referenced by COPY");
            }
        }
        return chosen;
    }
}
