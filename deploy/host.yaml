# abide's host in the cluster, beside its agents. Apply role.yaml first, and name your two images below:
#   kubectl apply --namespace agents --filename role.yaml --filename host.yaml
#   kubectl exec --namespace agents -it abide-host-0 -- bash
apiVersion: v1
kind: ConfigMap
metadata:
  name: abide-host
data:
  config.toml: |
    [machines.cluster.kubernetes]
    image = "registry.example.com/agents:1"
    template = "/etc/abide/pod.yaml"
    kubeconfig = "/etc/abide/kubeconfig"
    namespace = "agents"

    # New threads go to pods, where no agent can read the host's token.
    [projects."~/"]
    machine = "cluster"
  pod.yaml: |
    spec:
      containers:
        - name: agent
          envFrom:
            - secretRef: {name: agent-keys}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: here
    contexts:
      - name: here
        context: {cluster: here, user: abide}
    clusters:
      - name: here
        cluster:
          server: https://kubernetes.default.svc
          certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
      - name: abide
        user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}
---
# A journal has one host at a time, which a StatefulSet of one pod makes sure of.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: abide-host
spec:
  replicas: 1
  serviceName: abide-host
  selector:
    matchLabels: {app.kubernetes.io/name: abide-host}
  template:
    metadata:
      labels: {app.kubernetes.io/name: abide-host}
    spec:
      serviceAccountName: abide
      automountServiceAccountToken: true
      enableServiceLinks: false
      # The pod's own first process then collects whatever has outlived its parent.
      shareProcessNamespace: true
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: host
          image: registry.example.com/abide-host:1
          # On SIGTERM it leaves the agents working, and the next host finds them.
          command: [abide, host, serve]
          env:
            - {name: HOME, value: /home/abide}
            - {name: XDG_CONFIG_HOME, value: /etc}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          volumeMounts:
            - {name: home, mountPath: /home/abide}
            - {name: settings, mountPath: /etc/abide}
      volumes:
        - name: settings
          configMap: {name: abide-host}
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
