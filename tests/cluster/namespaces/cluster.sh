#!/usr/bin/env bash
# A real multi-node Kubernetes cluster made of Linux namespaces: no Docker, no image pulls.
#
#   cluster.sh install            packages (Debian, conda-forge), unless they are there
#   cluster.sh base               build the pause and Python base images, unless they are there
#   cluster.sh build TAG DIR ...  build DIR/Dockerfile on that base (extra args go to buildah)
#   cluster.sh up                 control plane + $NODES nodes, every built image loaded
#   cluster.sh run CMD ...        run CMD on the cluster's network with KUBECONFIG set
#   cluster.sh load TAG           (re)load a built image into the live nodes
#   cluster.sh kill-node N        power node N off: no signal to pods, no TCP reset to peers
#   cluster.sh start-node N       add node N, or boot it again after kill-node
#   cluster.sh down               stop everything, remove state (images are kept)
#
# Each "machine" (hub, node1, ...) is one process tree with its own net, mount, pid, uts, ipc and
# cgroup namespaces, so killing its one recorded pid removes all its processes, mounts and links.
# The hub holds the bridge and the control plane. Nothing links it to the host's network.
# Needs root and cgroup v1 (or hybrid). Settings come from the environment on every call.
# shellcheck source-path=SCRIPTDIR disable=SC2329  # commands are dispatched by name
set -euo pipefail

SELF=$(readlink -f "${BASH_SOURCE[0]}")
: "${CLUSTER_HOME:=${TMPDIR:-/tmp}/ebbtide-cluster}"    # keep it short (socket paths), outside /run, /var/lib, /var/log
: "${TOOLS:=$CLUSTER_HOME/tools}" "${STATE:=$CLUSTER_HOME/state}" "${IMAGES:=$CLUSTER_HOME/images}"
: "${WHEELS:=$CLUSTER_HOME/wheels}"        # what `pip install` can see during an image build
: "${CNI_BIN:=/usr/lib/cni}" "${NODES:=3}" "${K8S_VERSION:=1.34.3}"
: "${CLUSTER:=ebbtide}"            # names the cgroups: two clusters at once need two names
: "${NODE_GRACE:=50s}"             # silence before NotReady; 50s is the Kubernetes default
: "${LEASE_SECONDS:=40}"           # kubelets renew every quarter of this; 40 is the default
SETTINGS=(CLUSTER_HOME TOOLS STATE IMAGES CNI_BIN CLUSTER NODE_GRACE LEASE_SECONDS)

LAN=10.200.0 PODS=10.244 SERVICES=10.96.0    # node N is $LAN.(10+N) and owns $PODS.N.0/24
HUB=$LAN.1 PKI=$STATE/pki UNPACKED=$IMAGES/unpacked
PAUSE_IMAGE=localhost/pause:dev BASE_IMAGE=localhost/python-base:dev
export PATH=$TOOLS/bin:$PATH:/usr/sbin:/sbin

say() { printf '[%3ds] %s\n' "$SECONDS" "$*" >&2; }
die() { say "error: $*"; exit 1; }

wait_for() { # SECONDS DESCRIPTION CMD...
  local deadline=$((SECONDS + $1)) what=$2; shift 2
  until "$@" &>/dev/null; do
    if ((SECONDS >= deadline)); then
      tail -n 3 "$STATE"/*/*.log 2>&1 | cut -c -200 >&2 || :    # `down` is about to remove them
      die "timed out waiting for $what"
    fi
    sleep 0.25
  done
}

source "${SELF%/*}/packages.sh"
source "${SELF%/*}/images.sh"
source "${SELF%/*}/machines.sh"
source "${SELF%/*}/control_plane.sh"
source "${SELF%/*}/nodes.sh"

cmd_up() {
  local n hierarchy path
  [[ ! -e $STATE ]] || die "$STATE exists: run 'down' first"
  [[ -e $(archive_of "$PAUSE_IMAGE") ]] || die "no images: run 'base' first"
  [[ -d /sys/fs/cgroup/memory ]] || die "cgroup v1 is required"
  mkdir -p "$STATE/shared"    # the same path on every node: use it as a hostPath volume
  chmod 1777 "$STATE/shared"
  # Nest under the caller's own cgroups, so whatever limits and tracks the caller covers us too.
  while read -r hierarchy _ path; do
    echo "/sys/fs/cgroup/$hierarchy${path%/}/$CLUSTER"
  done < <(hierarchies) >"$STATE/cgroups"
  make_pki
  unpack_images

  boot hub hub_main
  in_net hub ip -batch - <<IP
link add br0 address 02:00:00:00:01:00 type bridge
address add $HUB/24 dev br0
link set br0 up
IP
  in_net hub sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.{all,br0}.send_redirects=0 \
    net.bridge.bridge-nf-call-iptables=0
  touch "$STATE/hub/wired"
  wait_for 120 "the control plane" kube get serviceaccount default
  say "control plane ready"

  for ((n = 1; n <= NODES; n++)); do boot_node "$n"; done
  for ((n = 1; n <= NODES; n++)); do wait_for 120 "node$n" node_ready "$n"; done
  say "$NODES nodes ready"
}

cmd_down() {
  local dir root
  if [[ -s $STATE/cgroups ]]; then    # without it, `up` was interrupted before anything started
    for dir in "$STATE"/node* "$STATE/hub"; do halt "${dir##*/}"; done
    while read -r root; do [[ ! -d $root ]] || rmdir "$root"; done <"$STATE/cgroups"
  fi
  rm -rf --one-file-system "$STATE"
  say "down"
}

declare -F "cmd_${1:-}" >/dev/null || { sed -n '2,12s/^# \?//p' "$SELF" >&2; exit 2; }
"cmd_$1" "${@:2}"; exit

