import org.jspecify.annotations.NullMarked;

/** The extension points, and all that a plugin sees of Kerf. */
@NullMarked
module io.kerf.api {
    requires static org.jspecify;
    requires transitive java.sql;

    exports io.kerf.api;
    exports io.kerf.api.bind;
    exports io.kerf.api.config;
    exports io.kerf.api.error;
    exports io.kerf.api.merge;
    exports io.kerf.api.observe;
    exports io.kerf.api.place;
    exports io.kerf.api.rewrite;
    exports io.kerf.api.route;
    exports io.kerf.api.run;
    exports io.kerf.api.schema;
    exports io.kerf.api.sql;
    exports io.kerf.api.value;
}
