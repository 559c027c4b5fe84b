import org.jspecify.annotations.NullMarked;

/** The wire proxy. */
@NullMarked
module io.kerf.proxy {
    requires static mysql.connector.j;
    requires static org.checkerframework.checker.qual;
    requires static org.jspecify;
    requires transitive io.kerf.api;
    requires com.github.benmanes.caffeine;
    requires com.ongres.saslprep;
    requires io.kerf.engine;
    requires io.netty.buffer;
    requires io.netty.codec;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.transport;
    requires org.postgresql.jdbc;
    requires org.slf4j;

    exports io.kerf.proxy;
    exports io.kerf.proxy.mysql.connectorj;
    exports io.kerf.proxy.socket;
}
