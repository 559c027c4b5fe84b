package io.kerf.engine.source;

/** One database, or a group of databases with the same data. There is one instance for each, so it is compared by identity. */
public final class Source {
    private final String name;
    private final int index;
    private final boolean group;

    /** Set at start-up. */
    boolean member;

    /** Set at start-up. */
    boolean remote;

    Source(String name, int index, boolean group) {
        this.name = name;
        this.index = index;
        this.group = group;
    }

    public String name() {
        return name;
    }

    /** Its position in the configuration, from 0. Groups come after all databases. */
    public int index() {
        return index;
    }

    /** A group has no connections of its own: see {@link Sources#primary}. */
    public boolean isGroup() {
        return group;
    }

    /** Whether it is a database within a group. */
    public boolean isMember() {
        return member;
    }

    /** Whether it is another Kerf, which takes whole statements. */
    public boolean isRemote() {
        return remote;
    }

    @Override
    public String toString() {
        return name;
    }
}
