import org.jspecify.annotations.NullMarked;

/** The kernel and its JDBC driver. */
@NullMarked
@SuppressWarnings("module") // The proxy is built later.
module io.kerf.engine {
    requires static org.jspecify;
    requires transitive io.kerf.api;
    requires com.zaxxer.hikari;
    requires org.antlr.antlr4.runtime;
    requires org.pf4j;
    requires org.slf4j;
    requires org.snakeyaml.engine.v2;

    exports io.kerf.engine;
    exports io.kerf.engine.access to
            io.kerf.proxy;
    exports io.kerf.engine.catalog to
            io.kerf.proxy;
    exports io.kerf.engine.config to
            io.kerf.proxy;
    exports io.kerf.engine.execute to
            io.kerf.proxy;
    exports io.kerf.engine.execute.state to
            io.kerf.proxy;
    exports io.kerf.engine.jdbc to
            io.kerf.proxy;
    exports io.kerf.engine.lex to
            io.kerf.proxy;
    exports io.kerf.engine.logical to
            io.kerf.proxy;
    exports io.kerf.engine.parse to
            io.kerf.proxy;
    exports io.kerf.engine.plugin to
            io.kerf.proxy;
    exports io.kerf.engine.result to
            io.kerf.proxy;
    exports io.kerf.engine.session to
            io.kerf.proxy;
    exports io.kerf.engine.source to
            io.kerf.proxy;
    exports io.kerf.engine.source.driver to
            io.kerf.proxy;
    exports io.kerf.engine.source.socket;
    exports io.kerf.engine.source.variables to
            io.kerf.proxy;
    exports io.kerf.engine.unit to
            io.kerf.proxy;

    uses io.kerf.api.KerfPlugin;
    uses java.sql.Driver;

    provides java.sql.Driver with
            io.kerf.engine.KerfDriver;
}
