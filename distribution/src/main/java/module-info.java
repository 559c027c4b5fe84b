import org.jspecify.annotations.NullMarked;

/** The command line. */
@NullMarked
module io.kerf.cli {
    requires static org.jspecify;
    requires info.picocli;
    requires io.kerf.engine;
    requires io.kerf.proxy;
    requires java.compiler;
    requires java.logging;
    requires org.jline.reader;
    requires org.jline.terminal;

    opens io.kerf.cli to
            info.picocli;
}
