package io.lockstep.testkit;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.nio.file.Path;
import java.util.List;

/**
 * What a test's servers do without, to save CPU: a disk, and work that changes no answer. Lockstep's own queries keep
 * their plans and their threads. Each method gives the ordinary choice if the property {@code lockstep.lean} is false.
 */
public final class LeanServers {
    private static final String PROPERTY = "lockstep.lean";
    private static final File MEMORY = new File("/dev/shm");
    private static final long MEMORY_NEEDED = 8L << 30;

    private LeanServers() {}

    /** Servers get their ordinary settings and a disk, unless the property is set. */
    public static void turnOffByDefault() {
        System.getProperties().putIfAbsent(PROPERTY, "false");
    }

    /** Where a server's folder goes. */
    static Path parentFolder() {
        return on() && MEMORY.canWrite() && MEMORY.getUsableSpace() >= MEMORY_NEEDED
                ? MEMORY.toPath()
                : Scratch.TEMPORARY;
    }

    /** A query is logged only if it sets {@code log_queries}. Small ones are not worth compiling or handing over. */
    static String clickHouseProfile() {
        return elements("""
                log_queries=0 log_processors_profiles=0 calculate_text_stack_trace=0 memory_profiler_step=0
                query_profiler_real_time_period_ns=0 query_profiler_cpu_time_period_ns=0
                compile_expressions=0 compile_aggregate_expressions=0 compile_sort_description=0
                output_format_parallel_formatting=0 local_filesystem_read_method=pread use_concurrency_control=0""");
    }

    /** An idle server would measure its memory many times a second. */
    static String clickHouseConfig() {
        return on()
                ? elements("memory_worker_period_ms=10000")
                : "<part_log><database>system</database><table>part_log</table></part_log>";
    }

    /** For the address of the test's own queries. */
    static String clickHouseParameters() {
        return on() ? "&max_threads=1" : "";
    }

    /** No spinning for a core that is busy, and no statistics that take long to set up and that nothing reads. */
    static List<String> mySqlArguments() {
        return words("""
                --innodb-spin-wait-delay=0 --innodb-sync-spin-loops=0 --loose-innodb-log-writer-threads=OFF
                --innodb-redo-log-capacity=32M --innodb-buffer-pool-load-at-startup=OFF
                --performance-schema-digests-size=0 --performance-schema-error-size=0
                --performance-schema-accounts-size=0 --performance-schema-hosts-size=0 --performance-schema-users-size=0
                --performance-schema-events-statements-history-long-size=0
                --performance-schema-events-stages-history-long-size=0
                --performance-schema-events-transactions-history-long-size=0
                --performance-schema-events-waits-history-long-size=0""");
    }

    /** Every connection hashes the password 4,096 times at both ends. From version 16, once is allowed. */
    static String postgresSetUp() {
        return on() ? """
                SELECT set_config(name, '1', false) FROM pg_settings WHERE name = 'scram_iterations';
                ALTER ROLE %s PASSWORD '%s';
                """.formatted(TestServer.USER, TestServer.PASSWORD) : "";
    }

    private static boolean on() {
        return Boolean.parseBoolean(System.getProperty(PROPERTY, "true"));
    }

    private static List<String> words(String text) {
        return on() ? List.of(text.split("\\s+")) : List.of();
    }

    private static String elements(String settings) {
        return words(settings).stream()
                .map(setting -> setting.replaceFirst("(.+)=(.+)", "<$1>$2</$1>"))
                .collect(joining());
    }
}
