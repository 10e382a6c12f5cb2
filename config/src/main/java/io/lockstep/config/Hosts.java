package io.lockstep.config;

/** Judges host names by their text alone: loading a configuration looks nothing up. */
final class Hosts {
    static final String NAME = "[\\p{L}\\p{N}_.-]+|\\[[\\p{XDigit}:.]+]";

    private Hosts() {}

    static boolean isValid(String host) {
        return host.matches(NAME + "|\\p{XDigit}*:\\p{XDigit}*:[\\p{XDigit}:.]*");
    }

    static boolean isLoopback(String host) {
        return host.matches("(?i)localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|::1|\\[::1]");
    }
}
