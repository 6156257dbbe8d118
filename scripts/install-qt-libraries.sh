#!/bin/sh
# What Qt needs on a bare Debian. Only the editor uses it, so a failure does not stop the install.
sh "$(dirname "$0")/apt-install.sh" \
  libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0 libxkbcommon-x11-0 \
  libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core ||
  echo 'Until then, everything but the editor works.' >&2
