package io.kerf.proxy.postgres.type;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The binary forms of arrays, composites and ranges, from the text that a server writes. */
final class Containers {
    private static final Pattern LOWER_BOUND = Pattern.compile("\\[(-?\\d+):");
    private static final int EMPTY = 1;
    private static final int LOWER_INCLUDED = 2;
    private static final int UPPER_INCLUDED = 4;
    private static final int NO_LOWER = 8;
    private static final int NO_UPPER = 16;

    private Containers() {}

    private static final class Items {
        final String text;
        int at;
        boolean quoted;

        Items(String text, int at) {
            this.text = text;
            this.at = at;
        }

        /** Reads up to one of these characters outside quotes, and stays before it. */
        String next(String ends) {
            StringBuilder item = new StringBuilder();
            boolean within = false;
            quoted = false;
            while (within || ends.indexOf(text.charAt(at)) < 0) {
                char c = text.charAt(at++);
                if (c == '\\' || (c == '"' && within && text.charAt(at) == '"')) {
                    item.append(text.charAt(at++));
                } else if (c == '"') {
                    within = !within;
                    quoted = true;
                } else {
                    item.append(c);
                }
            }
            return item.toString();
        }

        /** A field or a bound, which is null if nothing is written. It moves past the character that ends it. */
        @Nullable
        String part(String ends) {
            String item = next(ends);
            at++;
            return item.isEmpty() && !quoted ? null : item;
        }
    }

    /** An array or a composite with other texts in it. */
    static String renamed(String text, boolean array, List<StoredNames.@Nullable Renaming> parts) throws SQLException {
        Items items = new Items(text, array ? text.indexOf('{') : 1);
        StringBuilder out = new StringBuilder().append(text, 0, items.at);
        for (int i = 0; items.at < text.length(); i++) {
            int start = items.at;
            String item = items.next(array ? "{,}" : ",)");
            StoredNames.Renaming part = array ? parts.get(0) : i < parts.size() ? parts.get(i) : null;
            String name = part == null || item.isEmpty() ? item : part.of(item);
            if (name.equals(item)) {
                out.append(text, start, items.at);
            } else {
                boolean quoted = items.quoted || name.matches("(?s).*[\\s\"].*");
                out.append(quoted ? '"' + name.replaceAll("[\"\\\\]", array ? "\\\\$0" : "$0$0") + '"' : name);
            }
            out.append(text.charAt(items.at++));
        }
        return out.toString();
    }

    static BinaryForm array(int elementType, char delimiter, BinaryForm element) {
        String ends = delimiter + "}";
        return (text, out) -> {
            int open = text.indexOf('{');
            int dimensions = 0;
            while (text.charAt(open + dimensions) == '{') {
                dimensions++;
            }
            int header = out.writerIndex();
            boolean empty = text.equals("{}");
            out.writeInt(empty ? 0 : dimensions).writeInt(0).writeInt(elementType);
            if (empty) {
                return;
            }
            Matcher bounds = LOWER_BOUND.matcher(text).region(0, open);
            for (int i = 0; i < dimensions; i++) {
                out.writeInt(0).writeInt(bounds.find() ? Integer.parseInt(bounds.group(1)) : 1);
            }
            int[] lengths = new int[dimensions];
            int depth = -1;
            for (Items items = new Items(text, open); items.at < text.length(); ) {
                char c = text.charAt(items.at);
                if (c == '{') {
                    lengths[++depth] = 1;
                } else if (c == delimiter) {
                    lengths[depth]++;
                } else if (c == '}') {
                    out.setInt(header + 12 + 8 * depth, lengths[depth]);
                    depth--;
                } else {
                    String item = items.next(ends);
                    boolean missing = !items.quoted && item.equals("NULL");
                    if (missing) {
                        out.setInt(header + 4, 1);
                    }
                    element.writeCounted(missing ? null : item, out);
                    continue;
                }
                items.at++;
            }
        };
    }

    /** The catalog's arrays of numbers, which count from 0. */
    static BinaryForm vector(int elementType, BinaryForm element) {
        return (text, out) -> {
            List<String> items = text.isEmpty() ? List.of() : List.of(text.split(" ", -1));
            out.writeInt(1)
                    .writeInt(0)
                    .writeInt(elementType)
                    .writeInt(items.size())
                    .writeInt(0);
            for (String item : items) {
                element.writeCounted(item, out);
            }
        };
    }

    static BinaryForm composite(List<Integer> types, List<BinaryForm> fields) {
        return (text, out) -> {
            out.writeInt(fields.size());
            Items items = new Items(text, 1);
            for (int i = 0; i < fields.size(); i++) {
                fields.get(i).writeCounted(items.part(",)"), out.writeInt(types.get(i)));
            }
            if (items.at < text.length() && !fields.isEmpty()) {
                throw new IllegalArgumentException("the type has gained a field");
            }
        };
    }

    static BinaryForm range(BinaryForm bound) {
        return (text, out) -> {
            if (text.equals("empty")) {
                out.writeByte(EMPTY);
                return;
            }
            Items items = new Items(text, 1);
            String lower = items.part(",");
            String upper = items.part(")]");
            out.writeByte((text.startsWith("[") ? LOWER_INCLUDED : 0)
                    | (text.endsWith("]") ? UPPER_INCLUDED : 0)
                    | (lower == null ? NO_LOWER : 0)
                    | (upper == null ? NO_UPPER : 0));
            if (lower != null) {
                bound.writeCounted(lower, out);
            }
            if (upper != null) {
                bound.writeCounted(upper, out);
            }
        };
    }

    static BinaryForm multirange(BinaryForm range) {
        return (text, out) -> {
            List<String> ranges = new ArrayList<>();
            Items items = new Items(text, 1);
            while (items.at < text.length() - 1) {
                int start = items.at;
                items.part(")]");
                ranges.add(text.substring(start, items.at++));
            }
            out.writeInt(ranges.size());
            for (String each : ranges) {
                range.writeCounted(each, out);
            }
        };
    }
}
