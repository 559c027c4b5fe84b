package io.kerf.engine.source.socket;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Modifier;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connector/J takes only the name of a factory of its own type, and the kernel is not compiled against that driver. So this
 * class is defined once the driver is there:
 *
 * <pre>{@code
 * public class ForConnectorJ extends StandardSocketFactory {
 *     public Socket createSocket(PropertySet options) { return new UntimedSocket(); }
 * }
 * }</pre>
 */
final class ConnectorJFactory {
    static final String NAME = ConnectorJFactory.class.getPackageName() + ".ForConnectorJ";

    private static final Logger LOG = LoggerFactory.getLogger(ConnectorJFactory.class);
    private static final String PARENT = "com.mysql.cj.protocol.StandardSocketFactory";

    // The numbers of the JVM specification.
    private static final int JAVA_8 = 52;
    private static final int UTF8 = 1;
    private static final int CLASS = 7;
    private static final int METHOD = 10;
    private static final int NAME_AND_TYPE = 12;
    private static final int ALOAD_0 = 0x2A;
    private static final int DUP = 0x59;
    private static final int ARETURN = 0xB0;
    private static final int RETURN = 0xB1;
    private static final int INVOKESPECIAL = 0xB7;
    private static final int NEW = 0xBB;

    private final ByteArrayOutputStream constants = new ByteArrayOutputStream();
    private final ByteArrayOutputStream rest = new ByteArrayOutputStream();
    private int count;

    private ConnectorJFactory() {}

    /** Does nothing if it exists, or if Kerf cannot see that driver. */
    static synchronized void define() {
        try {
            if (DriverSockets.find(NAME, ConnectorJFactory.class) == null) {
                ConnectorJFactory.class
                        .getModule()
                        .addReads(Class.forName(PARENT).getModule());
                MethodHandles.lookup().defineClass(new ConnectorJFactory().bytes());
            }
        } catch (ReflectiveOperationException | IOException | LinkageError e) {
            LOG.debug("Connector/J keeps its own sockets", e);
        }
    }

    private byte[] bytes() throws IOException {
        int parent = type(PARENT);
        int socket = type(UntimedSocket.class.getName());
        // No interfaces, no fields, two methods.
        shorts(rest, Modifier.PUBLIC, type(NAME), parent, 0, 0, 2);
        method("<init>", "()V", List.of(ALOAD_0, INVOKESPECIAL, 0, constructor(parent), RETURN));
        method(
                "createSocket",
                "(Lcom/mysql/cj/conf/PropertySet;)Ljava/net/Socket;",
                List.of(NEW, 0, socket, DUP, INVOKESPECIAL, 0, constructor(socket), ARETURN));
        // No attributes.
        shorts(rest, 0);

        ByteArrayOutputStream all = new ByteArrayOutputStream();
        shorts(all, 0xCAFE, 0xBABE, 0, JAVA_8, count + 1);
        constants.writeTo(all);
        rest.writeTo(all);
        return all.toByteArray();
    }

    private void method(String name, String type, List<Integer> code) throws IOException {
        shorts(rest, Modifier.PUBLIC, text(name), text(type), 1, text("Code"));
        // The attribute's length, the sizes of the stack and the locals, and the code's length.
        shorts(rest, 0, 12 + code.size(), 2, 2, 0, code.size());
        code.forEach(rest::write);
        // No handlers, no attributes.
        shorts(rest, 0, 0);
    }

    private int constructor(int type) throws IOException {
        return constant(METHOD, type, constant(NAME_AND_TYPE, text("<init>"), text("()V")));
    }

    private int type(String name) throws IOException {
        return constant(CLASS, text(name.replace('.', '/')));
    }

    private int text(String text) throws IOException {
        constants.write(UTF8);
        new DataOutputStream(constants).writeUTF(text);
        return ++count;
    }

    private int constant(int tag, int... parts) {
        constants.write(tag);
        shorts(constants, parts);
        return ++count;
    }

    private static void shorts(ByteArrayOutputStream out, int... values) {
        for (int value : values) {
            out.write(value >> 8);
            out.write(value);
        }
    }
}
