package io.kerf.proxy.postgres;

import com.ongres.saslprep.SASLprep;
import io.kerf.proxy.postgres.wire.Malformed;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** The server's side of one SCRAM-SHA-256 exchange (RFC 5802 and 7677), without channel binding. */
final class Scram {
    static final String MECHANISM = "SCRAM-SHA-256";

    private static final int ITERATIONS = 4096;
    private static final String HMAC = "HmacSHA256";
    private static final Pattern FIRST = Pattern.compile("(?s)([ny],,)(n=[^,]*,r=([!-+\\--~]+)(?:,.*)?)");
    private static final Pattern LAST = Pattern.compile("(?s)(c=([^,]*),r=([^,]*)(?:,.*)?),p=([A-Za-z0-9+/]{43}=)");

    private final String header;
    private final String clientFirst;
    private final String nonce;
    private final byte[] salt;

    /** The salt follows from the name, so that it does not tell whether there is such a user. */
    Scram(byte[] firstMessage, String user, byte[] saltKey, SecureRandom random) {
        Matcher first = parsed(FIRST, firstMessage);
        header = first.group(1);
        clientFirst = first.group(2);
        byte[] own = new byte[18];
        random.nextBytes(own);
        nonce = first.group(3) + base64(own);
        salt = Arrays.copyOf(hmac(saltKey, user.getBytes(StandardCharsets.UTF_8)), 16);
    }

    private static Matcher parsed(Pattern form, byte[] message) {
        Matcher matcher = form.matcher(new String(message, StandardCharsets.ISO_8859_1));
        if (!matcher.matches()) {
            throw new Malformed("malformed SCRAM message");
        }
        return matcher;
    }

    byte[] challenge() {
        return bytes(serverFirst());
    }

    private String serverFirst() {
        return "r=" + nonce + ",s=" + base64(salt) + ",i=" + ITERATIONS;
    }

    /** The server's own proof; null if the client's is wrong. */
    byte @Nullable [] verify(byte[] lastMessage, String password) {
        Matcher last = parsed(LAST, lastMessage);
        if (!last.group(2).equals(base64(bytes(header))) || !last.group(3).equals(nonce)) {
            throw new Malformed("malformed SCRAM message");
        }
        byte[] exchange = bytes(clientFirst + "," + serverFirst() + "," + last.group(1));
        try {
            byte[] salted = SecretKeyFactory.getInstance("PBKDF2With" + HMAC)
                    .generateSecret(new PBEKeySpec(prepared(password).toCharArray(), salt, ITERATIONS, 256))
                    .getEncoded();
            byte[] proof = hmac(salted, bytes("Client Key"));
            byte[] signature = hmac(MessageDigest.getInstance("SHA-256").digest(proof), exchange);
            for (int i = 0; i < proof.length; i++) {
                proof[i] ^= signature[i];
            }
            return MessageDigest.isEqual(proof, Base64.getDecoder().decode(last.group(4)))
                    ? bytes("v=" + base64(hmac(hmac(salted, bytes("Server Key")), exchange)))
                    : null;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** As in PostgreSQL, a password that SASLprep prohibits is used as it is. */
    private static String prepared(String password) {
        try {
            String normal = new SASLprep().prepareStored(password);
            return normal.isEmpty() ? password : normal;
        } catch (IllegalArgumentException | IndexOutOfBoundsException prohibited) {
            return password;
        }
    }

    private static byte[] hmac(byte[] key, byte[] data) {
        try {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(new SecretKeySpec(key, HMAC));
            return mac.doFinal(data);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }
}
