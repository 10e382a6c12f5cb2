package io.lockstep.config.load;

import io.lockstep.config.SourceSettings.Address;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and classifies host names by their text alone: loading a configuration looks nothing up. */
final class Hosts {
    static final String NAME = "[\\p{L}\\p{N}_.-]+|\\[[\\p{XDigit}:.]+]";

    private static final Pattern WITH_PORT = Pattern.compile("(" + NAME + "):(\\d{1,5})");

    private Hosts() {}

    /** From {@code a,b:3307,[::1]:3308}. An IPv6 address loses its brackets. */
    static Optional<List<Address>> addresses(String list, int defaultPort) {
        Set<Address> addresses = new LinkedHashSet<>();
        for (String item : list.strip().split("\\s*[,\\n][,\\s]*", 0)) {
            Matcher parts = WITH_PORT.matcher(item);
            String host = parts.matches() ? parts.group(1) : item;
            int port = parts.matches() ? Integer.parseInt(parts.group(2)) : defaultPort;
            if (!isValid(host) || port < 1 || port > 65_535) {
                return Optional.empty();
            }
            addresses.add(new Address(host.replaceAll("[\\[\\]]", ""), port));
        }
        return Optional.of(List.copyOf(addresses)).filter(found -> !found.isEmpty());
    }

    static boolean isValid(String host) {
        return host.matches(NAME + "|\\p{XDigit}*:\\p{XDigit}*:[\\p{XDigit}:.]*");
    }

    static boolean isLoopback(String host) {
        return host.matches("(?i)localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|::1|\\[::1]");
    }
}
