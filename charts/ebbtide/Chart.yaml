apiVersion: v2
name: ebbtide
description: An operator that runs MPI jobs on spot nodes
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.29.0-0"
