package io.kerf.proxy.mysql;

import io.kerf.proxy.config.User;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The ways in which a client proves that it knows a password. */
enum Scramble {
    NATIVE(User.NATIVE_PASSWORD, "SHA-1"),
    CACHING_SHA2(User.CACHING_SHA2_PASSWORD, "SHA-256");

    final String plugin;
    private final String algorithm;

    Scramble(String plugin, String algorithm) {
        this.plugin = plugin;
        this.algorithm = algorithm;
    }

    static @Nullable Scramble named(@Nullable String plugin) {
        return NATIVE.plugin.equals(plugin) ? NATIVE : CACHING_SHA2.plugin.equals(plugin) ? CACHING_SHA2 : null;
    }

    /** The answer of a client that has no password. */
    static boolean isEmpty(byte[] answer) {
        return answer.length == 0 || (answer.length == 1 && answer[0] == 0);
    }

    boolean proves(byte[] answer, String password, byte[] nonce) {
        boolean exact = MessageDigest.isEqual(expected(password, nonce), answer);
        // After a switch of methods, some clients take the zero that ends the nonce for a part of it.
        boolean padded = MessageDigest.isEqual(expected(password, Arrays.copyOf(nonce, nonce.length + 1)), answer);
        return password.isEmpty() ? isEmpty(answer) : exact || padded;
    }

    private byte[] expected(String password, byte[] nonce) {
        MessageDigest digest = digest();
        byte[] once = digest.digest(password.getBytes(StandardCharsets.UTF_8));
        byte[] twice = digest.digest(once);
        digest.update(this == NATIVE ? nonce : twice);
        byte[] mask = digest.digest(this == NATIVE ? twice : nonce);
        for (int i = 0; i < once.length; i++) {
            once[i] ^= mask[i];
        }
        return once;
    }

    private MessageDigest digest() {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
