# shellcheck shell=bash disable=SC2016,SC2153
# Machines: process trees with namespaces and cgroups of their own, booted and halted as a whole.

pid_of() { # NAME -> its pid, only while that pid is still the process we started
  local pid
  [[ -r $STATE/$1/pid ]] && pid=$(<"$STATE/$1/pid") &&
    grep -qs "/$CLUSTER/$1\$" "/proc/$pid/cgroup" && [[ -e /proc/$pid/ns/net ]] && echo "$pid"
}

in_net() { local pid; pid=$(pid_of "$1") || die "$1 is not running"; nsenter -t "$pid" -n "${@:2}"; }
cmd_run() { KUBECONFIG=$PKI/admin.conf in_net hub "$@"; }
kube() { cmd_run kubectl --cache-dir "$STATE/kubectl-cache" "$@"; }

# One line per cgroup hierarchy: "DIRECTORY_NAME CONTROLLERS OUR_PATH".
hierarchies() {
  local controllers path name
  while IFS=: read -r _ controllers path; do
    name=${controllers#name=}
    echo "${name:-unified} ${controllers:-v2} $path"
  done </proc/self/cgroup
}

make_cgroup() {
  mkdir -p "$1"
  if [[ -e $1/cpuset.cpus ]]; then    # a new v1 cpuset is empty and refuses members
    cat "$1/../cpuset.cpus" >"$1/cpuset.cpus"
    cat "$1/../cpuset.mems" >"$1/cpuset.mems"
  fi
}

boot() { # NAME FUNCTION [ARGS]: start a machine whose pid 1 runs FUNCTION
  local name=$1 dir=$STATE/$1 root var settings=()
  mkdir -p "$dir/log"
  rm -f "$dir/wired" "$dir/init.log"    # a previous boot's markers must not count
  for var in "${SETTINGS[@]}"; do settings+=("$var=${!var}"); done
  (
    while read -r root; do
      make_cgroup "$root"
      # On a busy host, the whole cluster would otherwise get the share of a single process.
      [[ ! -e $root/cpu.shares ]] || echo 4096 >"$root/cpu.shares"
      make_cgroup "$root/$name"
      echo "$BASHPID" >"$root/$name/cgroup.procs"
    done <"$STATE/cgroups"
    echo "$BASHPID" >"$dir/pid"
    # env -i: no proxy settings or tokens of the caller reach the cluster.
    exec setsid env -i PATH=/usr/bin:/bin HOME="$dir" "${settings[@]}" \
      unshare --net --mount --uts --ipc --cgroup --pid --fork --kill-child --mount-proc \
      bash "$SELF" _init "$@"
  ) </dev/null >"$dir/init.log" 2>&1 &
  wait_for 10 "$name to boot" grep -qs '^isolated' "$dir/init.log"
}

cmd__init() { # pid 1 of a machine
  local name=$1 dir=$STATE/$1 hierarchy controllers setting file
  (($$ == 1)) || die "_init is internal"
  hostname "$name"
  ip link set lo up
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /var/lib    # fast, and lost with the machine
  mount --bind "$dir/log" /var/log
  mount --bind /dev/null /dev/kmsg
  echo "nameserver $HUB" >"$dir/resolv.conf"
  mount --bind "$dir/resolv.conf" /etc/resolv.conf

  # kubelet sets kernel.panic, vm.overcommit_memory and more for the WHOLE host if it can, and
  # exits if it cannot (KubeletInUserNamespace excuses that only in a real user namespace).
  # So: only /proc/sys/net, which is ours, stays writable, and kubelet reads private files that
  # already hold the values it wants.
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
  for setting in vm/{overcommit_memory=1,panic_on_oom=0} kernel/{panic=10,panic_on_oops=1} \
    kernel/keys/{root_maxkeys=1000000,root_maxbytes=25000000}; do
    file=$(mktemp /run/sysctl.XXXXXX)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done

  # Mounted afresh inside a cgroup namespace, each hierarchy shows only this machine's subtree.
  umount --recursive --lazy /sys
  mount -t sysfs -o ro sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r hierarchy controllers _; do
    mkdir "/sys/fs/cgroup/$hierarchy"
    case $controllers in
      v2) mount -t cgroup2 cgroup2 "/sys/fs/cgroup/$hierarchy" ;;
      name=*) mount -t cgroup -o "none,$controllers" cgroup "/sys/fs/cgroup/$hierarchy" ;;
      *) mount -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/$hierarchy" ;;
    esac
  done < <(hierarchies)
  mount --make-rshared /    # kubelet wants it; unshare has already cut us off from the host

  echo isolated
  wait_for 30 "the network" test -e "$dir/wired"
  cd "$dir" || exit
  "${@:2}"
  while :; do sleep 3600 & wait $! || :; done    # stay alive and reap orphans
}

daemon() { "$@" >>"$1.log" 2>&1 & }

cgroups_empty() { # NAME
  local root; read -r root <"$STATE/cgroups"
  [[ ! -d $root/$1 || -z $(find "$root/$1" -name cgroup.procs -exec cat {} +) ]]
}

halt() { # NAME
  local pid root
  if pid=$(pid_of "$1"); then kill -KILL "$pid"; fi
  wait_for 30 "$1 to stop" cgroups_empty "$1"
  while read -r root; do
    [[ ! -d $root/$1 ]] || wait_for 10 "$root/$1 to go" find "$root/$1" -depth -type d -delete
  done <"$STATE/cgroups"
  rm -f "$STATE/$1/pid"
}
