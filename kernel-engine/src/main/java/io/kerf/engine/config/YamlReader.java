package io.kerf.engine.config;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/**
 * Builds a tree from the parser's events, so that depth and aliases are bounded while reading and no tag can construct
 * anything. Its errors quote nothing that could be part of a password.
 */
final class YamlReader {
    static final int MAX_LENGTH = 4 << 20;
    private static final int MAX_DEPTH = 50;

    /** A value takes up to 200 bytes while it is read. */
    private static final long MAX_VALUES =
            Math.min(1_000_000, Runtime.getRuntime().maxMemory() / 512);

    private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");
    private static final Pattern CORE_TAG = Pattern.compile("tag:yaml.org,2002:(str|int|bool|float|map|seq)");
    private static final String QUOTE_IT = "; a value that starts with one of * & ! % @ ` needs quotes";
    private static final String NO_BREAK =
            "on or just above this line is a no-break space, as pasted from a web page; type a plain one";

    /** An anchor's value, with its size and depth once its own aliases are expanded. */
    private record Anchored(Yaml value, int size, int height) {}

    private final String file;
    private final Placeholders placeholders;
    private final Iterator<Event> events;
    private final Map<String, Anchored> anchors = new HashMap<>();
    private int values;
    private int deepest;

    private YamlReader(String text, String file, Placeholders.Type type) {
        this.file = file;
        this.placeholders = new Placeholders(type);
        String hidden = placeholders.hide(text);
        LoadSettings settings = LoadSettings.builder()
                .setCodePointLimit(Integer.MAX_VALUE)
                .setBufferSize(hidden.length() + 2)
                .build();
        this.events = new Parse(settings).parseString(hidden).iterator();
    }

    static Yaml read(String text, String file, Placeholders.Type type) throws KerfException {
        if (text.length() > MAX_LENGTH) {
            throw tooLarge(file);
        }
        try {
            return new YamlReader(text, file, type).document();
        } catch (MarkedYamlEngineException e) {
            // Never the cause: its message quotes the line.
            int line = e.getProblemMark().map(mark -> mark.getLine() + 1).orElse(1);
            int start = e.getContextMark().map(mark -> mark.getLine() + 1).orElse(line);
            if (text.lines().limit(line).skip(Math.max(0, start - 2)).anyMatch(YamlReader::hasNoBreakSpace)) {
                throw error(file, line, "not valid YAML: " + NO_BREAK);
            }
            String within = start == line ? "" : " (in what starts on line " + start + ")";
            throw error(file, line, "not valid YAML: " + describe(e.getProblem()) + within);
        } catch (ReaderException e) {
            int at = Math.max(0, text.indexOf(e.getCodePoint()));
            int line = (int) text.substring(0, at + 1).lines().count();
            throw error(file, line, "not valid YAML: it has a control character; is the file saved as UTF-8?");
        } catch (YamlEngineException e) {
            throw new KerfException(ErrorCode.BAD_CONFIGURATION, file + ": not valid YAML");
        }
    }

    static KerfException tooLarge(String file) {
        return new KerfException(ErrorCode.BAD_CONFIGURATION, file + ": larger than the limit of 4 MiB");
    }

    static KerfException error(String file, int line, String message) {
        return new KerfException(ErrorCode.BAD_CONFIGURATION, file + ":" + line + ": " + message);
    }

    private static boolean hasNoBreakSpace(String text) {
        return text.indexOf('\u00a0') >= 0;
    }

    private static String describe(String problem) {
        if (problem.contains("TAB")) {
            return "a tab where YAML needs spaces";
        } else if (problem.startsWith("found character") || problem.contains("tag")) {
            return "an unexpected character" + QUOTE_IT;
        } else if (problem.contains("escape")) {
            return "a backslash in double quotes starts an escape; use single quotes";
        } else if (problem.startsWith("expected <block end>") || problem.contains("not allowed here")) {
            return "check the indentation, and quote any value that contains ': ' or starts with a bracket";
        } else if (problem.startsWith("expected ',' or")) {
            return "inside { } or [ ], separate items by commas, and quote a value that contains any of , { } [ ]";
        } else if (problem.startsWith("could not find expected ':'")) {
            return "a key needs a colon and a space after it";
        } else if (problem.contains("end of stream")) {
            return "a quote or bracket is never closed";
        }
        return "unexpected text" + QUOTE_IT;
    }

    private Yaml document() throws KerfException {
        Yaml root = new Yaml.Scalar(1, null, null);
        while (events.hasNext()) {
            if (events.next().getEventId() == Event.ID.DocumentStart) {
                Yaml next = value(events.next(), 0);
                if (root.isEmpty()) {
                    root = next;
                } else if (!next.isEmpty()) {
                    throw error(file, next.line(), "a second YAML document; remove the '---' before it");
                }
            }
        }
        return root;
    }

    private Yaml value(Event event, int depth) throws KerfException {
        int line = line(event);
        if (event instanceof AliasEvent alias) {
            Anchored target = anchors.get(alias.getAlias().getValue());
            if (target == null) {
                throw error(file, line, "this alias names no anchor that ends before it" + QUOTE_IT);
            }
            count(target.size(), depth + target.height(), line);
            return target.value();
        }
        int valuesBefore = values;
        int deepestBefore = deepest;
        deepest = 0;
        count(1, depth, line);
        String anchor =
                ((NodeEvent) event).getAnchor().map(name -> name.getValue()).orElse(null);
        if (anchor != null) {
            anchors.remove(anchor);
        }
        Yaml value;
        if (event instanceof ScalarEvent scalar) {
            if (anchor != null && scalar.isPlain() && scalar.getValue().isEmpty()) {
                throw error(file, line, "an anchor with no value" + QUOTE_IT);
            }
            value = scalar(scalar, line);
        } else {
            String tag = tag(((CollectionStartEvent) event).getTag(), line);
            value = event.getEventId() == Event.ID.MappingStart
                    ? new Yaml.Mapping(line, tag, members(depth + 1))
                    : new Yaml.Sequence(line, tag, items(depth + 1));
        }
        if (anchor != null) {
            anchors.put(anchor, new Anchored(value, values - valuesBefore, deepest - depth));
        }
        deepest = Math.max(deepest, deepestBefore);
        return value;
    }

    private void count(int size, int depth, int line) throws KerfException {
        values += size;
        deepest = Math.max(deepest, depth);
        if (depth > MAX_DEPTH) {
            throw error(file, line, "nested deeper than the limit of " + MAX_DEPTH + " levels");
        }
        if (values > MAX_VALUES) {
            throw error(
                    file,
                    line,
                    "more than the limit of " + MAX_VALUES + " values in this Java heap, once aliases are expanded");
        }
    }

    private Yaml scalar(ScalarEvent event, int line) throws KerfException {
        String text = placeholders.resolve(event.getValue(), message -> error(file, line, message));
        boolean none = event.isPlain() && (text.isEmpty() || NULLS.contains(event.getValue()));
        return new Yaml.Scalar(line, tag(event.getTag(), line), none ? null : text);
    }

    private @Nullable String tag(Optional<String> written, int line) throws KerfException {
        if (written.isEmpty() || CORE_TAG.matcher(written.get()).matches()) {
            return null;
        }
        if (!written.get().startsWith("!")) {
            throw error(file, line, "a tag cannot name a class or type: only rules have tags" + QUOTE_IT);
        }
        return written.get().substring(1);
    }

    private List<Yaml> items(int depth) throws KerfException {
        List<Yaml> items = new ArrayList<>();
        for (Event event = events.next(); event.getEventId() != Event.ID.SequenceEnd; event = events.next()) {
            items.add(value(event, depth));
        }
        return items;
    }

    private Map<String, Yaml.Member> members(int depth) throws KerfException {
        Map<String, Yaml.Member> members = new LinkedHashMap<>();
        Map<String, Integer> written = new HashMap<>();
        for (Event event = events.next(); event.getEventId() != Event.ID.MappingEnd; event = events.next()) {
            int line = line(event);
            if (!(value(event, depth) instanceof Yaml.Scalar scalar) || scalar.text() == null || scalar.tag() != null) {
                throw error(file, line, "a key must be plain text; quote a value that starts with '{'");
            }
            String key = Objects.requireNonNull(scalar.text());
            if (hasNoBreakSpace(key)) {
                throw error(file, line, NO_BREAK);
            }
            Yaml value = value(events.next(), depth);
            Integer first = written.put(key, line);
            if (first != null) {
                String name = key.equals("<<") || Spelling.isSafeToShow(key, value) ? "'" + key + "'" : "this key";
                throw error(file, line, name + " is given twice; the first is on line " + first);
            }
            if (key.equals("<<") && event instanceof ScalarEvent text && text.isPlain()) {
                merge(value, members, line);
            } else {
                members.put(key, new Yaml.Member(line, value));
            }
        }
        return members;
    }

    /** A mapping's own keys win, and then those of the earlier alias. */
    private void merge(Yaml merged, Map<String, Yaml.Member> into, int line) throws KerfException {
        for (Yaml each : merged instanceof Yaml.Sequence list ? list.items() : List.of(merged)) {
            if (!(each instanceof Yaml.Mapping mapping)) {
                throw error(file, line, "'<<' takes a mapping or a list of mappings");
            }
            mapping.members().forEach(into::putIfAbsent);
        }
    }

    private static int line(Event event) {
        return event.getStartMark().map(mark -> mark.getLine() + 1).orElse(1);
    }
}
