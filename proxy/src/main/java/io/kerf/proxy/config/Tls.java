package io.kerf.proxy.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the proxy offers TLS.
 *
 * @param certificate a PEM file with the chain
 * @param key a PEM file with the key, in PKCS#8
 * @param ciphers empty for the JDK's
 */
public record Tls(Path certificate, Path key, boolean required, List<String> protocols, List<String> ciphers) {
    private static final List<String> PROTOCOLS = List.of("TLSv1.2", "TLSv1.3");

    static @Nullable Tls read(Setting props, Path folder) throws KerfException {
        Setting certificate = props.get("proxy-frontend-ssl-cert-file");
        Setting key = props.get("proxy-frontend-ssl-key-file");
        Setting enabled = props.get("proxy-frontend-ssl-enabled");
        boolean required = props.get("proxy-frontend-ssl-required").flag(false);
        if (!enabled.flag(required || certificate.isPresent() || key.isPresent())) {
            if (required) {
                throw enabled.error("is false, but proxy-frontend-ssl-required is true, so nobody could log in");
            }
            return null;
        }
        Setting versions = props.get("proxy-frontend-ssl-version");
        List<String> protocols = list(versions);
        for (String protocol : protocols) {
            if (!PROTOCOLS.contains(protocol)) {
                throw versions.unknown("TLS version", protocol, PROTOCOLS);
            }
        }
        return new Tls(
                file(certificate, folder),
                file(key, folder),
                required,
                protocols.isEmpty() ? PROTOCOLS : protocols,
                list(props.get("proxy-frontend-ssl-cipher")));
    }

    private static Path file(Setting name, Path folder) throws KerfException {
        String text = name.optionalText()
                .orElseThrow(() -> name.error("is required for TLS. For a trial, make both files with: openssl req"
                        + " -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"));
        if (text.contains("-----BEGIN")) {
            throw name.error("expected the name of a PEM file, not its content");
        }
        try {
            Path file = folder.resolve(text.strip());
            if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
                throw name.error(file + (Files.exists(file) ? " cannot be read" : " does not exist"));
            }
            return file;
        } catch (InvalidPathException e) {
            throw name.error("not a valid path");
        }
    }

    private static List<String> list(Setting setting) throws KerfException {
        return Arrays.stream(setting.optionalText().orElse("").split("[,:\\s]+"))
                .filter(item -> !item.isEmpty())
                .toList();
    }
}
