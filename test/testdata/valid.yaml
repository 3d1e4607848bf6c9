# Valid objects, of which test/mutations_test.go makes others. The first is a CRD with every feature of a structural schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: backups.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [target, mode, schedule]
            properties:
              target:
                type: object
                properties: {disk: {type: string, minLength: 2}, bucket: {type: string}}
                oneOf: [{required: [disk]}, {required: [bucket]}]
              keep:
                type: object
                properties: {days: {type: integer, format: int32, minimum: 0, exclusiveMinimum: true}, copies: {type: integer, maximum: 99}}
                anyOf: [{required: [days]}, {required: [copies]}]
              user: {type: string, not: {enum: [text, ""]}}
              mode: {type: string, enum: [Full, Delta], default: Full}
              schedule: {type: string, pattern: '^@[a-z]+$', maxLength: 20}
              ratio: {type: number, multipleOf: 0.5, maximum: 10}
              burst: {type: object, minProperties: 1, properties: {size: {type: integer, default: 10}}}
              note: {type: string, nullable: true}
              port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
              size: {x-kubernetes-int-or-string: true, pattern: '^[0-9]+(Mi|Gi)?$'}
              code: {type: string, allOf: [{minLength: 2}, {pattern: '^[a-z]*$'}]}
              formats:
                type: object
                properties:
                  range: {type: string, format: cidr}
                  address: {type: string, format: ipv4}
                  lease: {type: string, format: duration}
                  start: {type: string, format: date-time}
                  host: {type: string, format: hostname}
                  mail: {type: string, format: email}
                  link: {type: string, format: uri}
                  blob: {type: string, format: byte}
                  odd: {type: string, format: homemade}
              tags: {type: array, maxItems: 4, x-kubernetes-list-type: set, items: {type: string}}
              steps:
                type: array
                minItems: 1
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name, stage]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, stage: {type: string, default: main}, on-error: {type: boolean}}
              limits: {type: object, maxProperties: 2, additionalProperties: {type: integer}}
              shapeless: {type: object}
              anything: {x-kubernetes-preserve-unknown-fields: true}
              open:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {known: {type: object, properties: {depth: {type: integer}}}}
              template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: example.com/v1
kind: Backup
metadata: {name: a, labels: {team: data}}
spec:
  target: {disk: sdb}
  keep: {days: 7}
  user: backup
  mode: Delta
  schedule: "@daily"
  ratio: 2.5
  burst: {size: 3}
  note: nightly
  port: 8080
  size: 5Gi
  code: ab
  formats:
    {range: 10.0.0.0/8, address: 10.0.0.1, lease: 2h, start: "2026-01-02T03:04:05Z", host: a.example.com, mail: a@example.com, link: /a, blob: YWJj, odd: a}
---
apiVersion: example.com/v1
kind: Backup
metadata: {name: b, annotations: {example.com/owner: data}}
spec:
  target: {bucket: cold}
  schedule: "@weekly"
  tags: [a, b]
  steps: [{name: dump, on-error: true}, {name: dump, stage: last}]
  limits: {a.b/c: 1, d: 2}
  shapeless: {a: b}
  anything: {a: [1, {b: c}]}
  open: {known: {depth: 1}, other: a}
  template: {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {a: b}}, spec: {a: b}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec:
  interval: 1h
  timeout: 5m
  prune: true
  path: ./apps
  targetNamespace: shop
  deletionPolicy: Orphan
  sourceRef: {kind: GitRepository, name: flux-system}
  dependsOn: [{name: infra, namespace: flux-system}]
  decryption: {provider: sops, secretRef: {name: age}}
  postBuild: {substitute: {A: b}, substituteFrom: [{kind: ConfigMap, name: settings, optional: true}]}
  patches: [{patch: "[]", target: {kind: Deployment}}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  interval: 1h
  releaseName: web
  maxHistory: 3
  chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}
  install: {crds: CreateReplace, remediation: {retries: 3}}
  upgrade: {cleanupOnFail: true, remediation: {strategy: rollback}}
  driftDetection: {mode: enabled}
  valuesFrom: [{kind: Secret, name: values, valuesKey: a.yaml, targetPath: a.b}]
  values: {image: {tag: "1.0"}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: web}
spec:
  interval: 1h
  url: oci://registry.example.com/charts/web
  ref: {tag: 1.0.0}
  layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}
  verify: {provider: cosign, matchOIDCIdentity: [{issuer: a, subject: b}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  hostnames: [web.example.com]
  parentRefs: [{name: edge, namespace: network, sectionName: https}]
  rules:
  - matches: [{path: {type: PathPrefix, value: /}, headers: [{name: X-A, value: b}]}]
    filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-B, value: c}]}}]
    backendRefs: [{name: web, port: 80, weight: 1}]
    timeouts: {request: 10s}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  template:
    metadata: {labels: {app: web}, annotations: {example.com/a: b}}
    spec:
      serviceAccountName: web
      securityContext: {runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      tolerations: [{key: a, operator: Exists, effect: NoSchedule}]
      containers:
      - name: app
        image: nginx:1.27.0
        imagePullPolicy: IfNotPresent
        args: [serve]
        ports: [{name: http, containerPort: 8080, protocol: TCP}]
        env: [{name: TZ, value: UTC}, {name: KEY, valueFrom: {secretKeyRef: {name: web, key: key}}}]
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 1Gi}}
        readinessProbe: {httpGet: {path: /, port: http}, periodSeconds: 5}
        volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "postgres:17", volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: dump}
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          imagePullSecrets: [{name: pull}]
          containers: [{name: dump, image: "busybox:1.37.0", envFrom: [{configMapRef: {name: settings}}]}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: ClusterIP
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Secret
metadata: {name: web}
type: Opaque
data: {a.key: YWJj}
stringData: {b: text}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeMode: Filesystem, resources: {requests: {storage: 1Gi}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: edge
  tls: [{hosts: [web.example.com], secretName: web}]
  rules: [{host: web.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: web, namespace: default}]
