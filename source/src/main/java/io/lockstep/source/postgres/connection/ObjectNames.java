package io.lockstep.source.postgres.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;

/** The names of what a pipeline creates on the server: its slot, publications and event trigger. */
public record ObjectNames(String pipeline, String slot, String publication) {
    private static final int MAX_STEM = 40;
    private static final int MAX_NAME_BYTES = 63;

    public static ObjectNames of(Settings settings) {
        Map<String, String> options = settings.source().options();
        String own = stem(settings.name());
        String publication = options.getOrDefault("publication.name", own);
        if (publication.getBytes(UTF_8).length > MAX_NAME_BYTES) {
            throw new Problem.Refusal("publication.name is longer than PostgreSQL's 63 bytes. Choose a shorter one.");
        }
        return new ObjectNames(settings.name(), options.getOrDefault("slot.name", own), publication);
    }

    /** A slot's name has only lower-case letters, digits and underscores. A digest keeps other names apart. */
    private static String stem(String name) {
        String plain = name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_]", "_");
        if (plain.equals(name) && plain.length() <= MAX_STEM) {
            return "lockstep_" + name;
        }
        return "lockstep_" + plain.substring(0, Math.min(plain.length(), MAX_STEM - 9)) + "_"
                + HexFormat.of().toHexDigits(name.hashCode());
    }

    /** The publication for tables whose updates and deletes must not be published. */
    public String insertsPublication() {
        return stem(pipeline) + "__inserts";
    }

    /** The name of the event trigger, and of the schema that holds its function. */
    public String guard() {
        return stem(pipeline) + "__guard";
    }

    /** The {@code application_name} of a session that holds the slot, by which the next leader recognises it. */
    public String application() {
        return PostgresConnections.APPLICATION + " " + HexFormat.of().toHexDigits(pipeline.hashCode());
    }

    /** Whether the slot has the name that Lockstep gives it, which no other consumer would. */
    public boolean hasUsualSlot() {
        return slot.equals(stem(pipeline));
    }

    /** The comment on the inserts publication that claims the slot, since a slot can have no comment itself. */
    public String slotSignature() {
        return signature() + ", which reads the slot " + slot;
    }

    /** The comment by which a pipeline knows the publications that it may change. */
    public String signature() {
        return "Kept by Lockstep for the pipeline " + pipeline;
    }
}
