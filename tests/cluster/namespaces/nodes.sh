# shellcheck shell=bash disable=SC2016
# Nodes: containerd, a kubelet and kube-proxy on a machine that is wired to the hub.

node_ip() { echo "$LAN.$((10 + $1))"; }

node_main() { # N
  local n=$1 name=node$1 archive
  mkdir -p cni
  cat >cni/pods.conflist <<JSON
{"cniVersion": "0.4.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "subnet": "$PODS.$n.0/24", "dataDir": "/run/cni-ipam"}}]}
JSON
  cat >containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]  # would create /opt/containerd on the host
[grpc]
address = "$PWD/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE_IMAGE"
restrict_oom_score_adj = true  # lowering an OOM score needs CAP_SYS_RESOURCE
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$CNI_BIN"
conf_dir = "$PWD/cni"
TOML
  cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$PWD/containerd.sock
authentication: {x509: {clientCAFile: $PKI/ca.crt}}
tlsCertFile: $PKI/$name.crt
tlsPrivateKeyFile: $PKI/$name.key
clusterDNS: [$HUB]
clusterDomain: cluster.local
resolvConf: ""
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
volumePluginDir: /var/lib/flex
nodeLeaseDurationSeconds: $LEASE_SECONDS
# The disk is the host's, and a collected image could never be pulled back.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
YAML
  link_unpacked_images /var/lib/containerd
  daemon containerd --config containerd.toml
  wait_for 60 containerd test -S containerd.sock
  newer_archives | while read -r archive; do import_images "$PWD" "$archive"; done
  daemon kubelet --config kubelet.yaml --kubeconfig "$PKI/$name.conf" --node-ip "$(node_ip "$n")"
  # The zeros leave the host-wide conntrack limits and the OOM score alone.
  daemon kube-proxy --kubeconfig "$PKI/proxy.conf" --cluster-cidr "$PODS.0.0/16" \
    --proxy-mode iptables --conntrack-max-per-core 0 --oom-score-adj 0
}

boot_node() { # N
  local n=$1 name=node$1 ip
  [[ $n =~ ^[1-9][0-9]?$ ]] || die "node number must be 1..99"
  pid_of hub >/dev/null || die "the cluster is not up"
  ! pid_of "$name" >/dev/null || die "$name is already running"
  ip=$(node_ip "$n")
  identity "$name" "/O=system:nodes/CN=system:node:$name" "IP:$ip"
  rm -f "$STATE/$name/containerd.sock"
  boot "$name" node_main "$n"
  in_net hub ip -batch - <<IP
link add $name type veth peer name eth0 address 02:00:00:00:00:$(printf %02x "$n") netns $(pid_of "$name")
link set $name master br0 up
route replace $PODS.$n.0/24 via $ip
IP
  # The hub routes between pod subnets. There is deliberately no default route anywhere.
  in_net "$name" ip -batch - <<IP
address add $ip/24 dev eth0
link set eth0 up
route add $PODS.0.0/16 via $HUB
route add $SERVICES.0/24 via $HUB
IP
  in_net "$name" sysctl -qw net.ipv4.ip_forward=1
  touch "$STATE/$name/wired"
}

node_ready() { # N: its kubelet answers, it is Ready, the not-ready and unreachable taints are gone
  local seen
  kube get --request-timeout 2s --raw "/api/v1/nodes/node$1/proxy/healthz" || return
  seen=$(kube get node "node$1" \
    -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status} {.spec.taints[*].key}')
  [[ $seen == True* && $seen != *not-ready* && $seen != *unreachable* ]]
}

cmd_start-node() { boot_node "$1"; wait_for 120 "node$1" node_ready "$1"; }

cmd_kill-node() { # N
  pid_of "node$1" >/dev/null || die "node$1 is not running"
  in_net hub ip link delete "node$1"    # cable first, or dying sockets would tell their peers
  halt "node$1"
}

cmd_load() { # TAG
  local dir
  for dir in "$STATE"/node*; do
    if pid_of "${dir##*/}" >/dev/null; then import_images "$dir" "$(archive_of "$1")"; fi
  done
}
