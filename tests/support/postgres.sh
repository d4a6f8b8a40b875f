#!/usr/bin/env bash
# Runs a throwaway PostgreSQL on a free loopback port, and prints the port once it is ready.
# The superuser is `postgres`, with the password `admin`. Arguments go to the server.
#
# Each line of stdin is a command, answered with `ok`: `crash` (no clean shutdown) or `start`.
# The end of stdin removes the server, so it cannot outlive whoever started it.
set -euo pipefail

bindir=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
[ -x "$bindir/initdb" ] || bindir=$(dirname "$(command -v initdb)")
folder=$(mktemp -d /tmp/voter-postgres.XXXXXX)
cd "$folder"
echo admin >password

as_owner=(env)
if [ "$(id -u)" = 0 ]; then
  # PostgreSQL refuses to run as root.
  chown -R nobody "$folder"
  as_owner=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi

control() { "${as_owner[@]}" "$bindir/pg_ctl" --silent -D data -l log "$@" </dev/null >&2; }
start() { control -o "-p $port -h 127.0.0.1 -k '' -c password_encryption=scram-sha-256 $settings" start; }
trap 'control -m immediate stop 2>/dev/null || true; rm -rf "$folder"' EXIT

# The method `md5` asks for whichever hash a role's password is stored in.
"${as_owner[@]}" "$bindir/initdb" -D data -U postgres --pwfile=password --auth=md5 \
  --encoding=UTF8 --locale="$(locale -a | grep -i -m 1 -E '^(C|en_US)\.utf-?8$')" --no-sync >/dev/null

settings=$*
for _ in 1 2 3 4 5; do
  # Below the range that the system hands to clients, so the port is still free after a crash.
  port=$((20000 + RANDOM % 10000))
  if start; then break; fi
done
control status >/dev/null 2>&1
echo "$port"

while read -r command; do
  case $command in
    crash) control -m immediate stop ;;
    start) start ;;
  esac
  echo ok
done
