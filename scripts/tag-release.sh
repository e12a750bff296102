#!/bin/sh
# Makes a release's commit and tag: HEAD, with action.yml naming the published
# image in place of the Dockerfile. It leaves that commit checked out, moves no
# branch and pushes nothing.
#
#   scripts/tag-release.sh VERSION IMAGE@sha256:DIGEST
#
# With VERSION alone, it only checks that the release can be made.
set -eu

fail() {
	echo "$0: $1" >&2
	exit 1
}
matches() { expr "x$1" : "\(x$2\)\$" >/dev/null; }

version=${1:?usage: scripts/tag-release.sh VERSION [IMAGE@sha256:DIGEST]}
cd "$(git rev-parse --show-toplevel)"
matches "$version" 'v[0-9]\{1,\}\.[0-9]\{1,\}\.[0-9]\{1,\}\(-[0-9A-Za-z.]\{1,\}\)\{0,1\}' || fail "$version is not a version such as v1.2.3 or v1.2.3-rc.1"
! git rev-parse --quiet --verify "refs/tags/$version" >/dev/null || fail "$version exists: choose a new version"
[ -z "$(git status --porcelain)" ] || fail "the work tree has changes: commit or remove them"
grep -q '^  image: Dockerfile$' action.yml || fail "action.yml does not name the Dockerfile: release from a branch, not from a release"
[ $# -gt 1 ] || exit 0

image=$2
matches "$image" '[a-z0-9][a-z0-9._:/-]*@sha256:[0-9a-f]\{64\}' || fail "$image is not a lower-case image name with a digest"
git switch --quiet --detach
git show HEAD:action.yml | sed "s|^  image: Dockerfile\$|  image: docker://$image|" >action.yml
git commit --quiet --message "Release $version" action.yml
git tag --annotate --message "Release $version" "$version"
echo "$version is $(git rev-parse HEAD)"
