#!/bin/sh
# Usage: dist.sh FOLDER OS/ARCH...
# Builds a static binary for each target, the SDK's npm tarball, and their checksums.
set -eu
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
rm -f "$out"/vicinity-linux-* "$out"/vicinity-darwin-* "$out"/vicinity-windows-* "$out"/vicinity-runtime-client-*.tgz

for target; do
	os=${target%/*} arch=${target#*/}
	name=vicinity-$os-$arch
	[ "$os" != windows ] || name=$name.exe
	echo "$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -buildvcs=auto -trimpath -ldflags='-s -w' -o "$out/$name" ./cmd/vicinity
done
npm pack --silent --pack-destination "$out" ./client/js

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum vicinity-*; else shasum -a 256 vicinity-*; fi >SHA256SUMS
