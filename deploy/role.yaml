# The least that abide's host needs in the namespace of its agents:
#   kubectl apply --namespace agents --filename role.yaml
# For a host outside the cluster, bind the role to your own user as well.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: abide
rules:
  # Each thread has one of each.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, create, patch, delete]
  # It makes a short-lived pod to check the image, and replaces a pod that could never start once its settings change.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, delete]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # These say why a pod does not start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: abide
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: abide
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: abide
subjects:
  - kind: ServiceAccount
    name: abide
