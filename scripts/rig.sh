#!/usr/bin/env bash
# Runs a command against a private podman that serves the Docker API.
#
#   scripts/rig.sh FOLDER COMMAND [ARGUMENT...]
#
# For Linux machines that have no Docker engine and cannot pull images. It needs
# root, apt and micromamba. The first run installs the tools into FOLDER and
# builds stand-ins for the Dockerfile's two base images; later runs reuse them.
#
# The command gets DOCKER_HOST, AUTOPILOT_TEST_IMAGE, and the tools on its PATH.
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 FOLDER COMMAND [ARGUMENT...]" >&2
  exit 2
fi
if [ "$(id -u)" != 0 ]; then
  echo "$0: podman needs root here: run it with sudo, or use your own Docker and set DOCKER_HOST" >&2
  exit 1
fi
mkdir -p "$1"
rig=$(cd "$1" && pwd)
shift
tools=$rig/tools
dockerfile=$(dirname "$0")/../Dockerfile
builder=$(sed -n 's/^ARG BUILDER=//p' "$dockerfile")
runtime=$(sed -n 's/^ARG RUNTIME=//p' "$dockerfile")
authorities=/etc/ssl/certs/ca-certificates.crt

export PATH=$PATH:$tools/bin
export PODMAN_IGNORE_CGROUPSV1_WARNING=1
export CONTAINERS_STORAGE_CONF=$rig/storage.conf
export CONTAINERS_CONF_OVERRIDE=$rig/containers.conf
export CONTAINERS_REGISTRIES_CONF=$rig/registries.conf

install_tools() {
  if [ ! -x "$tools/bin/podman" ]; then
    micromamba create -y -q -p "$tools" -c conda-forge podman=5 buildah act actionlint zizmor lefthook golangci-lint goreleaser
  fi
  if ! command -v debootstrap >/dev/null || ! command -v ip >/dev/null; then
    apt-get update -qq
    apt-get install -y -qq debootstrap iproute2
  fi
}

# Replaces a file in one step, since another run may be reading it.
write() {
  cat >"$1.new"
  mv "$1.new" "$1"
}

configure() {
  write "$CONTAINERS_STORAGE_CONF" <<CONF
[storage]
driver = "overlay"
graphroot = "$rig/storage"
runroot = "$rig/run"
CONF
  write "$CONTAINERS_CONF_OVERRIDE" <<CONF
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
default_sysctls = []
log_driver = "k8s-file"
netns = "host"

[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
exit_command_delay = 1
helper_binaries_dir = ["$tools/lib/podman", "$tools/libexec/podman", "$tools/bin"]
pull_policy = "never"
runtime = "runc"
CONF
  echo 'unqualified-search-registries = []' | write "$CONTAINERS_REGISTRIES_CONF"
  # No variable can name this file.
  if [ ! -e "$HOME/.config/containers/policy.json" ]; then
    install -D -m 644 "$tools/etc/containers/policy.json" "$HOME/.config/containers/policy.json"
  fi
}

# Like the official slim image, it has no git, manuals or translations.
build_runtime() {
  local root=$rig/rootfs container
  rm -rf --one-file-system "$root"
  debootstrap --variant=minbase bookworm "$root" >"$rig/debootstrap.log"
  rm -rf "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/* "$root"/usr/share/{doc,info,locale,man}/*
  printf 'path-exclude /usr/share/%s/*\n' doc info locale man >"$root/etc/dpkg/dpkg.cfg.d/slim"
  container=$(buildah from scratch)
  buildah add -q "$container" "$root" /
  buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin --cmd bash "$container"
  buildah commit -q --rm "$container" "$runtime"
  rm -rf --one-file-system "$root"
}

# This machine's Go and certificate authorities, on top of the runtime stand-in.
build_builder() {
  local container
  container=$(buildah from --pull=never "$runtime")
  buildah add -q "$container" "$(go env GOROOT)" /usr/local/go
  buildah add -q "$container" "$authorities" "$authorities"
  buildah config --env GOPATH=/go --env GOTOOLCHAIN=local \
    --env PATH=/go/bin:/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  buildah commit -q --rm "$container" "$builder"
}

(
  flock 9
  install_tools
  configure
  podman image exists "$runtime" || build_runtime
  podman image exists "$builder" || build_builder
) 9>"$rig/lock" >&2

# A socket for each run, so that several can share the folder.
sockets=$(mktemp -d /tmp/rig.XXXXXX)
podman system service --time 0 "unix://$sockets/docker.sock" 2>>"$rig/service.log" &
service=$!
stop() {
  kill "$service" 2>/dev/null || true
  wait "$service" || true
  rm -rf "$sockets"
}
trap stop EXIT
until [ -S "$sockets/docker.sock" ]; do
  if ! kill -0 "$service" 2>/dev/null; then
    echo "$0: podman did not start: see $rig/service.log" >&2
    exit 1
  fi
  sleep 0.05
done

DOCKER_HOST=unix://$sockets/docker.sock AUTOPILOT_TEST_IMAGE=$runtime "$@"
