# Generated from the models in ebbtide_operator.api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: hpcjobs.ebbtide.dev}
spec:
  group: ebbtide.dev
  scope: Namespaced
  names:
    kind: HPCJob
    plural: hpcjobs
    singular: hpcjob
    categories: [ebbtide]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.workers.target, statusReplicasPath: .status.readyWorkers, labelSelectorPath: .status.selector}
    additionalPrinterColumns:
    - {name: Phase, type: string, jsonPath: .status.phase}
    - {name: Workers, type: integer, jsonPath: .status.readyWorkers}
    - {name: Target, type: integer, jsonPath: .spec.workers.target}
    - {name: Ranks, type: integer, jsonPath: .status.ranks}
    - {name: Epoch, type: integer, jsonPath: .status.epoch}
    - {name: Progress, type: string, jsonPath: .status.progress.summary}
    - {name: Checkpoint, type: date, jsonPath: .status.lastCheckpoint.time}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: An MPI job that checkpoints when a node is reclaimed, and goes on with the nodes that are left.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: An MPI job that outlives the nodes it runs on.
            type: object
            required: [workers, template]
            properties:
              workers:
                description: How many workers (pods) the job runs on.
                type: object
                required: [target]
                properties:
                  min: {description: 'No epoch starts on fewer: the job waits, checkpointed. Defaults to 1.', type: integer,
                    minimum: 1, maximum: 1024, default: 1}
                  target: {description: 'How many the job asks for. `kubectl scale` sets it, and a change starts
                      a new epoch.', type: integer, minimum: 1, maximum: 1024}
                  max: {description: The highest `target` allowed. Defaults to 1024., type: integer, minimum: 1,
                    maximum: 1024, default: 1024}
                x-kubernetes-validations:
                - {rule: self.min <= self.target, message: target must not be below min}
                - {rule: self.target <= self.max, message: target must not be above max}
              ranksPerWorker: {description: MPI ranks in each worker. Defaults to 1. A change starts a new epoch.,
                type: integer, minimum: 1, maximum: 256}
              checkpoint:
                description: Where and how often the job checkpoints.
                type: object
                properties:
                  claimName: {description: 'A PersistentVolumeClaim that all workers can mount. Without one, each
                      epoch starts from scratch.', type: string, minLength: 1, maxLength: 253}
                  interval: {description: 'Time between checkpoints, such as 90s, 5m or 1h30m; a bare number is
                      seconds. Automatic unless set.', pattern: '^ *(?:(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+) *|(?:((?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+))
                      *(seconds|minutes|second|minute|hours|secs|mins|hour|days|sec|min|hrs|day|ms|hr|s|m|h|d) *)+)$',
                    maxLength: 64, x-kubernetes-int-or-string: true}
              pools:
                description: HPCNodePools, in order of preference. Without any, the template alone decides where
                  workers go.
                type: array
                maxItems: 16
                items: {type: string, minLength: 1, maxLength: 253}
                x-kubernetes-list-type: set
              poolTimeout: {description: How long a worker may wait for a node before the next pool is asked as
                  well. Defaults to 30s., pattern: '^ *(?:(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+) *|(?:((?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+))
                  *(seconds|minutes|second|minute|hours|secs|mins|hour|days|sec|min|hrs|day|ms|hr|s|m|h|d) *)+)$',
                maxLength: 64, x-kubernetes-int-or-string: true}
              backoffLimit: {description: 'How often to try again after the program crashes. Defaults to 3. Lost
                  capacity never counts, and an exception in a task or a refused replay is never tried again.',
                type: integer, minimum: 0, maximum: 1000}
              suspend: {description: 'While true, the job is checkpointed and holds no workers.', type: boolean}
              template:
                type: object
                properties:
                  metadata:
                    type: object
                    properties:
                      annotations:
                        type: object
                        additionalProperties: {type: string}
                      creationTimestamp: {type: string, format: date-time}
                      labels:
                        type: object
                        additionalProperties: {type: string}
                      name: {type: string}
                      namespace: {type: string}
                  spec:
                    type: object
                    required: [containers]
                    properties:
                      activeDeadlineSeconds: {type: integer}
                      affinity:
                        type: object
                        properties:
                          nodeAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  required: [preference, weight]
                                  properties:
                                    preference:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            required: [key, operator]
                                            properties:
                                              key: {type: string}
                                              operator: {type: string}
                                              values:
                                                type: array
                                                items: {type: string}
                                        matchFields:
                                          type: array
                                          items:
                                            type: object
                                            required: [key, operator]
                                            properties:
                                              key: {type: string}
                                              operator: {type: string}
                                              values:
                                                type: array
                                                items: {type: string}
                                    weight: {type: integer}
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: object
                                required: [nodeSelectorTerms]
                                properties:
                                  nodeSelectorTerms:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            required: [key, operator]
                                            properties:
                                              key: {type: string}
                                              operator: {type: string}
                                              values:
                                                type: array
                                                items: {type: string}
                                        matchFields:
                                          type: array
                                          items:
                                            type: object
                                            required: [key, operator]
                                            properties:
                                              key: {type: string}
                                              operator: {type: string}
                                              values:
                                                type: array
                                                items: {type: string}
                          podAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  required: [podAffinityTerm, weight]
                                  properties:
                                    podAffinityTerm:
                                      type: object
                                      required: [topologyKey]
                                      properties:
                                        labelSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                required: [key, operator]
                                                properties:
                                                  key: {type: string}
                                                  operator: {type: string}
                                                  values:
                                                    type: array
                                                    items: {type: string}
                                            matchLabels:
                                              type: object
                                              additionalProperties: {type: string}
                                        matchLabelKeys:
                                          type: array
                                          items: {type: string}
                                        mismatchLabelKeys:
                                          type: array
                                          items: {type: string}
                                        namespaceSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                required: [key, operator]
                                                properties:
                                                  key: {type: string}
                                                  operator: {type: string}
                                                  values:
                                                    type: array
                                                    items: {type: string}
                                            matchLabels:
                                              type: object
                                              additionalProperties: {type: string}
                                        namespaces:
                                          type: array
                                          items: {type: string}
                                        topologyKey: {type: string}
                                    weight: {type: integer}
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  required: [topologyKey]
                                  properties:
                                    labelSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            required: [key, operator]
                                            properties:
                                              key: {type: string}
                                              operator: {type: string}
                                              values:
                                                type: array
                                                items: {type: string}
                                        matchLabels:
                                          type: object
                                          additionalProperties: {type: string}
                                    matchLabelKeys:
                                      type: array
                                      items: {type: string}
                                    mismatchLabelKeys:
                                      type: array
                                      items: {type: string}
                                    namespaceSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            required: [key, operator]
                                            properties:
                                              key: {type: string}
                                              operator: {type: string}
                                              values:
                                                type: array
                                                items: {type: string}
                                        matchLabels:
                                          type: object
                                          additionalProperties: {type: string}
                                    namespaces:
                                      type: array
                                      items: {type: string}
                                    topologyKey: {type: string}
                          podAntiAffinity:
                            type: object
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  required: [podAffinityTerm, weight]
                                  properties:
                                    podAffinityTerm:
                                      type: object
                                      required: [topologyKey]
                                      properties:
                                        labelSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                required: [key, operator]
                                                properties:
                                                  key: {type: string}
                                                  operator: {type: string}
                                                  values:
                                                    type: array
                                                    items: {type: string}
                                            matchLabels:
                                              type: object
                                              additionalProperties: {type: string}
                                        matchLabelKeys:
                                          type: array
                                          items: {type: string}
                                        mismatchLabelKeys:
                                          type: array
                                          items: {type: string}
                                        namespaceSelector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                required: [key, operator]
                                                properties:
                                                  key: {type: string}
                                                  operator: {type: string}
                                                  values:
                                                    type: array
                                                    items: {type: string}
                                            matchLabels:
                                              type: object
                                              additionalProperties: {type: string}
                                        namespaces:
                                          type: array
                                          items: {type: string}
                                        topologyKey: {type: string}
                                    weight: {type: integer}
                              requiredDuringSchedulingIgnoredDuringExecution:
                                type: array
                                items:
                                  type: object
                                  required: [topologyKey]
                                  properties:
                                    labelSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            required: [key, operator]
                                            properties:
                                              key: {type: string}
                                              operator: {type: string}
                                              values:
                                                type: array
                                                items: {type: string}
                                        matchLabels:
                                          type: object
                                          additionalProperties: {type: string}
                                    matchLabelKeys:
                                      type: array
                                      items: {type: string}
                                    mismatchLabelKeys:
                                      type: array
                                      items: {type: string}
                                    namespaceSelector:
                                      type: object
                                      properties:
                                        matchExpressions:
                                          type: array
                                          items:
                                            type: object
                                            required: [key, operator]
                                            properties:
                                              key: {type: string}
                                              operator: {type: string}
                                              values:
                                                type: array
                                                items: {type: string}
                                        matchLabels:
                                          type: object
                                          additionalProperties: {type: string}
                                    namespaces:
                                      type: array
                                      items: {type: string}
                                    topologyKey: {type: string}
                      automountServiceAccountToken: {type: boolean}
                      containers:
                        type: array
                        items:
                          type: object
                          required: [name, image]
                          properties:
                            args:
                              type: array
                              items: {type: string}
                            command:
                              type: array
                              items: {type: string}
                            env:
                              type: array
                              items:
                                type: object
                                required: [name]
                                properties:
                                  name: {type: string}
                                  value: {type: string}
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        required: [key]
                                        properties:
                                          key: {type: string}
                                          name: {type: string}
                                          optional: {type: boolean}
                                      fieldRef:
                                        type: object
                                        required: [fieldPath]
                                        properties:
                                          apiVersion: {type: string}
                                          fieldPath: {type: string}
                                      fileKeyRef:
                                        type: object
                                        required: [key, path, volumeName]
                                        properties:
                                          key: {type: string}
                                          optional: {type: boolean}
                                          path: {type: string}
                                          volumeName: {type: string}
                                      resourceFieldRef:
                                        type: object
                                        required: [resource]
                                        properties:
                                          containerName: {type: string}
                                          divisor: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                            x-kubernetes-preserve-unknown-fields: true}
                                          resource: {type: string}
                                      secretKeyRef:
                                        type: object
                                        required: [key]
                                        properties:
                                          key: {type: string}
                                          name: {type: string}
                                          optional: {type: boolean}
                            envFrom:
                              type: array
                              items:
                                type: object
                                properties:
                                  configMapRef:
                                    type: object
                                    properties:
                                      name: {type: string}
                                      optional: {type: boolean}
                                  prefix: {type: string}
                                  secretRef:
                                    type: object
                                    properties:
                                      name: {type: string}
                                      optional: {type: boolean}
                            image: {type: string}
                            imagePullPolicy: {type: string}
                            lifecycle:
                              type: object
                              properties:
                                postStart:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items: {type: string}
                                    httpGet:
                                      type: object
                                      required: [port]
                                      properties:
                                        host: {type: string}
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            required: [name, value]
                                            properties:
                                              name: {type: string}
                                              value: {type: string}
                                        path: {type: string}
                                        port: {x-kubernetes-int-or-string: true}
                                        protocol: {type: string}
                                        scheme: {type: string}
                                    sleep:
                                      type: object
                                      required: [seconds]
                                      properties:
                                        seconds: {type: integer}
                                    tcpSocket:
                                      type: object
                                      required: [port]
                                      properties:
                                        host: {type: string}
                                        port: {x-kubernetes-int-or-string: true}
                                preStop:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items: {type: string}
                                    httpGet:
                                      type: object
                                      required: [port]
                                      properties:
                                        host: {type: string}
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            required: [name, value]
                                            properties:
                                              name: {type: string}
                                              value: {type: string}
                                        path: {type: string}
                                        port: {x-kubernetes-int-or-string: true}
                                        protocol: {type: string}
                                        scheme: {type: string}
                                    sleep:
                                      type: object
                                      required: [seconds]
                                      properties:
                                        seconds: {type: integer}
                                    tcpSocket:
                                      type: object
                                      required: [port]
                                      properties:
                                        host: {type: string}
                                        port: {x-kubernetes-int-or-string: true}
                                stopSignal: {type: string}
                            livenessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items: {type: string}
                                failureThreshold: {type: integer}
                                grpc:
                                  type: object
                                  required: [port]
                                  properties:
                                    mode: {type: string}
                                    port: {type: integer}
                                    service: {type: string}
                                httpGet:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        required: [name, value]
                                        properties:
                                          name: {type: string}
                                          value: {type: string}
                                    path: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                    protocol: {type: string}
                                    scheme: {type: string}
                                initialDelaySeconds: {type: integer}
                                periodSeconds: {type: integer}
                                successThreshold: {type: integer}
                                tcpSocket:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                terminationGracePeriodSeconds: {type: integer}
                                timeoutSeconds: {type: integer}
                            name: {type: string}
                            ports:
                              type: array
                              items:
                                type: object
                                required: [containerPort]
                                properties:
                                  containerPort: {type: integer}
                                  hostIP: {type: string}
                                  hostPort: {type: integer}
                                  name: {type: string}
                                  protocol: {type: string}
                            readinessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items: {type: string}
                                failureThreshold: {type: integer}
                                grpc:
                                  type: object
                                  required: [port]
                                  properties:
                                    mode: {type: string}
                                    port: {type: integer}
                                    service: {type: string}
                                httpGet:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        required: [name, value]
                                        properties:
                                          name: {type: string}
                                          value: {type: string}
                                    path: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                    protocol: {type: string}
                                    scheme: {type: string}
                                initialDelaySeconds: {type: integer}
                                periodSeconds: {type: integer}
                                successThreshold: {type: integer}
                                tcpSocket:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                terminationGracePeriodSeconds: {type: integer}
                                timeoutSeconds: {type: integer}
                            resizePolicy:
                              type: array
                              items:
                                type: object
                                required: [resourceName, restartPolicy]
                                properties:
                                  resourceName: {type: string}
                                  restartPolicy: {type: string}
                            resources:
                              type: object
                              properties:
                                claims:
                                  type: array
                                  items:
                                    type: object
                                    required: [name]
                                    properties:
                                      name: {type: string}
                                      request: {type: string}
                                limits:
                                  type: object
                                  additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                    x-kubernetes-preserve-unknown-fields: true}
                                requests:
                                  type: object
                                  additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                    x-kubernetes-preserve-unknown-fields: true}
                            restartPolicy: {type: string}
                            restartPolicyRules:
                              type: array
                              items:
                                type: object
                                required: [action]
                                properties:
                                  action: {type: string}
                                  exitCodes:
                                    type: object
                                    required: [operator]
                                    properties:
                                      operator: {type: string}
                                      values:
                                        type: array
                                        items: {type: integer}
                            securityContext:
                              type: object
                              properties:
                                allowPrivilegeEscalation: {type: boolean}
                                appArmorProfile:
                                  type: object
                                  required: [type]
                                  properties:
                                    localhostProfile: {type: string}
                                    type: {type: string}
                                capabilities:
                                  type: object
                                  properties:
                                    add:
                                      type: array
                                      items: {type: string}
                                    drop:
                                      type: array
                                      items: {type: string}
                                privileged: {type: boolean}
                                procMount: {type: string}
                                readOnlyRootFilesystem: {type: boolean}
                                runAsGroup: {type: integer}
                                runAsNonRoot: {type: boolean}
                                runAsUser: {type: integer}
                                seLinuxOptions:
                                  type: object
                                  properties:
                                    level: {type: string}
                                    role: {type: string}
                                    type: {type: string}
                                    user: {type: string}
                                seccompProfile:
                                  type: object
                                  required: [type]
                                  properties:
                                    localhostProfile: {type: string}
                                    type: {type: string}
                                windowsOptions:
                                  type: object
                                  properties:
                                    gmsaCredentialSpec: {type: string}
                                    gmsaCredentialSpecName: {type: string}
                                    hostProcess: {type: boolean}
                                    runAsUserName: {type: string}
                            startupProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items: {type: string}
                                failureThreshold: {type: integer}
                                grpc:
                                  type: object
                                  required: [port]
                                  properties:
                                    mode: {type: string}
                                    port: {type: integer}
                                    service: {type: string}
                                httpGet:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        required: [name, value]
                                        properties:
                                          name: {type: string}
                                          value: {type: string}
                                    path: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                    protocol: {type: string}
                                    scheme: {type: string}
                                initialDelaySeconds: {type: integer}
                                periodSeconds: {type: integer}
                                successThreshold: {type: integer}
                                tcpSocket:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                terminationGracePeriodSeconds: {type: integer}
                                timeoutSeconds: {type: integer}
                            stdin: {type: boolean}
                            stdinOnce: {type: boolean}
                            terminationMessagePath: {type: string}
                            terminationMessagePolicy: {type: string}
                            tty: {type: boolean}
                            volumeDevices:
                              type: array
                              items:
                                type: object
                                required: [devicePath, name]
                                properties:
                                  devicePath: {type: string}
                                  name: {type: string}
                            volumeMounts:
                              type: array
                              items:
                                type: object
                                required: [mountPath, name]
                                properties:
                                  bindMountOptions:
                                    type: array
                                    items: {type: string}
                                  mountPath: {type: string}
                                  mountPropagation: {type: string}
                                  name: {type: string}
                                  readOnly: {type: boolean}
                                  recursiveReadOnly: {type: string}
                                  subPath: {type: string}
                                  subPathExpr: {type: string}
                            workingDir: {type: string}
                        minItems: 1
                        maxItems: 64
                        x-kubernetes-validations:
                        - {rule: 'size(self) == 0 || (self.exists(c, c.name == ''main'') ? self.exists(c, c.name
                            == ''main'' && has(c.command)) : has(self[0].command))', message: 'the container named
                            main, or else the first, needs a command: it is what each rank runs'}
                      dnsConfig:
                        type: object
                        properties:
                          nameservers:
                            type: array
                            items: {type: string}
                          options:
                            type: array
                            items:
                              type: object
                              properties:
                                name: {type: string}
                                value: {type: string}
                          searches:
                            type: array
                            items: {type: string}
                      dnsPolicy: {type: string}
                      enableServiceLinks: {type: boolean}
                      evictionResponders:
                        type: array
                        items:
                          type: object
                          required: [name, priority]
                          properties:
                            name: {type: string}
                            priority: {type: integer}
                      hostAliases:
                        type: array
                        items:
                          type: object
                          required: [ip]
                          properties:
                            hostnames:
                              type: array
                              items: {type: string}
                            ip: {type: string}
                      hostIPC: {type: boolean}
                      hostNetwork: {type: boolean}
                      hostPID: {type: boolean}
                      hostUsers: {type: boolean}
                      hostname: {type: string}
                      hostnameOverride: {type: string}
                      imagePullSecrets:
                        type: array
                        items:
                          type: object
                          properties:
                            name: {type: string}
                      initContainers:
                        type: array
                        items:
                          type: object
                          required: [name]
                          properties:
                            args:
                              type: array
                              items: {type: string}
                            command:
                              type: array
                              items: {type: string}
                            env:
                              type: array
                              items:
                                type: object
                                required: [name]
                                properties:
                                  name: {type: string}
                                  value: {type: string}
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        required: [key]
                                        properties:
                                          key: {type: string}
                                          name: {type: string}
                                          optional: {type: boolean}
                                      fieldRef:
                                        type: object
                                        required: [fieldPath]
                                        properties:
                                          apiVersion: {type: string}
                                          fieldPath: {type: string}
                                      fileKeyRef:
                                        type: object
                                        required: [key, path, volumeName]
                                        properties:
                                          key: {type: string}
                                          optional: {type: boolean}
                                          path: {type: string}
                                          volumeName: {type: string}
                                      resourceFieldRef:
                                        type: object
                                        required: [resource]
                                        properties:
                                          containerName: {type: string}
                                          divisor: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                            x-kubernetes-preserve-unknown-fields: true}
                                          resource: {type: string}
                                      secretKeyRef:
                                        type: object
                                        required: [key]
                                        properties:
                                          key: {type: string}
                                          name: {type: string}
                                          optional: {type: boolean}
                            envFrom:
                              type: array
                              items:
                                type: object
                                properties:
                                  configMapRef:
                                    type: object
                                    properties:
                                      name: {type: string}
                                      optional: {type: boolean}
                                  prefix: {type: string}
                                  secretRef:
                                    type: object
                                    properties:
                                      name: {type: string}
                                      optional: {type: boolean}
                            image: {type: string}
                            imagePullPolicy: {type: string}
                            lifecycle:
                              type: object
                              properties:
                                postStart:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items: {type: string}
                                    httpGet:
                                      type: object
                                      required: [port]
                                      properties:
                                        host: {type: string}
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            required: [name, value]
                                            properties:
                                              name: {type: string}
                                              value: {type: string}
                                        path: {type: string}
                                        port: {x-kubernetes-int-or-string: true}
                                        protocol: {type: string}
                                        scheme: {type: string}
                                    sleep:
                                      type: object
                                      required: [seconds]
                                      properties:
                                        seconds: {type: integer}
                                    tcpSocket:
                                      type: object
                                      required: [port]
                                      properties:
                                        host: {type: string}
                                        port: {x-kubernetes-int-or-string: true}
                                preStop:
                                  type: object
                                  properties:
                                    exec:
                                      type: object
                                      properties:
                                        command:
                                          type: array
                                          items: {type: string}
                                    httpGet:
                                      type: object
                                      required: [port]
                                      properties:
                                        host: {type: string}
                                        httpHeaders:
                                          type: array
                                          items:
                                            type: object
                                            required: [name, value]
                                            properties:
                                              name: {type: string}
                                              value: {type: string}
                                        path: {type: string}
                                        port: {x-kubernetes-int-or-string: true}
                                        protocol: {type: string}
                                        scheme: {type: string}
                                    sleep:
                                      type: object
                                      required: [seconds]
                                      properties:
                                        seconds: {type: integer}
                                    tcpSocket:
                                      type: object
                                      required: [port]
                                      properties:
                                        host: {type: string}
                                        port: {x-kubernetes-int-or-string: true}
                                stopSignal: {type: string}
                            livenessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items: {type: string}
                                failureThreshold: {type: integer}
                                grpc:
                                  type: object
                                  required: [port]
                                  properties:
                                    mode: {type: string}
                                    port: {type: integer}
                                    service: {type: string}
                                httpGet:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        required: [name, value]
                                        properties:
                                          name: {type: string}
                                          value: {type: string}
                                    path: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                    protocol: {type: string}
                                    scheme: {type: string}
                                initialDelaySeconds: {type: integer}
                                periodSeconds: {type: integer}
                                successThreshold: {type: integer}
                                tcpSocket:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                terminationGracePeriodSeconds: {type: integer}
                                timeoutSeconds: {type: integer}
                            name: {type: string}
                            ports:
                              type: array
                              items:
                                type: object
                                required: [containerPort]
                                properties:
                                  containerPort: {type: integer}
                                  hostIP: {type: string}
                                  hostPort: {type: integer}
                                  name: {type: string}
                                  protocol: {type: string}
                            readinessProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items: {type: string}
                                failureThreshold: {type: integer}
                                grpc:
                                  type: object
                                  required: [port]
                                  properties:
                                    mode: {type: string}
                                    port: {type: integer}
                                    service: {type: string}
                                httpGet:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        required: [name, value]
                                        properties:
                                          name: {type: string}
                                          value: {type: string}
                                    path: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                    protocol: {type: string}
                                    scheme: {type: string}
                                initialDelaySeconds: {type: integer}
                                periodSeconds: {type: integer}
                                successThreshold: {type: integer}
                                tcpSocket:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                terminationGracePeriodSeconds: {type: integer}
                                timeoutSeconds: {type: integer}
                            resizePolicy:
                              type: array
                              items:
                                type: object
                                required: [resourceName, restartPolicy]
                                properties:
                                  resourceName: {type: string}
                                  restartPolicy: {type: string}
                            resources:
                              type: object
                              properties:
                                claims:
                                  type: array
                                  items:
                                    type: object
                                    required: [name]
                                    properties:
                                      name: {type: string}
                                      request: {type: string}
                                limits:
                                  type: object
                                  additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                    x-kubernetes-preserve-unknown-fields: true}
                                requests:
                                  type: object
                                  additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                    x-kubernetes-preserve-unknown-fields: true}
                            restartPolicy: {type: string}
                            restartPolicyRules:
                              type: array
                              items:
                                type: object
                                required: [action]
                                properties:
                                  action: {type: string}
                                  exitCodes:
                                    type: object
                                    required: [operator]
                                    properties:
                                      operator: {type: string}
                                      values:
                                        type: array
                                        items: {type: integer}
                            securityContext:
                              type: object
                              properties:
                                allowPrivilegeEscalation: {type: boolean}
                                appArmorProfile:
                                  type: object
                                  required: [type]
                                  properties:
                                    localhostProfile: {type: string}
                                    type: {type: string}
                                capabilities:
                                  type: object
                                  properties:
                                    add:
                                      type: array
                                      items: {type: string}
                                    drop:
                                      type: array
                                      items: {type: string}
                                privileged: {type: boolean}
                                procMount: {type: string}
                                readOnlyRootFilesystem: {type: boolean}
                                runAsGroup: {type: integer}
                                runAsNonRoot: {type: boolean}
                                runAsUser: {type: integer}
                                seLinuxOptions:
                                  type: object
                                  properties:
                                    level: {type: string}
                                    role: {type: string}
                                    type: {type: string}
                                    user: {type: string}
                                seccompProfile:
                                  type: object
                                  required: [type]
                                  properties:
                                    localhostProfile: {type: string}
                                    type: {type: string}
                                windowsOptions:
                                  type: object
                                  properties:
                                    gmsaCredentialSpec: {type: string}
                                    gmsaCredentialSpecName: {type: string}
                                    hostProcess: {type: boolean}
                                    runAsUserName: {type: string}
                            startupProbe:
                              type: object
                              properties:
                                exec:
                                  type: object
                                  properties:
                                    command:
                                      type: array
                                      items: {type: string}
                                failureThreshold: {type: integer}
                                grpc:
                                  type: object
                                  required: [port]
                                  properties:
                                    mode: {type: string}
                                    port: {type: integer}
                                    service: {type: string}
                                httpGet:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    httpHeaders:
                                      type: array
                                      items:
                                        type: object
                                        required: [name, value]
                                        properties:
                                          name: {type: string}
                                          value: {type: string}
                                    path: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                    protocol: {type: string}
                                    scheme: {type: string}
                                initialDelaySeconds: {type: integer}
                                periodSeconds: {type: integer}
                                successThreshold: {type: integer}
                                tcpSocket:
                                  type: object
                                  required: [port]
                                  properties:
                                    host: {type: string}
                                    port: {x-kubernetes-int-or-string: true}
                                terminationGracePeriodSeconds: {type: integer}
                                timeoutSeconds: {type: integer}
                            stdin: {type: boolean}
                            stdinOnce: {type: boolean}
                            terminationMessagePath: {type: string}
                            terminationMessagePolicy: {type: string}
                            tty: {type: boolean}
                            volumeDevices:
                              type: array
                              items:
                                type: object
                                required: [devicePath, name]
                                properties:
                                  devicePath: {type: string}
                                  name: {type: string}
                            volumeMounts:
                              type: array
                              items:
                                type: object
                                required: [mountPath, name]
                                properties:
                                  bindMountOptions:
                                    type: array
                                    items: {type: string}
                                  mountPath: {type: string}
                                  mountPropagation: {type: string}
                                  name: {type: string}
                                  readOnly: {type: boolean}
                                  recursiveReadOnly: {type: string}
                                  subPath: {type: string}
                                  subPathExpr: {type: string}
                            workingDir: {type: string}
                      nodeName: {type: string}
                      nodeSelector:
                        type: object
                        additionalProperties: {type: string}
                      os:
                        type: object
                        required: [name]
                        properties:
                          name: {type: string}
                      overhead:
                        type: object
                        additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                          x-kubernetes-preserve-unknown-fields: true}
                      preemptionPolicy: {type: string}
                      priority: {type: integer}
                      priorityClassName: {type: string}
                      readinessGates:
                        type: array
                        items:
                          type: object
                          required: [conditionType]
                          properties:
                            conditionType: {type: string}
                      resourceClaims:
                        type: array
                        items:
                          type: object
                          required: [name]
                          properties:
                            name: {type: string}
                            resourceClaimName: {type: string}
                            resourceClaimTemplateName: {type: string}
                      resources:
                        type: object
                        properties:
                          claims:
                            type: array
                            items:
                              type: object
                              required: [name]
                              properties:
                                name: {type: string}
                                request: {type: string}
                          limits:
                            type: object
                            additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                              x-kubernetes-preserve-unknown-fields: true}
                          requests:
                            type: object
                            additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                              x-kubernetes-preserve-unknown-fields: true}
                      restartPolicy: {type: string}
                      runtimeClassName: {type: string}
                      schedulerName: {type: string}
                      schedulingGates:
                        type: array
                        items:
                          type: object
                          required: [name]
                          properties:
                            name: {type: string}
                      schedulingGroup:
                        type: object
                        properties:
                          podGroupName: {type: string}
                      securityContext:
                        type: object
                        properties:
                          appArmorProfile:
                            type: object
                            required: [type]
                            properties:
                              localhostProfile: {type: string}
                              type: {type: string}
                          fsGroup: {type: integer}
                          fsGroupChangePolicy: {type: string}
                          runAsGroup: {type: integer}
                          runAsNonRoot: {type: boolean}
                          runAsUser: {type: integer}
                          seLinuxChangePolicy: {type: string}
                          seLinuxOptions:
                            type: object
                            properties:
                              level: {type: string}
                              role: {type: string}
                              type: {type: string}
                              user: {type: string}
                          seccompProfile:
                            type: object
                            required: [type]
                            properties:
                              localhostProfile: {type: string}
                              type: {type: string}
                          supplementalGroups:
                            type: array
                            items: {type: integer}
                          supplementalGroupsPolicy: {type: string}
                          sysctls:
                            type: array
                            items:
                              type: object
                              required: [name, value]
                              properties:
                                name: {type: string}
                                value: {type: string}
                          windowsOptions:
                            type: object
                            properties:
                              gmsaCredentialSpec: {type: string}
                              gmsaCredentialSpecName: {type: string}
                              hostProcess: {type: boolean}
                              runAsUserName: {type: string}
                      serviceAccount: {type: string}
                      serviceAccountName: {type: string}
                      setHostnameAsFQDN: {type: boolean}
                      shareProcessNamespace: {type: boolean}
                      subdomain: {type: string}
                      terminationGracePeriodSeconds: {type: integer}
                      tolerations:
                        type: array
                        items:
                          type: object
                          properties:
                            effect: {type: string}
                            key: {type: string}
                            operator: {type: string}
                            tolerationSeconds: {type: integer}
                            value: {type: string}
                      topologySpreadConstraints:
                        type: array
                        items:
                          type: object
                          required: [maxSkew, topologyKey, whenUnsatisfiable]
                          properties:
                            labelSelector:
                              type: object
                              properties:
                                matchExpressions:
                                  type: array
                                  items:
                                    type: object
                                    required: [key, operator]
                                    properties:
                                      key: {type: string}
                                      operator: {type: string}
                                      values:
                                        type: array
                                        items: {type: string}
                                matchLabels:
                                  type: object
                                  additionalProperties: {type: string}
                            matchLabelKeys:
                              type: array
                              items: {type: string}
                            maxSkew: {type: integer}
                            minDomains: {type: integer}
                            nodeAffinityPolicy: {type: string}
                            nodeTaintsPolicy: {type: string}
                            topologyKey: {type: string}
                            whenUnsatisfiable: {type: string}
                      volumes:
                        type: array
                        items:
                          type: object
                          required: [name]
                          properties:
                            awsElasticBlockStore:
                              type: object
                              required: [volumeID]
                              properties:
                                fsType: {type: string}
                                partition: {type: integer}
                                readOnly: {type: boolean}
                                volumeID: {type: string}
                            azureDisk:
                              type: object
                              required: [diskName, diskURI]
                              properties:
                                cachingMode: {type: string}
                                diskName: {type: string}
                                diskURI: {type: string}
                                fsType: {type: string}
                                kind: {type: string}
                                readOnly: {type: boolean}
                            azureFile:
                              type: object
                              required: [secretName, shareName]
                              properties:
                                readOnly: {type: boolean}
                                secretName: {type: string}
                                shareName: {type: string}
                            cephfs:
                              type: object
                              required: [monitors]
                              properties:
                                monitors:
                                  type: array
                                  items: {type: string}
                                path: {type: string}
                                readOnly: {type: boolean}
                                secretFile: {type: string}
                                secretRef:
                                  type: object
                                  properties:
                                    name: {type: string}
                                user: {type: string}
                            cinder:
                              type: object
                              required: [volumeID]
                              properties:
                                fsType: {type: string}
                                readOnly: {type: boolean}
                                secretRef:
                                  type: object
                                  properties:
                                    name: {type: string}
                                volumeID: {type: string}
                            configMap:
                              type: object
                              properties:
                                defaultMode: {type: integer}
                                defaultUser: {type: integer}
                                items:
                                  type: array
                                  items:
                                    type: object
                                    required: [key, path]
                                    properties:
                                      key: {type: string}
                                      mode: {type: integer}
                                      path: {type: string}
                                      user: {type: integer}
                                name: {type: string}
                                optional: {type: boolean}
                            csi:
                              type: object
                              required: [driver]
                              properties:
                                driver: {type: string}
                                fsType: {type: string}
                                nodePublishSecretRef:
                                  type: object
                                  properties:
                                    name: {type: string}
                                readOnly: {type: boolean}
                                volumeAttributes:
                                  type: object
                                  additionalProperties: {type: string}
                            downwardAPI:
                              type: object
                              properties:
                                defaultMode: {type: integer}
                                defaultUser: {type: integer}
                                items:
                                  type: array
                                  items:
                                    type: object
                                    required: [path]
                                    properties:
                                      fieldRef:
                                        type: object
                                        required: [fieldPath]
                                        properties:
                                          apiVersion: {type: string}
                                          fieldPath: {type: string}
                                      mode: {type: integer}
                                      path: {type: string}
                                      resourceFieldRef:
                                        type: object
                                        required: [resource]
                                        properties:
                                          containerName: {type: string}
                                          divisor: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                            x-kubernetes-preserve-unknown-fields: true}
                                          resource: {type: string}
                                      user: {type: integer}
                            emptyDir:
                              type: object
                              properties:
                                medium: {type: string}
                                mode: {type: integer}
                                sizeLimit: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                  x-kubernetes-preserve-unknown-fields: true}
                            ephemeral:
                              type: object
                              properties:
                                volumeClaimTemplate:
                                  type: object
                                  required: [spec]
                                  properties:
                                    metadata:
                                      type: object
                                      properties:
                                        annotations:
                                          type: object
                                          additionalProperties: {type: string}
                                        creationTimestamp: {type: string, format: date-time}
                                        labels:
                                          type: object
                                          additionalProperties: {type: string}
                                        name: {type: string}
                                        namespace: {type: string}
                                    spec:
                                      type: object
                                      properties:
                                        accessModes:
                                          type: array
                                          items: {type: string}
                                        dataSource:
                                          type: object
                                          required: [kind, name]
                                          properties:
                                            apiGroup: {type: string}
                                            kind: {type: string}
                                            name: {type: string}
                                        dataSourceRef:
                                          type: object
                                          required: [kind, name]
                                          properties:
                                            apiGroup: {type: string}
                                            kind: {type: string}
                                            name: {type: string}
                                            namespace: {type: string}
                                        resources:
                                          type: object
                                          properties:
                                            limits:
                                              type: object
                                              additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                                x-kubernetes-preserve-unknown-fields: true}
                                            requests:
                                              type: object
                                              additionalProperties: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                                x-kubernetes-preserve-unknown-fields: true}
                                        selector:
                                          type: object
                                          properties:
                                            matchExpressions:
                                              type: array
                                              items:
                                                type: object
                                                required: [key, operator]
                                                properties:
                                                  key: {type: string}
                                                  operator: {type: string}
                                                  values:
                                                    type: array
                                                    items: {type: string}
                                            matchLabels:
                                              type: object
                                              additionalProperties: {type: string}
                                        storageClassName: {type: string}
                                        volumeAttributesClassName: {type: string}
                                        volumeMode: {type: string}
                                        volumeName: {type: string}
                            fc:
                              type: object
                              properties:
                                fsType: {type: string}
                                lun: {type: integer}
                                readOnly: {type: boolean}
                                targetWWNs:
                                  type: array
                                  items: {type: string}
                                wwids:
                                  type: array
                                  items: {type: string}
                            flexVolume:
                              type: object
                              required: [driver]
                              properties:
                                driver: {type: string}
                                fsType: {type: string}
                                options:
                                  type: object
                                  additionalProperties: {type: string}
                                readOnly: {type: boolean}
                                secretRef:
                                  type: object
                                  properties:
                                    name: {type: string}
                            flocker:
                              type: object
                              properties:
                                datasetName: {type: string}
                                datasetUUID: {type: string}
                            gcePersistentDisk:
                              type: object
                              required: [pdName]
                              properties:
                                fsType: {type: string}
                                partition: {type: integer}
                                pdName: {type: string}
                                readOnly: {type: boolean}
                            gitRepo:
                              type: object
                              required: [repository]
                              properties:
                                directory: {type: string}
                                repository: {type: string}
                                revision: {type: string}
                            glusterfs:
                              type: object
                              required: [endpoints, path]
                              properties:
                                endpoints: {type: string}
                                path: {type: string}
                                readOnly: {type: boolean}
                            hostPath:
                              type: object
                              required: [path]
                              properties:
                                path: {type: string}
                                type: {type: string}
                            image:
                              type: object
                              properties:
                                pullPolicy: {type: string}
                                reference: {type: string}
                            iscsi:
                              type: object
                              required: [iqn, lun, targetPortal]
                              properties:
                                chapAuthDiscovery: {type: boolean}
                                chapAuthSession: {type: boolean}
                                fsType: {type: string}
                                initiatorName: {type: string}
                                iqn: {type: string}
                                iscsiInterface: {type: string}
                                lun: {type: integer}
                                portals:
                                  type: array
                                  items: {type: string}
                                readOnly: {type: boolean}
                                secretRef:
                                  type: object
                                  properties:
                                    name: {type: string}
                                targetPortal: {type: string}
                            name: {type: string}
                            nfs:
                              type: object
                              required: [path, server]
                              properties:
                                path: {type: string}
                                readOnly: {type: boolean}
                                server: {type: string}
                            persistentVolumeClaim:
                              type: object
                              required: [claimName]
                              properties:
                                claimName: {type: string}
                                readOnly: {type: boolean}
                            photonPersistentDisk:
                              type: object
                              required: [pdID]
                              properties:
                                fsType: {type: string}
                                pdID: {type: string}
                            portworxVolume:
                              type: object
                              required: [volumeID]
                              properties:
                                fsType: {type: string}
                                readOnly: {type: boolean}
                                volumeID: {type: string}
                            projected:
                              type: object
                              properties:
                                defaultMode: {type: integer}
                                defaultUser: {type: integer}
                                sources:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      clusterTrustBundle:
                                        type: object
                                        required: [path]
                                        properties:
                                          labelSelector:
                                            type: object
                                            properties:
                                              matchExpressions:
                                                type: array
                                                items:
                                                  type: object
                                                  required: [key, operator]
                                                  properties:
                                                    key: {type: string}
                                                    operator: {type: string}
                                                    values:
                                                      type: array
                                                      items: {type: string}
                                              matchLabels:
                                                type: object
                                                additionalProperties: {type: string}
                                          name: {type: string}
                                          optional: {type: boolean}
                                          path: {type: string}
                                          signerName: {type: string}
                                          user: {type: integer}
                                      configMap:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              required: [key, path]
                                              properties:
                                                key: {type: string}
                                                mode: {type: integer}
                                                path: {type: string}
                                                user: {type: integer}
                                          name: {type: string}
                                          optional: {type: boolean}
                                      downwardAPI:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              required: [path]
                                              properties:
                                                fieldRef:
                                                  type: object
                                                  required: [fieldPath]
                                                  properties:
                                                    apiVersion: {type: string}
                                                    fieldPath: {type: string}
                                                mode: {type: integer}
                                                path: {type: string}
                                                resourceFieldRef:
                                                  type: object
                                                  required: [resource]
                                                  properties:
                                                    containerName: {type: string}
                                                    divisor: {pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$',
                                                      x-kubernetes-preserve-unknown-fields: true}
                                                    resource: {type: string}
                                                user: {type: integer}
                                      podCertificate:
                                        type: object
                                        required: [keyType, signerName]
                                        properties:
                                          certificateChainPath: {type: string}
                                          credentialBundlePath: {type: string}
                                          keyPath: {type: string}
                                          keyType: {type: string}
                                          maxExpirationSeconds: {type: integer}
                                          signerName: {type: string}
                                          user: {type: integer}
                                          userAnnotations:
                                            type: object
                                            additionalProperties: {type: string}
                                      secret:
                                        type: object
                                        properties:
                                          items:
                                            type: array
                                            items:
                                              type: object
                                              required: [key, path]
                                              properties:
                                                key: {type: string}
                                                mode: {type: integer}
                                                path: {type: string}
                                                user: {type: integer}
                                          name: {type: string}
                                          optional: {type: boolean}
                                      serviceAccountToken:
                                        type: object
                                        required: [path]
                                        properties:
                                          audience: {type: string}
                                          expirationSeconds: {type: integer}
                                          path: {type: string}
                                          user: {type: integer}
                            quobyte:
                              type: object
                              required: [registry, volume]
                              properties:
                                group: {type: string}
                                readOnly: {type: boolean}
                                registry: {type: string}
                                tenant: {type: string}
                                user: {type: string}
                                volume: {type: string}
                            rbd:
                              type: object
                              required: [image, monitors]
                              properties:
                                fsType: {type: string}
                                image: {type: string}
                                keyring: {type: string}
                                monitors:
                                  type: array
                                  items: {type: string}
                                pool: {type: string}
                                readOnly: {type: boolean}
                                secretRef:
                                  type: object
                                  properties:
                                    name: {type: string}
                                user: {type: string}
                            scaleIO:
                              type: object
                              required: [gateway, secretRef, system]
                              properties:
                                fsType: {type: string}
                                gateway: {type: string}
                                protectionDomain: {type: string}
                                readOnly: {type: boolean}
                                secretRef:
                                  type: object
                                  properties:
                                    name: {type: string}
                                sslEnabled: {type: boolean}
                                storageMode: {type: string}
                                storagePool: {type: string}
                                system: {type: string}
                                volumeName: {type: string}
                            secret:
                              type: object
                              properties:
                                defaultMode: {type: integer}
                                defaultUser: {type: integer}
                                items:
                                  type: array
                                  items:
                                    type: object
                                    required: [key, path]
                                    properties:
                                      key: {type: string}
                                      mode: {type: integer}
                                      path: {type: string}
                                      user: {type: integer}
                                optional: {type: boolean}
                                secretName: {type: string}
                            storageos:
                              type: object
                              properties:
                                fsType: {type: string}
                                readOnly: {type: boolean}
                                secretRef:
                                  type: object
                                  properties:
                                    name: {type: string}
                                volumeName: {type: string}
                                volumeNamespace: {type: string}
                            vsphereVolume:
                              type: object
                              required: [volumePath]
                              properties:
                                fsType: {type: string}
                                storagePolicyID: {type: string}
                                storagePolicyName: {type: string}
                                volumePath: {type: string}
                description: A pod template, passed through whole. Each rank runs the `command` and `args` of the
                  container named `main`, or else of the first.
                required: [spec]
                x-kubernetes-validations:
                - {rule: self == oldSelf, message: 'template cannot change: delete the job and apply it again to
                    resume'}
            x-kubernetes-validations:
            - {rule: '(has(self.checkpoint) && has(self.checkpoint.claimName) ? self.checkpoint.claimName : '''')
                == (has(oldSelf.checkpoint) && has(oldSelf.checkpoint.claimName) ? oldSelf.checkpoint.claimName
                : '''')', message: 'checkpoint.claimName cannot change: the job''s checkpoints are on the claim
                that it began with'}
          status:
            description: What became of the job. The operator keeps no other state.
            type: object
            properties:
              phase:
                description: Pending, Starting, Running, Reshaping, Suspended, Succeeded or Failed.
                type: string
                enum: [Pending, Starting, Running, Reshaping, Suspended, Succeeded, Failed]
              conditions:
                description: Aspects of its state, with their causes.
                type: array
                items:
                  description: One aspect of the job's state.
                  type: object
                  required: [type, status, reason, lastTransitionTime]
                  properties:
                    type: {description: 'Running, WorkersReady, Checkpointing, Succeeded or Failed.', type: string}
                    status:
                      description: Whether it holds.
                      type: string
                      enum: ['True', 'False']
                    reason: {description: 'The cause, in one word.', type: string}
                    message: {description: 'The cause, for people.', type: string}
                    lastTransitionTime: {description: When `status` last changed., type: string, format: date-time}
              observedGeneration: {description: The generation of the spec that this status describes., type: integer}
              epoch: {description: The number of the latest epoch., type: integer}
              ranks: {description: How many ranks run now., type: integer}
              readyWorkers: {description: How many workers could take part in an epoch now., type: integer}
              selector: {description: 'The label selector of its pods, for the scale subresource.', type: string}
              images:
                description: Each image tag, and the digest that the job keeps to.
                type: object
                additionalProperties: {type: string}
              progress:
                description: What the program last reported.
                type: object
                required: [done, total, summary]
                properties:
                  done: {description: Units of work finished., type: number}
                  total: {description: Units of work in all., type: number}
                  summary: {description: 'Both, as in 3/20.', type: string}
              lastCheckpoint:
                description: The latest checkpoint known to be committed.
                type: object
                required: [number, time]
                properties:
                  number: {description: Its number in the store., type: integer}
                  time: {description: When it was cut., type: string, format: date-time}
                  seconds: {description: How long it took to write., type: number}
                  bytesWritten: {description: The size of what had changed., type: integer}
              bitwise: {description: 'True if results equal an undisturbed run''s bit for bit; false if only to
                  rounding, because the job ran on several CPU models or kinds of device.', type: boolean}
              history:
                description: The latest epochs, oldest first.
                type: array
                items:
                  description: One MPI world of the job.
                  type: object
                  required: [epoch, ranks, reason, startedAt]
                  properties:
                    epoch: {description: 'Its number, from 1.', type: integer}
                    ranks: {description: Its size., type: integer}
                    reason:
                      description: Why it began.
                      type: string
                      enum: [Start, Notice, Lost, Crash, Growth, Shrink, Move, Resume, Check, Restart]
                    startedAt: {description: When it was ordered., type: string, format: date-time}
                    pools:
                      description: The pools of its workers.
                      type: array
                      items: {type: string}
                    stallSeconds: {description: From the last kept task of the epoch before to its own first new
                        task. Unset until that task., type: number}
                    lostWorkSeconds: {description: 'How long the epoch before went on after its last checkpoint:
                        the work done twice.', type: number}
              failure:
                description: The latest failure.
                type: object
                required: [reason, message, epoch]
                properties:
                  reason: {description: 'The cause, in one word.', type: string}
                  message: {description: 'The cause, with the traceback if a task raised.', type: string}
                  epoch: {description: In which epoch., type: integer}
                  worker: {description: On which worker., type: string}
                  rank: {description: On which rank., type: integer}
                  exitCode: {description: The rank's exit code; 128 + N for signal N., type: integer}
                  lastLines:
                    description: The end of the rank's output.
                    type: array
                    items: {type: string}
              failures: {description: How many failures have counted against `backoffLimit`., type: integer}
              startTime: {description: When its first ranks ran., type: string, format: date-time}
              completionTime: {description: When it succeeded or failed., type: string, format: date-time}
              dismissalTime: {description: When its agents were last told to exit., type: string, format: date-time}
              workers:
                description: The workers that it has, or has asked for.
                type: array
                items:
                  description: A worker that the job has, or has asked for.
                  type: object
                  required: [name, requestedAt]
                  properties:
                    name: {description: The name of its pod., type: string}
                    pool: {description: Its pool., type: string}
                    requestedAt: {description: When it was asked for., type: string, format: date-time}
                    created: {description: Whether it has been seen to exist. From then on it is never created again.,
                      type: boolean}
                    readyAt: {description: When its agent first answered., type: string, format: date-time}
                    silentSince: {description: Since when its agent has not answered., type: string, format: date-time}
                    missedProbes: {description: 'How many probes in a row it has missed, up to a few. Time alone
                        would count the operator''s absence.', type: integer}
                    advisedAt: {description: Since when its node has been cordoned or at raised risk., type: string,
                      format: date-time}
              silentWorkers:
                description: The workers that it has just given up, and not yet deleted.
                type: array
                items:
                  description: A worker that was given up for its silence, and is kept a little in case it proves
                    to have crashed.
                  type: object
                  required: [name, epoch, givenUpAt]
                  properties:
                    name: {description: The name of its pod., type: string}
                    epoch: {description: The epoch that it was lost in., type: integer}
                    givenUpAt: {description: When it was given up., type: string, format: date-time}
              workersRequested: {description: How many workers it ever asked for. Names are never reused., type: integer}
              lastRequestTime: {description: When it last asked for a worker., type: string, format: date-time}
              shortLivedWorkers: {description: How many workers in a row went soon after they came. Many slow down
                  replacement., type: integer}
              falseStarts: {description: How many epochs in a row broke with neither the program nor a lost worker
                  to blame., type: integer}
              world:
                description: The epoch under way.
                type: object
                required: [members, orderedAt]
                properties:
                  members:
                    description: Its workers, in the order of their ranks.
                    type: array
                    items:
                      description: A worker's part in an epoch.
                      type: object
                      required: [name, address, incarnation, ranks]
                      properties:
                        name: {description: The worker., type: string}
                        address: {description: Where its agent listens., type: string}
                        incarnation: {description: Which agent process it is., type: string}
                        ranks: {description: How many ranks it runs., type: integer}
                  orderedAt: {description: When its agents were last sent a new order. Deadlines count from here.,
                    type: string, format: date-time}
                  runningAt: {description: When all its ranks had been started., type: string, format: date-time}
                  computingAt: {description: When its first task began., type: string, format: date-time}
                  checkpointRequests: {description: How many checkpoints advisories have asked for., type: integer}
                  ending:
                    description: Set once it is ending.
                    type: object
                    required: [reason, message]
                    properties:
                      reason:
                        description: The cause.
                        type: string
                        enum: [Start, Notice, Lost, Crash, Growth, Shrink, Move, Resume, Check, Restart]
                      message: {description: 'The cause, for people.', type: string}
                      brokenAt: {description: 'When the world broke, so that it ends without a checkpoint. Unset
                          while it stops in good order.', type: string, format: date-time}
              handover:
                description: How the previous epoch ended.
                type: object
                required: [reason, endedAt]
                properties:
                  reason:
                    description: The cause.
                    type: string
                    enum: [Start, Notice, Lost, Crash, Growth, Shrink, Move, Resume, Check, Restart]
                  endedAt: {description: When its work ended., type: string, format: date-time}
                  unsavedSince: {description: When the work began that no known checkpoint holds. Unset if there
                      is none., type: string, format: date-time}
                  notBefore: {description: The end of the pause that follows a failure., type: string, format: date-time}
