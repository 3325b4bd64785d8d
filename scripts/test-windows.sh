#!/usr/bin/env bash
# Runs the portable tests with the Node for Windows, under Wine. Needs wine, wine64 and micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
for program in wine micromamba; do
  command -v $program >/dev/null || { echo "$program is not on PATH. Install it, and try again." >&2; exit 2; }
done

cache=$PWD/node_modules/.cache/windows
export WINEPREFIX=$cache/wine WINEDEBUG=-all
export WINE_NODE=$cache/node/node.exe
# Git Bash is a build of this shell.
export WINE_BASH=$cache/bash/Library/usr/bin/bash.exe
[ -f "$WINE_NODE" ] || micromamba create -y -q -p "$cache/node" --platform win-64 -c conda-forge nodejs=20
[ -f "$WINE_BASH" ] || micromamba create -y -q -p "$cache/bash" --platform win-64 -c conda-forge m2-bash
[ -d "$WINEPREFIX" ] || wine winecfg -v win10
# Wine's own services would otherwise be started by a test, and hold its files.
trap 'wineserver --kill' EXIT
wineserver --persistent || true
wine wineboot
npx vitest run --project main test/portable "$@"
