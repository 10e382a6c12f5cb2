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

    /**
     * Debian's packages are unpacked with all their libraries, and not installed: so no service starts, no program of
     * the system is replaced, and no root is needed.
     *
     * @param release {@code lts} for this system's own packages, or another Debian release, such as {@code trixie}
     */
    static Software mariaDb(String release) {
        String installer = """
                mkdir -p "$0/bin" "$0/apt/sources" "$0/apt/lists/partial" "$0/apt/archives/partial" && cd "$0/apt"
                . /etc/os-release
                release=RELEASE; [ $release != lts ] || release=$VERSION_CODENAME
                for list in /etc/apt/sources.list "/etc/apt/sources.list.d/$ID.sources"; do
                  [ ! -f "$list" ] || sed "s/$VERSION_CODENAME/$release/g" "$list" >"sources/${list##*/}"
                done
                touch status
                get() {
                  apt-get -qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$0/apt/sources" \\
                    -o Dir::State="$0/apt" -o Dir::State::status="$0/apt/status" -o Dir::Cache="$0/apt" "$@"
                }
                get update
                get install --download-only --no-install-recommends mariadb-server-core mariadb-client-core
                # For mariadb-dump and the storage engines, which need nothing more.
                cd archives && get download mariadb-client mariadb-server
                for package in lib*.deb zlib*.deb mariadb*.deb; do dpkg-deb -x "$package" "$0"; done
                cd "$0" && rm -r apt
                libraries=$(find "$0" -maxdepth 3 -type d -name '*-linux-gnu' | paste -sd:)
                loader=$(find "$0" -type f -name 'ld-linux*' | head -1)
                wrap() { printf '#!/bin/sh\\nexec "%s" --library-path "%s" "%s" "$@"\\n' "$loader" "$libraries" "$0/usr/$2" >"bin/$1"; }
                wrap mariadb bin/mariadb; wrap mariadb-dump bin/mariadb-dump; wrap server sbin/mariadbd
                cat >bin/mariadbd <<END
                #!/bin/sh
                exec "$0/bin/server" "\\$@" --basedir="$0/usr" --plugin-dir="$0/usr/lib/mysql/plugin"
                END
                cat >bin/mariadb-install-db <<END
                #!/bin/sh
                mkdir data
                (echo 'CREATE DATABASE mysql;'; echo 'USE mysql;'; echo 'SET @auth_root_socket = NULL;'
                  cd "$0/usr/share"; cat m*/m*_system_tables.sql m*/m*_performance_tables.sql m*/m*_system_tables_data.sql
                ) | "$0/bin/mariadbd" "\\$1" "\\$2" "\\$3" "\\$4" --bootstrap
                END
                chmod +x bin/*
                """.replace("RELEASE", release);
        return new Software(
                "mariadb-" + release, "mariadb:lts", List.of("apt-get", "dpkg-deb"), installer, "KILL", false);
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
