package io.lockstep.source.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ParallelDecoderTest {
    @Property(seed = "1", tries = 200)
    void resultsAndFailuresAreHandedOnOnceInOrderOnTheCallingThread(
            @ForAll boolean parallel, @ForAll List<@IntRange(max = 40_000) Integer> sizes) {
        ParallelDecoder decoder = new ParallelDecoder(parallel);
        List<String> outcomes = new ArrayList<>();
        Set<Thread> threads = ConcurrentHashMap.newKeySet();

        for (int i = 0; i < sizes.size(); i++) {
            int piece = i;
            decoder.add(sizes.get(i), () -> decode(piece), outcome -> {
                threads.add(Thread.currentThread());
                outcomes.add(describe(outcome));
            });
        }
        decoder.flush();
        decoder.flush();

        assertThat(outcomes)
                .isEqualTo(IntStream.range(0, sizes.size())
                        .mapToObj(piece -> describe(() -> decode(piece)))
                        .toList());
        assertThat(threads).isSubsetOf(Thread.currentThread());
    }

    @Property(seed = "2", tries = 50)
    void littleIsHeldBack(@ForAll @IntRange(min = 100, max = 1 << 20) int size) {
        ParallelDecoder decoder = new ParallelDecoder(true);
        List<Integer> handedOn = new ArrayList<>();

        for (int added = 1; added <= 5_000; added++) {
            decoder.add(size, () -> size, outcome -> handedOn.add(outcome.get()));
            assertThat((long) (added - handedOn.size()) * size).isLessThan(256 << 10);
        }
    }

    private static int decode(int piece) {
        if (piece % 7 == 3) {
            throw new IllegalArgumentException("piece " + piece + " is damaged");
        }
        return piece;
    }

    private static String describe(Supplier<Integer> outcome) {
        try {
            return outcome.get().toString();
        } catch (IllegalArgumentException failure) {
            return failure.getMessage();
        }
    }
}
