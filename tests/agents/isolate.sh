#!/usr/bin/env bash
# Runs a command in a network namespace that has nothing but loopback.
# With --as-host it may also mount files and make networks there, which nothing outside sees.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

# Codex's own sandbox refuses to start with the capabilities that bringing loopback up takes.
inside='ip link set lo up && exec setpriv --ambient-caps=-all --inh-caps=-all "$@"'
if [ "$1" = --as-host ]; then
  shift
  inside='ip link set lo up && exec unshare --mount "$@"'
fi
as_self=()
[ "$(id -u)" = 0 ] || as_self=(--user --map-current-user --keep-caps)
exec unshare "${as_self[@]}" --net sh -c "$inside" sh "$@"
