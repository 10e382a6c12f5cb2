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
  $as_root apt-get -qq update >&2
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
