# shellcheck shell=bash
# Shared by the scripts in this folder.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Tools and build output live outside the clone, so a second clone is quick.
if [ -n "${MORAG_CACHE_DIR:-}" ]; then
  cache=$MORAG_CACHE_DIR
elif [ "$(id -u)" = 0 ]; then
  # PostgreSQL runs as another user then, who cannot enter root's home.
  cache=/var/cache/morag
else
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/morag
fi

have() { command -v "$1" >/dev/null; }
say() { echo "morag: $*" >&2; }
fail() {
  say "$*"
  exit 1
}

mkdir -p "$cache" 2>/dev/null && [ -w "$cache" ] ||
  fail "cannot write to $cache; set MORAG_CACHE_DIR to a folder that you can"
cache=$(cd "$cache" && pwd)
export checkout cache
