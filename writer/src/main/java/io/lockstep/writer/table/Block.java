package io.lockstep.writer.table;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * An insert into a table, by the number that ClickHouse gave it. Merges keep that number in a part's range.
 *
 * @param expires the epoch second from which a TTL may have removed all of that part; 0 if that is not known
 * @param others in a sharded table, the same for each shard after the first. Never empty there. Number 0 stands for a shard with no rows.
 */
public record Block(long number, long expires, List<Block> others) {
    public static final Block NONE = new Block(0, 0);

    public Block {
        others = Objects.requireNonNullElse(others, List.of());
    }

    public Block(long number, long expires) {
        this(number, expires, List.of());
    }

    /** Whether some shard has got further here than in the other. */
    public boolean follows(Block other) {
        return IntStream.rangeClosed(0, others.size()).anyMatch(shard -> on(shard).number > other.on(shard).number);
    }

    Block on(int shard) {
        return shard == 0 ? this : shard <= others.size() ? others.get(shard - 1) : NONE;
    }
}
