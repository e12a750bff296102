#!/bin/sh
# Runs every Fuzz test in the repository, one after another.
# Usage: scripts/fuzz.sh [TIME [PATTERN]], as in `scripts/fuzz.sh 2m Decode`. TIME is for each test.
# Go keeps a failing input under the package's testdata/fuzz, where `go test` then finds it.
set -eu
cd "$(dirname "$0")/.."
time=${1:-30s} pattern=${2:-}
count=0 failed=
for found in $(grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' . | sed 's/func //' | grep -e "$pattern" | sort); do
	package=$(dirname "${found%:*}") name=${found##*:}
	count=$((count + 1))
	if output=$(go test "$package" -run '^$' -fuzz "^$name\$" -fuzztime "$time" -fuzzminimizetime 10s 2>&1); then
		echo "ok   $package $name $(echo "$output" | grep -o 'execs: [0-9]*' | tail -n 1)"
	else
		printf 'FAIL %s %s\n%s\n' "$package" "$name" "$output"
		failed="$failed $name"
	fi
done
[ "$count" -gt 0 ] || { echo "no Fuzz test matches $pattern" >&2; exit 1; }
[ -z "$failed" ] || { echo "failed:$failed" >&2; exit 1; }
