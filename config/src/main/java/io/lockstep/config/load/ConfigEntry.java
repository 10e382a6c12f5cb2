package io.lockstep.config.load;

import java.util.regex.Pattern;

/**
 * One key as it was written.
 *
 * @param origin where, for messages: {@code line 12}, or a variable's name
 */
record ConfigEntry(String key, String value, String origin) {
    private static final Pattern PLAIN_KEY = Pattern.compile("[\\p{L}\\p{N}_.*$-]{1,200}");

    /** A mistyped line can fold its value, which may be a password, into the key. Such a key is not shown. */
    String label() {
        String shown = isPlain(key) ? key : "this key";
        return origin.isEmpty() ? shown : origin + ": " + shown;
    }

    static boolean isPlain(String key) {
        return PLAIN_KEY.matcher(key).matches();
    }

    @Override
    public String toString() {
        return label();
    }
}
