#!/bin/sh
# Installs Voter {{ version }} into ~/.local/bin, or into VOTER_INSTALL_DIR.
set -eu

release='{{ release }}'
checksums='
{{ checksums }}
'

fail() {
  echo "voter: $1" >&2
  exit 1
}

# A function, so that a download which breaks off runs nothing.
main() {
  case $(uname -s) in
    Linux) system=unknown-linux-gnu digest=sha256sum ;;
    Darwin) system=apple-darwin digest='shasum -a 256' ;;
    *) fail "there is no build for $(uname -s). On Windows, use WSL." ;;
  esac
  archive=voter-$(uname -m | sed 's/^arm64$/aarch64/')-$system.tar.gz
  checksum=$(echo "$checksums" | grep -F " $archive") || fail "this release has no build for $(uname -sm)."

  folder=${VOTER_INSTALL_DIR:-$HOME/.local/bin}
  mkdir -p "$folder"
  folder=$(CDPATH='' cd -- "$folder" && pwd)
  # Beside its place, so that one rename replaces a program that may be running.
  work=$(mktemp -d "$folder/.voter.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM
  cd "$work"
  curl --fail --silent --show-error --location --retry 3 --output "$archive" "$release/$archive" ||
    fail "cannot download $release/$archive."
  [ "$($digest "$archive")" = "$checksum" ] || fail "$archive does not have this release's checksum. Nothing was installed."
  tar -xzof "$archive" voter
  version=$(./voter --version) || fail "the program does not run here. On Linux it needs glibc 2.17 or later."
  mv -f voter "$folder/voter"

  echo "Installed $version as $folder/voter."
  found=$(command -v voter || true)
  # shellcheck disable=SC3013 # Every shell in use has -ef.
  if [ -z "$found" ]; then
    echo "Agents look for it on the PATH. Run this, and add it to your shell's profile: export PATH=\"$folder:\$PATH\""
  elif ! [ "$found" -ef "$folder/voter" ]; then
    echo "Your PATH leads to another one, $found. Remove that, and see that $folder is on the PATH."
  fi
}

main
