#!/usr/bin/env bash
# Runs the tests with Python for Windows and the Windows wheels, under Wine on x86-64 Debian.
# Its arguments go to pytest. It needs uv and micromamba, and keeps about 3 GB in $WINE_FOLDER.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=${WINE_FOLDER:-$PWD/build/wine}
python=$folder/python
export WINEPREFIX="$folder/prefix" WINEDEBUG="${WINEDEBUG:--all}"
# The wheels need Microsoft's C runtime, which comes with this Python, in place of Wine's own.
# With Wine's OpenMP, LibRaw leaves all but a RAW's border black.
export WINEDLLOVERRIDES="ucrtbase,msvcp140,vcomp140,vcruntime140,vcruntime140_1=n,b;mscoree,mshtml="

# Makes a DLL that holds no code. Each line of standard input is "name = other_dll.other_name".
forwarding_dll() {
  { echo EXPORTS; cat; } > "$folder/exports.def"
  x86_64-w64-mingw32-ld -shared --entry 0 "$folder/exports.def" \
    -o "$WINEPREFIX/drive_c/windows/system32/$1"
}

if [ ! -e "$folder/ready" ]; then
  sh scripts/apt-install.sh wine wine64 binutils-mingw-w64-x86-64 fonts-liberation
  mkdir -p "$folder"
  micromamba create --yes --quiet --prefix "$python" --platform win-64 --channel conda-forge \
    python=3.12 icu=78
  rm "$python/DLLs/_wmi.pyd" # It hangs under Wine, and Python does without.
  wineboot --init
  winecfg -v win10
  cp /usr/share/fonts/truetype/liberation/LiberationSans-*.ttf "$WINEPREFIX/drive_c/windows/Fonts"
  # libvips and the wheels written in Rust draw random numbers from a DLL that Wine 8 lacks.
  echo 'ProcessPrng = advapi32.SystemFunction036' | forwarding_dll bcryptprimitives.dll
  cat > "$python/Lib/site-packages/wine.pth" <<END
# Nor has it CopyFile2, without which shutil copies as it does on other systems.
import _winapi; del _winapi.CopyFile2
# Dask waits for two equal readings of the clock, which on Windows ticks 64 times a second.
import time; time.time = lambda exact=time.time: int(exact() * 64) / 64
END
  touch "$folder/ready"
fi

install() {
  uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.12 \
    --target "$python/Lib/site-packages" "$@"
}
install --requirement requirements.lock
install --no-deps --reinstall .

# Qt uses the ICU that is part of Windows. conda-forge's has the same functions, with a suffix.
x86_64-w64-mingw32-objdump -p "$python/Lib/site-packages/PySide6/Qt6Core.dll" |
  awk 'tolower($NF) ~ /^ucnv_/ { print $NF " = icuuc78." $NF "_78" }' | forwarding_dll icuuc.dll

WINEPATH=$(winepath --windows "$python/Library/bin")
PHOTOGRAFT_MODELS=$(winepath --windows "${PHOTOGRAFT_MODELS:-$HOME/.cache/photograft/models}")
export WINEPATH PHOTOGRAFT_MODELS OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
# Through a pipe, since under Wine Python cannot start with a file as its output.
wine "$python/python.exe" -u -m pytest "$@" </dev/null 2>&1 | cat
