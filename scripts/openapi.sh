#!/bin/sh
# Installs GitHub's own descriptions of its API into DIR. With
# AUTOPILOT_OPENAPI=DIR, the tests in internal/forge check every request,
# reply and webhook payload against them. Needs npm.
set -eu

dir=${1:?usage: scripts/openapi.sh DIR}
mkdir -p "$dir"
cd "$dir"

# unpack PACKAGE@VERSION FILE NAME keeps one file of a package, as NAME.
unpack() {
	if [ -s "$3" ] && [ "$(cat "$3.version" 2>/dev/null)" = "$1" ]; then
		return
	fi
	archive=$(npm pack --silent --ignore-scripts "$1")
	tar -xzOf "$archive" "package/$2" >"$3"
	rm "$archive"
	echo "$1" >"$3.version"
}

unpack @octokit/openapi@24.0.0 generated/api.github.com.json rest.json
unpack @octokit/openapi-webhooks@12.1.0 generated/api.github.com.json webhooks.json
unpack @octokit/graphql-schema@16.0.0 schema.graphql schema.graphql
