package io.lockstep.testkit;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A fresh self-signed certificate for localhost and 127.0.0.1. It is its own authority. */
public final class Certificate implements AutoCloseable {
    public static final String STORE_PASSWORD = "changeit";
    private static final String ALIAS = "server";

    private final Scratch folder = new Scratch();
    private final KeyStore keys;

    public Certificate() {
        List<String> keytool = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString()));
        keytool.addAll(List.of("-genkeypair", "-keyalg", "RSA", "-keysize", "2048", "-dname", "CN=localhost"));
        keytool.addAll(List.of("-ext", "san=dns:localhost,ip:127.0.0.1", "-ext", "bc=ca:true", "-startdate", "-1d"));
        keytool.addAll(List.of("-alias", ALIAS, "-keystore", "keys.p12", "-storepass", STORE_PASSWORD));
        CommandResult.of(keytool, folder.path(), "").orThrow();
        keys = Unchecked.get(
                () -> KeyStore.getInstance(folder.resolve("keys.p12").toFile(), STORE_PASSWORD.toCharArray()));
    }

    /** The certificate as a PEM file. */
    public Path pem() {
        return folder.write("certificate.pem", certificateText());
    }

    /** A PKCS12 store that trusts the certificate, under {@link #STORE_PASSWORD}. */
    public Path trustStore() {
        Path file = folder.resolve("trust.p12");
        Unchecked.run(() -> {
            KeyStore trust = KeyStore.getInstance("PKCS12");
            trust.load(null, null);
            trust.setCertificateEntry(ALIAS, keys.getCertificate(ALIAS));
            try (OutputStream out = Files.newOutputStream(file)) {
                trust.store(out, STORE_PASSWORD.toCharArray());
            }
        });
        return file;
    }

    String certificateText() {
        return armour(
                "CERTIFICATE", Unchecked.get(() -> keys.getCertificate(ALIAS).getEncoded()));
    }

    String keyText() {
        return armour("PRIVATE KEY", Unchecked.get(() -> keys.getKey(ALIAS, STORE_PASSWORD.toCharArray())
                .getEncoded()));
    }

    SSLContext serverContext() {
        return Unchecked.get(() -> {
            KeyManagerFactory managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            managers.init(keys, STORE_PASSWORD.toCharArray());
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(managers.getKeyManagers(), null, null);
            return context;
        });
    }

    @Override
    public void close() {
        folder.close();
    }

    private static String armour(String label, byte[] content) {
        String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
        return "-----BEGIN " + label + "-----\n" + text + "\n-----END " + label + "-----\n";
    }
}
