# Holds the checkpoints and the working directory of each job that names it.
# All workers mount it at once, so it needs a shared file system, such as EFS, Filestore, Azure Files
# over NFS, or Lustre. Set storageClassName unless the cluster's default class is one.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: scratch}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 10Gi}}
