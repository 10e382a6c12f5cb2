#!/bin/sh
# Runs the installed Maven on this project, or says how to get a suitable one.
set -eu
cd "$(dirname "$0")"
if ! command -v mvn >/dev/null; then
  echo "Maven 3.8 or newer is needed. Install it with 'apt-get install maven' or 'brew install maven'." >&2
  exit 2
fi
exec mvn --batch-mode --no-transfer-progress "$@"
