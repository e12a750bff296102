#!/bin/sh
# Installs the last commit in both ways, outside the checkout: from a clone with
# `make install`, and from a release archive made as a release makes it. Each
# binary must print its true version, write a workflow, and take the demo's
# issue to a merge. Needs Linux and goreleaser. It publishes nothing.
set -eu

fail() {
	echo "$0: $1" >&2
	exit 1
}

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
chmod 755 "$dir"
export CGO_ENABLED=0

git clone --quiet --no-tags "file://$checkout" "$dir/src"
cd "$dir/src"
commit=$(git rev-parse HEAD | cut -c1-12)
GOBIN=$dir/from-git make install
go build -trimpath -o "$dir/demo" ./cmd/demo

git config user.name Test
git config user.email test@example.com
git remote set-url origin https://example.invalid/someone/autopilot
image=registry.invalid/autopilot@sha256:$(printf '%064d' 0)
scripts/tag-release.sh v0.0.1 "$image"
[ "$(git diff --numstat v0.0.1^ v0.0.1)" = "$(printf '1\t1\taction.yml')" ] || fail "the release changes more than one line"
git show v0.0.1:action.yml | grep -qxF "  image: docker://$image" || fail "action.yml does not name the image"

# This machine's build alone: each other one takes minutes.
target=linux_$(go env GOARCH)
sed "s/targets: \[linux.*/targets: [$target]/; s/targets: \[darwin.*/skip: true/" .goreleaser.yaml >"$dir/goreleaser.yaml"
goreleaser release --config "$dir/goreleaser.yaml" --skip=publish
mkdir "$dir/from-archive"
tar -xzf "dist/autopilot_0.0.1_$target.tar.gz" -C "$dir/from-archive"

cd "$dir"
rm -rf src
git init --quiet project
cd project

try() {
	version=$("$dir/$1/autopilot" version)
	echo "== $1: $version"
	echo "$version" | grep -qx "autopilot $2" || fail "the version is not $2"
	"$dir/$1/autopilot" init --force --uses someone/autopilot@v0.0.1 >/dev/null
	"$dir/demo" --binary "$dir/$1/autopilot"
}
try from-git "v0\.0\.0-[0-9]*-$commit"
try from-archive 'v0\.0\.1'
