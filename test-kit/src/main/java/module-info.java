import org.jspecify.annotations.NullMarked;

/** For the tests of a plugin. */
@NullMarked
module io.kerf.testkit {
    requires static org.jspecify;
    requires transitive io.kerf.engine;

    exports io.kerf.testkit;
}
