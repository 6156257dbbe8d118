#!/bin/sh
# Installs those of the named Debian packages that are missing, or prints the line that does.
set -eu
command -v dpkg-query >/dev/null || exit 0

missing=""
for package in "$@"; do
  # Debian 13 and Ubuntu 24.04 renamed some libraries to end in t64.
  dpkg-query -W -f '${Status}\n' "$package" "${package}t64" 2>/dev/null | grep -q 'ok installed' ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq$missing"
if [ "$(id -u)" = 0 ]; then
  sh -c "$install" >/dev/null && exit 0
elif sudo -n true 2>/dev/null; then
  sudo sh -c "$install" >/dev/null && exit 0
fi
printf 'Some system packages are missing. Install them with:\n\n' >&2
printf '  sudo apt-get update && sudo apt-get install -y%s\n\n' "$missing" >&2
exit 1
