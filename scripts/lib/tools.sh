# Shared by the scripts that start real servers. Sourced from the project's root.

# need PROGRAM PACKAGE: installs the Debian package if the program is missing, or says what to install.
need() {
  command -v "$1" >/dev/null && return
  as_root=
  [ "$(id -u)" -eq 0 ] || as_root="sudo -n"
  if ! command -v apt-get >/dev/null || ! $as_root true 2>/dev/null; then
    echo "$1 is needed. Install it (on Debian: apt-get install $2) and run this again." >&2
    exit 2
  fi
  echo "Installing $2" >&2
  [ -n "${packages_listed:-}" ] || $as_root apt-get -qq update >&2
  packages_listed=yes
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$2" </dev/null >/dev/null
}

# The testkit installs the servers themselves, and says so if it finds neither micromamba nor a Docker engine.
need_server_tools() {
  need javac default-jdk-headless
  need mvn maven
  if [ -z "${DOCKER_HOST:-}" ] && [ ! -e /var/run/docker.sock ]; then
    need npm npm
    need python3 python3
  fi
}

# Builds the plug-in for Kafka Connect when needed, and has the testkit's workers load it.
need_plugin() {
  need_server_tools
  set -- connect/target/lockstep-connect-*.zip
  if [ $# -gt 1 ] || [ ! -f "$1" ] || [ -n "$(find pom.xml ./*/pom.xml ./*/src/main connect/src/assembly -newer "$1")" ]; then
    echo "Building the plug-in for Kafka Connect..." >&2
    rm -f "$@"
    ./mvnw -q -Dmaven.test.skip -pl connect -am package >&2
    set -- connect/target/lockstep-connect-*.zip
  fi
  TESTKIT_OPTS="-Dlockstep.plugin=$1 ${TESTKIT_OPTS:-}"
}

# run_tool CLASS ARGUMENTS...: builds the testkit when needed, then becomes that class's main method.
run_tool() {
  need_server_tools
  classpath=testkit/target/classpath
  if [ ! -f $classpath ] || [ -n "$(find pom.xml testkit/pom.xml testkit/src/main -newer $classpath)" ]; then
    ./mvnw -q -pl testkit compile dependency:build-classpath -DincludeScope=runtime -Dmdep.outputFile=target/classpath >&2
    touch $classpath
  fi
  class=$1
  shift
  # shellcheck disable=SC2086 # the options are to be split into words
  exec java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 ${TESTKIT_OPTS:-} -cp "$PWD/testkit/target/classes:$(cat $classpath)" "io.lockstep.testkit.$class" "$@"
}
