package io.lockstep.source.common;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.stream.Stream;

/** Tells whether bytes to a host stay on this machine, where TLS protects nothing. */
public final class Loopback {
    private Loopback() {}

    public static boolean is(String host) {
        try {
            return Stream.of(InetAddress.getAllByName(host)).allMatch(InetAddress::isLoopbackAddress);
        } catch (UnknownHostException reportedOnConnecting) {
            return false;
        }
    }
}
