package io.lockstep.engine.status;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** The newest events of each kind, so that the copies of a thousand tables do not push out the failover behind them. */
final class RecentEvents {
    private static final int MOST_OF_A_KIND = 50;
    private static final int LONGEST_TEXT = 1000;

    private final List<Status.Event> events = new ArrayList<>();

    /** Returns the text as it is kept. */
    String add(Status.Event.Kind kind, String text) {
        String line = oneLine(text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text);
        List<Status.Event> alike =
                events.stream().filter(event -> event.kind() == kind).toList();
        if (alike.size() == MOST_OF_A_KIND) {
            events.remove(alike.get(0));
        }
        events.add(new Status.Event(Instant.now(), kind, line));
        return line;
    }

    /** Oldest first. */
    List<Status.Event> list() {
        return List.copyOf(events);
    }

    /** A name or statement must not be able to pose as a log line. */
    static String oneLine(String text) {
        return text.replaceAll("[\\s\\p{Cntrl}]+", " ").strip();
    }
}
