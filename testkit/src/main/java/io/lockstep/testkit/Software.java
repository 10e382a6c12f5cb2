package io.lockstep.testkit;

import java.util.List;

/**
 * One version of a server, and the ways to get it.
 *
 * @param name its folder in the cache
 * @param image its official container image
 * @param tools the programs that a native installation needs
 * @param installer a shell script that installs it into the folder {@code $0}, with its programs in {@code bin}
 * @param fatalSignal the signal that crashes it and leaves no process behind
 * @param refusesRoot whether it will not run as root
 */
record Software(
        String name, String image, List<String> tools, String installer, String fatalSignal, boolean refusesRoot) {
    private static final String CONDA = "micromamba create -qy -p \"$0\" -c conda-forge ";

    static Software mysql(String version) {
        String installer = CONDA + "mysql-server=" + version + " mysql-client=" + version;
        return new Software("mysql-" + version, "mysql:" + version, List.of("micromamba"), installer, "KILL", false);
    }

    static Software postgres(String version) {
        String installer = CONDA + "postgresql=" + version;
        return new Software(
                "postgres-" + version, "postgres:" + version, List.of("micromamba"), installer, "QUIT", true);
    }

    static Software mongo(String version) {
        String installer = CONDA + "mongodb=" + version;
        return new Software("mongodb-" + version, "mongo:" + version, List.of("micromamba"), installer, "KILL", false);
    }

    /** ClickHouse's makers publish the whole engine as a library, whose entry point is {@code clickhouse local}. */
    static Software clickHouse(String version) {
        String processor = System.getProperty("os.arch").equals("aarch64") ? "arm64" : "x64";
        String installer = """
                mkdir -p "$0/bin" && cd "$0"
                archive=$(npm pack --silent @chdb/lib-linux-%s-gnu@%s)
                tar xzf "$archive" && rm "$archive"
                cat >bin/clickhouse <<'END'
                #!/usr/bin/env python3
                import ctypes, pathlib, sys
                chdb = ctypes.CDLL(str(pathlib.Path(__file__).parent.parent / "package/libchdb.so"))
                chdb.chdb_query_cmdline.restype = ctypes.c_void_p
                chdb.chdb_result_error.argtypes, chdb.chdb_result_error.restype = [ctypes.c_void_p], ctypes.c_char_p
                argv = [b"clickhouse", *(argument.encode() for argument in sys.argv[2:])]
                sys.exit(chdb.chdb_result_error(chdb.chdb_query_cmdline(len(argv), (ctypes.c_char_p * len(argv))(*argv))))
                END
                chmod +x bin/clickhouse
                """.formatted(processor, version);
        String image = "clickhouse/clickhouse-server:" + version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
        return new Software("clickhouse-" + version, image, List.of("npm", "python3"), installer, "KILL", false);
    }
}
