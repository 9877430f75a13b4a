#!/bin/sh
# Installs Vicinity outside the checkout in each way that docs/deploy.md gives, then has a browser play on the results.
# The ways that go through git see the last commit, and not the work tree.
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)
module=github.com/vicinity-runtime/vicinity
VICINITY_INSTALLED=$(mktemp -d)
export VICINITY_INSTALLED
trap 'rm -rf "$VICINITY_INSTALLED"' EXIT
trap 'exit 1' INT TERM
cd "$VICINITY_INSTALLED"

echo "== make dist"
make -s -C "$checkout" dist DIST="$PWD/dist" TARGETS="linux/$(go env GOARCH)"
(cd dist && sha256sum --check --quiet SHA256SUMS)
cp dist/vicinity-linux-* vicinity

# With dist's flags, what follows finds most packages in the build cache.
export CGO_ENABLED=0 GOFLAGS="-trimpath -modcacherw"
go build -C "$checkout" -o "$PWD/" ./examples/minimal ./examples/arena

echo "== go install"
git init -q --bare origin.git
git -C "$checkout" push -q --no-verify "$PWD/origin.git" HEAD:refs/heads/main
git -C origin.git symbolic-ref HEAD refs/heads/main
# A module cache of its own keeps this commit out of the user's, which serves as the first proxy.
GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
export GOPROXY GOMODCACHE="$PWD/modules" GOPRIVATE=$module
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$PWD/origin.git.insteadOf" GIT_CONFIG_VALUE_0=https://$module
GOBIN=$PWD/bin go install $module/cmd/vicinity@main

echo "== a game module"
cp -R "$checkout/examples/minimal" game
(cd game && go mod init example.com/game && go get $module/server@main && go build)
unset GOMODCACHE

echo "== Vite and TypeScript"
cp -R "$checkout/e2e/install/testdata/vite" page
(cd page && npm install --no-audit --no-fund ../dist/*.tgz && npm run --silent build)

cd "$checkout"
CI=true node --test --test-concurrency=1 e2e/install/*.test.js
