#!/bin/sh
# Creates .venv with the given Python. Debian's own Python lacks pip until python3-venv is there.
set -eu
"$1" -c 'import ensurepip' 2>/dev/null || sh "$(dirname "$0")/apt-install.sh" python3-venv
"$1" -m venv .venv
