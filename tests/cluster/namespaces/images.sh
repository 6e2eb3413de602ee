# shellcheck shell=bash disable=SC2016
# Images, built by buildah on a stand-in for the official Python image. Nothing is pulled.

builder() { # buildah with private storage; its mounts and caches never reach the host
  mkdir -p "$IMAGES/scratch"
  unshare --mount sh -c 'mount --bind "$0" /var/lib && mount -t tmpfs tmpfs /run && exec "$@"' \
    "$IMAGES/scratch" env TMPDIR="$IMAGES/scratch" \
    buildah --root "$IMAGES/store" --runroot "$IMAGES/run" --storage-driver overlay "$@"
}

archive_of() { echo "$IMAGES/${1//[\/:]/_}.tar"; }

build() { # TAG DIR [buildah args]
  local tag=$1 dir=$2; shift 2
  mkdir -p "$WHEELS"
  # chroot isolation needs no cgroups or CNI. The explicit ulimits stop buildah from raising
  # its own, which needs CAP_SYS_RESOURCE.
  builder bud --isolation chroot --pull-never --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 \
    --volume "$WHEELS:/wheels:ro" --build-arg "BASE=$BASE_IMAGE" -t "$tag" "$@" "$dir"
}

cmd_build() { # TAG DIR [buildah args]: also writes the archive that nodes load
  local archive id
  archive=$(archive_of "$1")
  build "$1" "$2" --layers --iidfile "$archive.new-id" "${@:3}"
  id=$(<"$archive.new-id")
  [[ ! -e $archive || $(cat "$archive.id" 2>/dev/null) != "$id" ]] || return 0
  rm -f "$archive" "$archive.part"
  builder push -q "$1" "docker-archive:$archive.part:$1"
  mv "$archive.part" "$archive"
  echo "$id" >"$archive.id"
}

cmd_base() {
  local pause=$IMAGES/src/pause base=$IMAGES/src/base
  [[ ! -e $IMAGES/base-built ]] || return 0
  mkdir -p "$pause" "$base"
  gcc -static -Os -s -o "$pause/pause" -x c - <<'C'
#include <signal.h>
#include <unistd.h>
static void leave(int sig) { (void)sig; _exit(0); }
int main(void) {
  signal(SIGTERM, leave);
  signal(SIGINT, leave);
  signal(SIGCHLD, SIG_IGN); /* the kernel then reaps orphans for us */
  for (;;) pause();
}
C
  printf 'FROM scratch\nCOPY pause /pause\nENTRYPOINT ["/pause"]\n' >"$pause/Dockerfile"
  cmd_build "$PAUSE_IMAGE" "$pause"

  if [[ ! -e $base/bootstrapped ]]; then
    rm -rf "$base/rootfs"
    unshare --mount debootstrap --variant=minbase --include=python3,python3-venv \
      bookworm "$base/rootfs" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
    touch "$base/bootstrapped"
  fi
  rm -rf "$base"/rootfs/{var/cache/apt,var/lib/apt/lists,usr/share/{doc,man,locale},dev}/*
  printf '[global]\nno-index = true\nfind-links = /wheels\n' >"$base/rootfs/etc/pip.conf"
  # A venv at /usr/local puts `python` and `pip` where the official Python image has them.
  chroot "$base/rootfs" /usr/bin/python3 -m venv /usr/local
  printf 'FROM scratch\nCOPY rootfs /\nENV PATH=%s\nCMD ["python"]\n' \
    /usr/local/bin:/usr/sbin:/usr/bin >"$base/Dockerfile"
  build "$BASE_IMAGE" "$base"    # only a build input, so nodes need not load it
  touch "$IMAGES/base-built"
}

import_images() { # FOLDER_OF_SOCKET ARCHIVE...
  local archive
  for archive in "${@:2}"; do
    ctr --address "$1/containerd.sock" --namespace k8s.io images import "$archive"
  done
}

newer_archives() { find "$IMAGES" -maxdepth 1 -name '*.tar' -newer "$UNPACKED/done"; }

# Unpacking is most of a node's boot, so it is done once, into a store that all nodes link to.
unpack_images() {
  [[ ! -e $UNPACKED/done || -n $(newer_archives) ]] || return 0
  rm -rf --one-file-system "$UNPACKED"
  mkdir -p "$UNPACKED"
  IMAGES=$IMAGES unshare --net --mount --pid --fork --kill-child --mount-proc bash "$SELF" _unpack
  touch "$UNPACKED/done"
}

cmd__unpack() { # as pid 1, so that containerd ends with it
  (($$ == 1)) || die "_unpack is internal"
  mount -t tmpfs tmpfs /run
  cd "$UNPACKED" || exit
  printf 'version = 2\ndisabled_plugins = ["io.containerd.%s", "io.containerd.%s"]\n' \
    internal.v1.opt grpc.v1.cri >containerd.toml
  daemon containerd --config containerd.toml --root "$PWD/root" --address "$PWD/containerd.sock"
  wait_for 60 containerd test -S containerd.sock
  import_images "$PWD" "$IMAGES"/*.tar >/dev/null
}

link_unpacked_images() { # CONTAINERD_ROOT: its databases are its own; layers never change
  local from=$UNPACKED/root blobs=io.containerd.content.v1.content/blobs/sha256
  local layers=io.containerd.snapshotter.v1.overlayfs/snapshots
  mkdir -p "$1/$blobs" "$1/$layers"
  ln -s "$from/$blobs"/* "$1/$blobs"
  ln -s "$from/$layers"/* "$1/$layers"
  (cd "$from" && cp --parents ./*/*.db "$1")
}
