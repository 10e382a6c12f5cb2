package io.lockstep.source.postgres.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;

/** What one pipeline's objects on the server are called. */
public record ObjectNames(String pipeline, String slot, String publication) {
    private static final int LONGEST_STEM = 40;
    private static final int LONGEST_NAME = 63;

    public static ObjectNames of(Settings settings) {
        Map<String, String> options = settings.source().options();
        String own = "lockstep_" + stem(settings.name());
        String publication = options.getOrDefault("publication.name", own);
        if (publication.getBytes(UTF_8).length > LONGEST_NAME) {
            throw new Problem.Refusal("publication.name is longer than PostgreSQL's 63 bytes. Choose a shorter one.");
        }
        return new ObjectNames(settings.name(), options.getOrDefault("slot.name", own), publication);
    }

    /** A slot's name has only lower-case letters, digits and underscores. A digest keeps other names apart. */
    private static String stem(String name) {
        String plain = name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_]", "_");
        if (plain.equals(name) && plain.length() <= LONGEST_STEM) {
            return name;
        }
        return plain.substring(0, Math.min(plain.length(), LONGEST_STEM - 9)) + "_"
                + HexFormat.of().toHexDigits(name.hashCode());
    }

    /** The publication for tables whose updates and deletes must not be published. */
    public String insertsPublication() {
        return "lockstep_" + stem(pipeline) + "__inserts";
    }

    /** Of the event trigger, and of the schema that holds its function. */
    public String guard() {
        return "lockstep_" + stem(pipeline) + "__guard";
    }

    /** Whether the slot has the name that Lockstep gives it, which no other consumer would. */
    public boolean hasUsualSlot() {
        return slot.equals("lockstep_" + stem(pipeline));
    }

    /** The comment of the second publication, since a slot can have none. */
    public String slotSignature() {
        return signature() + ", which reads the slot " + slot;
    }

    /** The comment by which a pipeline knows the publications that it may change. */
    public String signature() {
        return "Kept by Lockstep for the pipeline " + pipeline;
    }
}
