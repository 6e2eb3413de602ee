"""The lifecycle's Kubernetes driver: pods for workers, the job's status for memory."""
