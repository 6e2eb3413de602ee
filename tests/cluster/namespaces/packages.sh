# shellcheck shell=bash disable=SC2016
# The programs that the cluster is made of, from Debian and conda-forge.

DEBIAN_PACKAGES=(containerd runc containernetworking-plugins buildah debootstrap
  iproute2 iptables nftables conntrack openssl procps gcc libc6-dev)

cmd_install() {
  if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "${DEBIAN_PACKAGES[@]}" 2>&1 | sort -u) != installed ]]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y \
      --no-install-recommends "${DEBIAN_PACKAGES[@]}"
  fi
  # The marker comes last, so that an interrupted installation is done again.
  if [[ ! -e $TOOLS/installed-$K8S_VERSION ]]; then
    rm -rf "$TOOLS"
    micromamba create -y -q -p "$TOOLS" -c conda-forge \
      kubernetes-{server,node,client}="$K8S_VERSION" kubernetes-helm etcd coredns
    touch "$TOOLS/installed-$K8S_VERSION"
  fi
}
