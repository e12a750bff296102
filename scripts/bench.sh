#!/usr/bin/env bash
# Installs the peers into FOLDER, then measures them and autopilot side by side.
#
#   scripts/bench.sh FOLDER [SECTION...]
#
# It needs Linux, root, npm and the docker client, and what scripts/rig.sh needs.
# BENCH_HISTORY names a real repository with over 1,000 commits, by URL or path.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p "$1/peers"
tools=$(cd "$1" && pwd)
peers=$tools/peers
shift
export CGO_ENABLED=0

if [ ! -x "$peers/node_modules/.bin/claude" ]; then
  npm install --silent --prefix "$peers" @anthropic-ai/claude-code@2.1.358
fi
if [ ! -x "$peers/gitleaks" ]; then
  # Its releases use another regular expression engine, which starts far more slowly. This build is the harder peer.
  GOBIN=$peers go install github.com/zricethezav/gitleaks/v8@v8.30.1
fi
if [ ! -d "$peers/history" ]; then
  git clone --quiet --bare "${BENCH_HISTORY:-https://github.com/spf13/cobra}" "$peers/history"
fi
go build -ldflags='-s -w' -o "$peers/" ./cmd/autopilot ./internal/bench

echo "$(nproc) cores of$(sed -n 's/^model name.*://p' /proc/cpuinfo | head -n 1), $(git --version)"
# Only loopback exists in there, so no peer can reach anything else.
PATH=$peers:$peers/node_modules/.bin:$PATH BENCH_HISTORY=$peers/history scripts/rig.sh "$tools" \
  unshare --net sh -c 'ip link set lo up && exec bench "$@"' bench "$@"
