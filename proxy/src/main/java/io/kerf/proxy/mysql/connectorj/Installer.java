package io.kerf.proxy.mysql.connectorj;

import com.mysql.cj.CoreSession;
import com.mysql.cj.MysqlConnection;
import com.mysql.cj.Query;
import com.mysql.cj.interceptors.QueryInterceptor;
import com.mysql.cj.log.Log;
import com.mysql.cj.protocol.Resultset;
import com.mysql.cj.protocol.ServerSession;
import java.lang.reflect.Field;
import java.util.Properties;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives a connection its {@link MarkingProtocol}. It intercepts nothing, but no other hook is called before the handshake. */
@SuppressWarnings("TypeParameterUnusedInFormals")
public final class Installer implements QueryInterceptor {
    /** For the driver. */
    public Installer() {}

    @Override
    public QueryInterceptor init(MysqlConnection connection, Properties properties, Log log) {
        try {
            Field protocol = CoreSession.class.getDeclaredField("protocol");
            protocol.setAccessible(true);
            protocol.set(connection.getSession(), new MarkingProtocol(log));
            return this;
        } catch (ReflectiveOperationException | LinkageError e) {
            throw new IllegalStateException("The proxy does not work with this version of the source's driver", e);
        }
    }

    @Override
    public <T extends Resultset> @Nullable T preProcess(Supplier<String> sql, Query query) {
        return null;
    }

    @Override
    public <T extends Resultset> @Nullable T postProcess(
            Supplier<String> sql, Query query, T result, ServerSession session) {
        return null;
    }

    @Override
    public boolean executeTopLevelOnly() {
        return true;
    }

    @Override
    public void destroy() {}
}
