# Updates, and what the API server makes of them. Both the rules here and a real server are held to this list.
# Each edit is a merge patch to the object above it.
cluster:
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a, allowVolumeExpansion: true, metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: pools.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Pool, plural: pools}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                tier: {type: string, enum: [gold, silver]}
updates:
- object: {apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a, tier: b}}, spec: {containers: [{name: app, image: "app:1"}]}}}}
  edits:
  - immutable: {spec: {selector: {matchLabels: {tier: b}}}}
  - ok: {spec: {replicas: 3}}
  - immutable: {spec: {strategy: {type: Recreate}}}
  - ok: {spec: {selector: {matchExpressions: []}}}
  - invalid: {spec: {replicas: -1}}
  - invalid: {spec: {template: {metadata: {labels: {app: b}}}}}
  - invalid: {metadata: {labels: {owner: "a b"}}}
  - invalid: {metadata: {annotations: {"a b": c}}}
  - invalid: {spec: {template: {spec: {containers: [{name: app, image: "app:1", ports: [{containerPort: 70000}]}]}}}}
  - invalid: {spec: {template: {spec: {containers: [{name: app, image: "app:1", ports: [{containerPort: 80, name: much-too-long-for-a-port}]}]}}}}
  - invalid: {spec: {template: {spec: {containers: [{name: app, image: "app:1", resources: {requests: {cpu: 2}, limits: {cpu: 500m}}}]}}}}
  - invalid: {spec: {template: {spec: {containers: [{name: app, image: "app:1", volumeMounts: [{name: data, mountPath: /d}]}]}}}}
  - invalid: {spec: {template: {spec: {restartPolicy: Never}}}}
  - invalid: {spec: {template: {spec: {containers: [{name: App, image: a}]}}}}
  - invalid: {spec: {template: {spec: {containers: [{name: app}]}}}}
- object: {apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a, tier: b}}, spec: {containers: [{name: app, image: "app:1"}]}}, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}}
  edits:
  - ok: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a, tier: b}}, spec: {containers: [{name: app, image: "app:1"}]}}}}
  edits:
  - immutable: {spec: {selector: {matchLabels: {tier: b}}}}
- object: {apiVersion: apps/v1, kind: ReplicaSet, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a, tier: b}}, spec: {containers: [{name: app, image: "app:1"}]}}}}
  edits:
  - immutable: {spec: {selector: {matchLabels: {tier: b}}}}
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a, tier: b}}, spec: {containers: [{name: app, image: "app:1"}]}}}}
  edits:
  - immutable: {spec: {serviceName: a}}
  - immutable: {spec: {podManagementPolicy: Parallel}}
  - ok: {spec: {podManagementPolicy: OrderedReady, revisionHistoryLimit: 3, minReadySeconds: 4}}
  - immutable: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a, tier: b}}, spec: {containers: [{name: app, image: "app:1"}]}}, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  edits:
  - ok: {spec: {volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, labels: {}}, spec: {volumeMode: Filesystem, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]}}
  - immutable: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: standard}}]}}
  - immutable: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]}}
  - immutable: {spec: {volumeClaimTemplates: null}}
  - ok: {spec: {template: {spec: {containers: [{name: app, image: "app:1", volumeMounts: [{name: data, mountPath: /d}]}]}}}}
- object: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}
  edits:
  - immutable: {spec: {template: {spec: {containers: [{name: app, image: "app:1", args: [a]}]}}}}
  - immutable: {spec: {template: {metadata: {labels: {a: b}}}}}
  - ok: {spec: {template: {spec: {containers: [{name: app, image: "app:1", imagePullPolicy: IfNotPresent, terminationMessagePolicy: File, resources: {}}]}}}}
  - immutable: {spec: {template: {spec: {containers: [{name: app, image: "app:1", imagePullPolicy: Always}]}}}}
  - ok: {spec: {template: {spec: {dnsPolicy: ClusterFirst, securityContext: {}, hostNetwork: false, terminationGracePeriodSeconds: 30}}}}
  - immutable: {spec: {completions: 2}}
  - ok: {spec: {completions: 1, completionMode: NonIndexed, backoffLimit: 1}}
  - immutable: {spec: {completions: 1, completionMode: Indexed}}
  - immutable: {spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]}}}
  - immutable: {spec: {managedBy: example.com/queue}}
- object: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}, completionMode: Indexed, completions: 2, parallelism: 2}}
  edits:
  - ok: {spec: {completions: 3, parallelism: 3}}
  - immutable: {spec: {completions: 3}}
  - immutable: {spec: {backoffLimitPerIndex: 1}}
- object: {apiVersion: v1, kind: Pod, spec: {containers: [{name: app, image: "app:1"}]}}
  edits:
  - ok: {spec: {containers: [{name: app, image: "app:2"}]}}
  - immutable: {spec: {containers: [{name: app, image: "app:1", args: [a]}]}}
  - ok: {spec: {activeDeadlineSeconds: 5, restartPolicy: Always}}
  - immutable: {spec: {nodeSelector: {a: b}}}
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
  edits:
  - immutable: {spec: {storageClassName: fast}}
  - ok: {spec: {storageClassName: standard, volumeMode: Filesystem}}
  - immutable: {spec: {storageClassName: ""}}
  - immutable: {spec: {volumeMode: Block}}
  - immutable: {spec: {accessModes: [ReadWriteMany]}}
  - immutable: {spec: {resources: {requests: {storage: 1Gi}}}}
  - ok: {spec: {resources: {requests: {storage: 3Gi}}}}
  - immutable: {spec: {selector: {matchLabels: {a: b}}}}
  - immutable: {spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: a}}}
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, storageClassName: standard, volumeName: a}}
  edits:
  - immutable: {spec: {storageClassName: null}}
  - immutable: {spec: {volumeName: b}}
  - immutable: {spec: {volumeName: null}}
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, dataSource: {kind: PersistentVolumeClaim, name: a}}}
  edits:
  - ok: {spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: a}}}
  - immutable: {spec: {dataSource: {name: b}}}
- object: {apiVersion: v1, kind: PersistentVolume, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], nfs: {server: a, path: /a}}}
  edits:
  - immutable: {spec: {nfs: {server: b}}}
  - immutable: {spec: {volumeMode: Block}}
  - ok: {spec: {capacity: {storage: 2Gi}, storageClassName: a, mountOptions: [ro], nfs: {readOnly: false}}}
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
  edits:
  - immutable: {spec: {clusterIP: None}}
  - ok: {spec: {type: NodePort}}
  - invalid: {spec: {ports: [{port: 80}, {port: 81}]}}
  - invalid: {spec: {ports: [{port: 80000}]}}
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], clusterIP: None}}
  edits:
  - ok: {spec: {type: ClusterIP}}
  - immutable: {spec: {clusterIP: 10.0.0.9}}
  - ok: {spec: {clusterIP: null}}
  - immutable: {spec: {clusterIP: null, type: LoadBalancer}}
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], clusterIP: 10.0.0.10}}
  edits:
  - immutable: {spec: {clusterIP: 10.0.0.11}}
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], type: LoadBalancer}}
  edits:
  - immutable: {spec: {loadBalancerClass: a}}
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], ipFamilies: [IPv4]}}
  edits:
  - immutable: {spec: {ipFamilies: [IPv6]}}
- object: {apiVersion: v1, kind: Secret, data: {a: YQ==}}
  edits:
  - ok: {type: Opaque, immutable: true}
  - immutable: {type: example.com/a}
- object: {apiVersion: v1, kind: ConfigMap, immutable: true, data: {protocol: TCP}}
  edits:
  - immutable: {data: {b: c}}
  - immutable: {data: null}
  - immutable: {immutable: null}
  - ok: {metadata: {labels: {a: b}}}
- object: {apiVersion: v1, kind: ConfigMap, data: {a: b}}
  edits:
  - invalid: {data: {"a b": c}}
- object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: 1}}}
  edits:
  - immutable: {spec: {scopes: [BestEffort]}}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}}
  edits:
  - immutable: {roleRef: {name: b}}
  - ok: {roleRef: {apiGroup: rbac.authorization.k8s.io}}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: a}}
  edits:
  - immutable: {roleRef: {name: b}}
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a}
  edits:
  - immutable: {provisioner: b}
  - immutable: {parameters: {a: b}}
  - immutable: {reclaimPolicy: Retain}
  - immutable: {volumeBindingMode: WaitForFirstConsumer}
  - ok: {reclaimPolicy: Delete, volumeBindingMode: Immediate, allowVolumeExpansion: true, mountOptions: [ro]}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {podInfoOnMount: false}}
  edits:
  - immutable: {spec: {attachRequired: false}}
  - immutable: {spec: {volumeLifecycleModes: [Ephemeral]}}
  - ok: {spec: {attachRequired: true, volumeLifecycleModes: [Persistent], podInfoOnMount: true}}
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a, parameters: {a: b}}
  edits:
  - immutable: {parameters: {a: c}}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: a}
  edits:
  - immutable: {storageClassName: b}
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1}
  edits:
  - immutable: {value: 2}
  - immutable: {preemptionPolicy: Never}
  - ok: {preemptionPolicy: PreemptLowerPriority, description: a}
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/a}}
  edits:
  - immutable: {spec: {controller: example.com/b}}
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
  edits:
  - immutable: {handler: b}
- object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: []}
  edits:
  - immutable: {addressType: IPv6}
- object: {apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {a: b}}
  edits:
  - immutable: {data: {a: c}}
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}}}
  edits:
  - immutable: {spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: b}}]}}}}
- object: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: {matchLabels: {a: b}}}}
  edits:
  - ok: {spec: {selector: {matchLabels: {a: c}}}}
- object: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tanks.example.com}, spec: {group: example.com, scope: Namespaced, names: {kind: Tank, plural: tanks}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
  edits:
  - immutable: {spec: {scope: Cluster}}
  - immutable: {spec: {names: {kind: Vat}}}
  - immutable: {spec: {versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
  - ok: {spec: {names: {shortNames: [t]}}}
- object: {apiVersion: example.com/v1, kind: Pool, spec: {zone: a, tier: silver}}
  edits:
  - immutable: {spec: {zone: b}}
  - ok: {spec: {zone: null}}
  - ok: {spec: {tier: gold}}
  - invalid: {spec: {tier: tin}}
