package io.kerf.engine.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A place in the file, which remembers the keys that were asked of it. It is used by one thread, at start-up. */
final class Place implements Setting {
    private static final Set<String> TRUE = Set.of("true", "yes", "on", "y");
    private static final Set<String> FALSE = Set.of("false", "no", "off", "n");
    // A leading zero means octal in YAML 1.1 and not in 1.2, so it passes only where both agree.
    private static final Pattern NUMBER = Pattern.compile("[-+]?(?:0+[0-7]?|[1-9][0-9_]{0,30})");

    private final String file;
    private final @Nullable Place parent;
    private final String name;
    private final int line;
    private final @Nullable Yaml value;
    private final Map<String, Place> asked = new LinkedHashMap<>();
    private @Nullable List<Place> items;

    private Place(String file, @Nullable Place parent, String name, int line, @Nullable Yaml value) {
        this.file = file;
        this.parent = parent;
        this.name = name;
        this.line = line;
        this.value = value;
    }

    static Place root(String file, Yaml value) throws KerfException {
        return new Place(file, null, "", value.line(), value).untagged();
    }

    /** A place under this one that the file does not have. */
    Place absent(String key) {
        return new Place(file, this, key, line, null);
    }

    @Override
    public boolean isPresent() {
        return value != null;
    }

    @Override
    public Place get(String key) throws KerfException {
        Place child = asked.get(key);
        if (child == null) {
            Yaml.Member member = members().get(key);
            child = member == null
                    ? absent(key)
                    : new Place(member.fileOr(file), this, key, member.line(), member.value()).untagged();
            asked.put(key, child);
        }
        return child;
    }

    /** Whichever of several spellings of one key is used. */
    Place either(String key, String... synonyms) throws KerfException {
        Place found = get(key);
        for (String synonym : synonyms) {
            Place other = get(synonym);
            if (other.isPresent() && found.isPresent()) {
                throw other.error("means the same as '" + found.name + "' on line " + found.line + "; keep one");
            }
            found = other.isPresent() ? other : found;
        }
        return found;
    }

    @Override
    public Map<String, Setting> entries() throws KerfException {
        return Collections.unmodifiableMap(children());
    }

    Map<String, Place> children() throws KerfException {
        Map<String, Place> children = new LinkedHashMap<>();
        for (String key : members().keySet()) {
            children.put(key, get(key));
        }
        return children;
    }

    @Override
    public List<Setting> items() throws KerfException {
        List<Setting> untagged = new ArrayList<>();
        for (Place item : taggedItems()) {
            untagged.add(item.untagged());
        }
        return Collections.unmodifiableList(untagged);
    }

    @Override
    public List<Setting> oneOrMore() throws KerfException {
        return value instanceof Yaml.Scalar && !value.isEmpty() ? List.of(this) : items();
    }

    List<Place> taggedItems() throws KerfException {
        if (items == null) {
            List<Place> places = new ArrayList<>();
            if (value instanceof Yaml.Sequence list) {
                for (Yaml item : list.items()) {
                    boolean rule = item.tag() != null && path().equals("rules");
                    String label = rule ? "!" + item.tag() : "[" + places.size() + "]";
                    places.add(new Place(file, this, label, item.line(), item));
                }
            } else if (value != null && !value.isEmpty()) {
                throw error("expected a list, with '- ' before each item");
            }
            items = places;
        }
        return items;
    }

    @Override
    public String text() throws KerfException {
        Optional<String> text = optionalText();
        if (text.isPresent()) {
            return text.get();
        }
        if (value != null || parent == null) {
            throw error("needs a value");
        }
        throw parent.slip().orElse(error("is required"));
    }

    @Override
    public Optional<String> optionalText() throws KerfException {
        if (value instanceof Yaml.Scalar scalar) {
            return Optional.ofNullable(scalar.text());
        }
        if (value != null) {
            throw error("expected one value, not a " + (value instanceof Yaml.Mapping ? "mapping" : "list"));
        }
        return Optional.empty();
    }

    @Override
    public long number(long min, long max) throws KerfException {
        String text = text().strip();
        if (NUMBER.matcher(text).matches()) {
            BigInteger number = new BigInteger(text.replace("_", ""));
            if (number.bitLength() < Long.SIZE && number.longValue() >= min && number.longValue() <= max) {
                return number.longValue();
            }
        }
        String range = max == Long.MAX_VALUE
                ? (min == Long.MIN_VALUE ? "" : " of at least " + min)
                : " from " + min + " to " + max;
        throw expected("a whole number" + range + (text.matches("0\\d+") ? ", with no leading zero" : ""), text);
    }

    @Override
    public boolean flag(boolean fallback) throws KerfException {
        Optional<String> text = optionalText();
        if (text.isEmpty()) {
            return fallback;
        }
        String word = text.get().strip().toLowerCase(Locale.ROOT);
        if (!TRUE.contains(word) && !FALSE.contains(word)) {
            throw expected("true or false", text.get());
        }
        return TRUE.contains(word);
    }

    @Override
    public <T> Optional<T> instance(Class<T> type) {
        return value instanceof Yaml.Scalar scalar
                ? Optional.ofNullable(scalar.instance())
                        .filter(type::isInstance)
                        .map(type::cast)
                : Optional.empty();
    }

    /** A root with the builder's settings, of which nothing has been asked yet. */
    Place with(JavaSettings added) throws KerfException {
        return root(file, added.joinedWith(Objects.requireNonNull(value)));
    }

    @Override
    public int fingerprint() {
        return value == null ? 0 : value.fingerprint();
    }

    /** One of the choices, in any letter case; empty if there is no value. */
    Optional<String> choice(String what, String... choices) throws KerfException {
        Optional<String> text = optionalText();
        for (String choice : choices) {
            if (text.isEmpty() || choice.equalsIgnoreCase(text.get().strip())) {
                return text.map(any -> choice);
            }
        }
        throw unknown(what, text.orElse(""), List.of(choices));
    }

    @Override
    public KerfException error(String message) {
        Place root = this;
        while (root.parent != null) {
            root = root.parent;
        }
        // A misspelt key often shows up as something missing elsewhere.
        String hint =
                root.anySlip().map(slip -> ". See also " + slip.getMessage()).orElse("");
        return error(ErrorCode.BAD_CONFIGURATION, message + hint);
    }

    KerfException error(ErrorCode code, String message) {
        return error(code, file, line, message);
    }

    @Override
    public KerfException unknown(String what, String given, Collection<String> valid) {
        return error("unknown " + what + " '" + given + "'" + Spelling.advice(given, valid));
    }

    @Nullable
    String tag() {
        return value == null ? null : value.tag();
    }

    @Nullable
    Yaml value() {
        return value;
    }

    int line() {
        return line;
    }

    /** The keys that the file has here and no one has asked for. */
    List<String> unasked() {
        return value instanceof Yaml.Mapping mapping
                ? mapping.members().keySet().stream()
                        .filter(key -> !asked.containsKey(key))
                        .toList()
                : List.of();
    }

    /** Makes all that is here valid, whatever it is. */
    void accept() throws KerfException {
        if (value instanceof Yaml.Mapping) {
            for (Place child : children().values()) {
                child.accept();
            }
        } else if (value instanceof Yaml.Sequence) {
            for (Place item : taggedItems()) {
                item.accept();
            }
        }
    }

    /** Throws for the first key, here or below, that no one has asked for. */
    void verify() throws KerfException {
        List<String> unasked = unasked();
        if (!unasked.isEmpty()) {
            throw unknownKey(unasked.get(0), asked.keySet());
        }
        for (Place child : visited()) {
            child.verify();
        }
    }

    /** The error for a key here that looks like a slip of one that was asked for and is absent. */
    Optional<KerfException> slip() {
        List<String> missing = asked.values().stream()
                .filter(child -> !child.isPresent())
                .map(child -> child.name)
                .toList();
        return unasked().stream()
                .filter(key -> Spelling.slipOf(key, missing).isPresent())
                .findFirst()
                .map(key -> unknownKey(key, missing));
    }

    private Optional<KerfException> anySlip() {
        return slip().or(() ->
                visited().stream().flatMap(child -> child.anySlip().stream()).findFirst());
    }

    private List<Place> visited() {
        return items != null ? items : List.copyOf(asked.values());
    }

    private KerfException unknownKey(String key, Collection<String> valid) {
        Yaml.Member member = Objects.requireNonNull(
                ((Yaml.Mapping) Objects.requireNonNull(value)).members().get(key));
        boolean show = Spelling.isSafeToShow(key, member.value())
                || Spelling.slipOf(key, valid).isPresent();
        return error(
                ErrorCode.BAD_CONFIGURATION,
                member.fileOr(file),
                member.line(),
                show
                        ? "unknown key '" + key + "'" + Spelling.advice(key, valid)
                        : "unknown key, or part of a value: put a space after each colon, and inside { } quote a value"
                                + " that contains a comma");
    }

    Map<String, Yaml.Member> members() throws KerfException {
        if (value instanceof Yaml.Mapping mapping) {
            return mapping.members();
        }
        if (value != null && !value.isEmpty()) {
            throw error("expected a mapping of 'key: value', with a space after each colon");
        }
        return Map.of();
    }

    private Place untagged() throws KerfException {
        if (tag() != null) {
            throw error("only an item of 'rules' has a tag; a value that starts with '!' needs quotes");
        }
        return this;
    }

    private KerfException expected(String what, String text) {
        return error("expected " + what + (Spelling.isWord(text) ? ", not '" + text + "'" : ""));
    }

    private KerfException error(ErrorCode code, String in, int at, String message) {
        String where = at == JavaSettings.NO_LINE ? JavaSettings.ORIGIN : in + ":" + at;
        return new KerfException(code, where + ": " + (parent == null ? "" : path() + ": ") + message);
    }

    private String path() {
        if (parent == null || parent.parent == null || name.startsWith("!")) {
            return name;
        }
        if (name.startsWith("[")) {
            return parent.path() + name;
        }
        return parent.path() + "." + (name.contains(":") || name.contains("=") ? "?" : name);
    }
}
