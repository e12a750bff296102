#!/usr/bin/env bash
# Runs the pipeline against a real OpenAI-compatible server: `transformers serve`
# with a small open model. It installs both into FOLDER, and needs micromamba.
#
#   scripts/local-model.sh FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
python=$1/transformers/bin/python
model=${MODEL:-HuggingFaceTB/SmolLM2-135M-Instruct}
port=${PORT:-18780}
export HF_HOME=$1/models

if [ ! -x "$1/transformers/bin/transformers" ]; then
  micromamba create -y -q -p "$1/transformers" -c conda-forge python=3.12 pip pytorch-cpu
  "$python" -m pip install --quiet 'transformers[serving]' pillow requests
fi

"$1/transformers/bin/transformers" serve --host 127.0.0.1 --port "$port" >"$1/serve.log" 2>&1 &
server=$!
trap 'kill "$server"' EXIT
until curl --silent --fail --output /dev/null "http://127.0.0.1:$port/health"; do
  kill -0 "$server" || { cat "$1/serve.log" >&2; exit 1; }
  sleep 1
done

AUTOPILOT_TEST_SERVER=http://127.0.0.1:$port AUTOPILOT_TEST_MODEL=$model \
  go test ./cmd/autopilot -run '^TestOutsideServer$' -count=1 -timeout 30m -v
