apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: db
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/db
  prune: true
  targetNamespace: shop
  sourceRef:
    kind: GitRepository
    name: flux-system
