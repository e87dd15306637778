apiVersion: v1
kind: Namespace
metadata:
  name: marineguard
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: marineguard
---
# Runs need this too: one that meets training launches it as a further Job.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: launch-runs
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, delete]
  - apiGroups: [batch]
    resources: [jobs/status]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods, pods/log, events]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: launch-runs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: launch-runs}
subjects:
  - {kind: ServiceAccount, name: marineguard, namespace: marineguard}
