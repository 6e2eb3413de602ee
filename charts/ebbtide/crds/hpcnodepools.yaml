# Generated from the models in ebbtide_operator.api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: hpcnodepools.ebbtide.dev}
spec:
  group: ebbtide.dev
  scope: Cluster
  names:
    kind: HPCNodePool
    plural: hpcnodepools
    singular: hpcnodepool
    categories: [ebbtide]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Capacity, type: string, jsonPath: .spec.capacityType}
    - {name: GPUs, type: integer, jsonPath: .spec.gpusPerWorker}
    - {name: Price, type: number, jsonPath: .spec.pricePerHour}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A kind of node that HPCJobs can run on.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: A kind of node. Changes apply to workers created afterwards.
            type: object
            properties:
              nodeSelector:
                description: Labels that the pool's nodes have.
                type: object
                additionalProperties: {type: string}
              tolerations:
                description: Taints of the pool's nodes, besides the usual spot and GPU taints.
                type: array
                items:
                  description: A taint that workers tolerate, as in a pod.
                  type: object
                  required: [key]
                  properties:
                    key:
                      description: 'The taint''s key. It is required: a worker that tolerated everything would ignore
                        notices.'
                      type: string
                      minLength: 1
                      maxLength: 317
                      x-kubernetes-validations:
                      - {rule: '!(self in [''node.kubernetes.io/unreachable'', ''node.kubernetes.io/out-of-service'',
                          ''node.kubernetes.io/not-ready'', ''aws-node-termination-handler/spot-itn'', ''aws-node-termination-handler/scheduled-maintenance'',
                          ''aws-node-termination-handler/asg-lifecycle-termination'', ''karpenter.sh/disrupted'',
                          ''cloud.google.com/impending-node-termination'', ''remediator.kubernetes.azure.com/unschedulable'',
                          ''ToBeDeletedByClusterAutoscaler'', ''aws-node-termination-handler/rebalance-recommendation''])',
                        message: 'this taint says that a node is going, and cannot be tolerated'}
                    operator:
                      description: '`Exists` matches any value. Defaults to `Equal`.'
                      type: string
                      enum: [Exists, Equal]
                    value: {description: 'The taint''s value, for `Equal`.', type: string}
                    effect:
                      description: The taint's effect. Defaults to all.
                      type: string
                      enum: [NoSchedule, PreferNoSchedule, NoExecute]
                    tolerationSeconds: {description: How long a `NoExecute` taint is tolerated. Defaults to for
                        ever., type: integer}
                maxItems: 64
              gpusPerWorker: {description: How many `nvidia.com/gpu` each worker requests. Defaults to 0., type: integer,
                minimum: 0, maximum: 64}
              capacityType:
                description: Whether the nodes can be reclaimed. Defaults to `Spot`.
                type: string
                enum: [Spot, OnDemand]
              pricePerHour: {description: 'What one worker costs for an hour, in any one currency.', type: number,
                minimum: 0}
              image: {description: 'Replaces the image of the job''s container in this pool, as for a CUDA build
                  of the same code.', type: string, minLength: 1}
