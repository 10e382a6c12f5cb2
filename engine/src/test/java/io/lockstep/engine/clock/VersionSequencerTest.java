package io.lockstep.engine.clock;

import static io.lockstep.engine.clock.VersionSequencer.HEADROOM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Problem;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class VersionSequencerTest {
    enum Kind {
        DRAW,
        ADOPT,
        CRASH
    }

    record Event(Kind kind, long millis) {}

    @Property(seed = "5", tries = 300)
    void versionsOnlyRiseWhateverTheClockAndCrashesDo(@ForAll("events") List<Event> events) {
        AtomicLong clock = new AtomicLong();
        AtomicLong ceiling = new AtomicLong();
        VersionSequencer versions = new VersionSequencer(0, clock::get, ceiling::set);
        long highest = 0;
        for (Event event : events) {
            clock.set(event.millis());
            if (event.kind() == Kind.CRASH) {
                versions = new VersionSequencer(ceiling.get(), clock::get, ceiling::set);
            } else if (event.kind() == Kind.ADOPT) {
                versions.raiseAbove(event.millis() * 1_000_000);
                highest = Math.max(highest, event.millis() * 1_000_000);
            } else {
                long version = versions.next();
                assertThat(version).isGreaterThan(highest).isLessThanOrEqualTo(ceiling.get());
                highest = version;
            }
        }
    }

    @Example
    void versionsFollowTheClockAndTheCeilingIsSavedOnlyWhenPassed() {
        AtomicLong clock = new AtomicLong(7);
        List<Long> saved = new ArrayList<>();
        VersionSequencer versions = new VersionSequencer(0, clock::get, saved::add);

        assertThat(List.of(versions.next(), versions.next())).containsExactly(7_000_000L, 7_000_001L);
        versions.raiseAbove(7_000_000 + HEADROOM);
        assertThat(saved).containsExactly(7_000_000 + HEADROOM);

        assertThat(versions.next()).isEqualTo(7_000_001 + HEADROOM);
        assertThat(saved).containsExactly(7_000_000 + HEADROOM, 7_000_001 + 2 * HEADROOM);
    }

    @Example
    void noVersionIsGivenUntilItsCeilingIsSaved() {
        AtomicBoolean down = new AtomicBoolean(true);
        AtomicLong ceiling = new AtomicLong();
        VersionSequencer versions = new VersionSequencer(0, () -> 1, saved -> {
            if (down.get()) {
                throw new Problem.Outage("down", null);
            }
            ceiling.set(saved);
        });

        assertThatThrownBy(versions::next).hasMessage("down");
        assertThatThrownBy(versions::next).hasMessage("down");
        down.set(false);

        assertThat(versions.next()).isLessThanOrEqualTo(ceiling.get());
    }

    @Provide
    Arbitrary<List<Event>> events() {
        Arbitrary<Long> millis = Arbitraries.oneOf(
                Arbitraries.longs().between(1_800_000_000_000L, 1_800_000_200_000L),
                Arbitraries.longs().between(-1, 8_000_000_000_000L));
        return Combinators.combine(Arbitraries.of(Kind.class), millis)
                .as(Event::new)
                .list()
                .ofMinSize(5)
                .ofMaxSize(40);
    }
}
