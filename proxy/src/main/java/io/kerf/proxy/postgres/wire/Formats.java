package io.kerf.proxy.postgres.wire;

/** Which of a message's values are binary: none, all, or each as listed. */
public final class Formats {
    public static final Formats TEXT = new Formats(new boolean[0]);
    public static final Formats BINARY = new Formats(new boolean[] {true});

    private final boolean[] binary;

    private Formats(boolean[] binary) {
        this.binary = binary;
    }

    public static Formats read(Message message) throws ServerError {
        boolean[] binary = new boolean[message.int16()];
        for (int i = 0; i < binary.length; i++) {
            int code = message.int16();
            if (code > 1) {
                throw new ServerError("22023", "unsupported format code: " + code);
            }
            binary[i] = code == 1;
        }
        return binary.length == 0 ? TEXT : new Formats(binary);
    }

    public void require(int count, String what) throws ServerError {
        if (binary.length > 1 && binary.length != count) {
            throw new ServerError("08P01", "bind message has " + binary.length + " formats but " + count + " " + what);
        }
    }

    public boolean anyBinary() {
        for (boolean each : binary) {
            if (each) {
                return true;
            }
        }
        return false;
    }

    public boolean isBinary(int index) {
        return binary.length > 0 && binary[binary.length == 1 ? 0 : index];
    }
}
