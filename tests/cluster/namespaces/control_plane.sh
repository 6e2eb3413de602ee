# shellcheck shell=bash disable=SC2016
# The certificates, and the programs that run on the hub.

new_key() { openssl ecparam -name prime256v1 -genkey -noout -out "$PKI/$1.key"; }

identity() { # NAME SUBJECT [SANS]: writes NAME.key, NAME.crt and the kubeconfig NAME.conf
  new_key "$1"
  openssl req -x509 -key "$PKI/$1.key" -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -days 30 \
    -subj "$2" -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth \
    -addext "subjectAltName=${3:-DNS:$1}" -out "$PKI/$1.crt"
  cat >"$PKI/$1.conf" <<YAML
apiVersion: v1
kind: Config
current-context: $CLUSTER
contexts: [{name: $CLUSTER, context: {cluster: $CLUSTER, user: $1, namespace: default}}]
clusters: [{name: $CLUSTER, cluster: {server: "https://$HUB:6443", certificate-authority: $PKI/ca.crt}}]
users: [{name: $1, user: {client-certificate: $PKI/$1.crt, client-key: $PKI/$1.key}}]
YAML
}

make_pki() {
  mkdir -m 700 "$PKI"
  new_key ca
  new_key tokens
  openssl req -x509 -key "$PKI/ca.key" -days 30 -subj "/CN=$CLUSTER" \
    -addext keyUsage=critical,keyCertSign -out "$PKI/ca.crt"
  identity admin /O=system:masters/CN=admin
  identity apiserver /CN=apiserver \
    "IP:$HUB,IP:$SERVICES.1,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local"
  identity controller /CN=system:kube-controller-manager
  identity scheduler /CN=system:kube-scheduler
  identity proxy /CN=system:kube-proxy
}

hub_main() {
  daemon etcd --data-dir /var/lib/etcd --listen-client-urls http://127.0.0.1:2379 \
    --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380
  daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$HUB" \
    --service-cluster-ip-range "$SERVICES.0/24" --client-ca-file "$PKI/ca.crt" \
    --tls-cert-file "$PKI/apiserver.crt" --tls-private-key-file "$PKI/apiserver.key" \
    --authorization-mode Node,RBAC --enable-admission-plugins NodeRestriction \
    --service-account-issuer https://kubernetes.default.svc.cluster.local \
    --service-account-key-file "$PKI/tokens.key" \
    --service-account-signing-key-file "$PKI/tokens.key" \
    --kubelet-client-certificate "$PKI/admin.crt" --kubelet-client-key "$PKI/admin.key" \
    --kubelet-certificate-authority "$PKI/ca.crt" --kubelet-preferred-address-types InternalIP
  wait_for 90 "the API server" kubectl --kubeconfig "$PKI/admin.conf" get --raw /readyz
  daemon kube-scheduler --kubeconfig "$PKI/scheduler.conf" --leader-elect=false --secure-port 0
  daemon kube-controller-manager --kubeconfig "$PKI/controller.conf" --leader-elect=false \
    --secure-port 0 --use-service-account-credentials --root-ca-file "$PKI/ca.crt" \
    --service-account-private-key-file "$PKI/tokens.key" --flex-volume-plugin-dir /var/lib/flex \
    --node-monitor-grace-period "$NODE_GRACE" --pvclaimbinder-sync-period 1s
  # Cluster names only: there is no upstream to forward to.
  printf 'cluster.local in-addr.arpa {\n errors\n kubernetes {\n  kubeconfig %s %s\n }\n}\n' \
    "$PKI/admin.conf" "$CLUSTER" >Corefile
  daemon coredns -conf Corefile
}
