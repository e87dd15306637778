apiVersion: apps/v1
kind: Deployment
metadata:
  name: dagster
spec:
  # Dagster allows one daemon.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: dagster}
  template:
    metadata:
      labels: {app: dagster}
    spec:
      serviceAccountName: marineguard
      # A command that was killed here is told by its host name and process id.
      hostname: dagster
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: marineguard-data}
        - name: instance
          configMap: {name: dagster-instance}
      containers:
        - &daemon
          name: daemon
          image: set-by-kustomization
          args: [dagster-daemon, run, -m, marineguard_pipeline.definitions]
          envFrom:
            - configMapRef: {name: marineguard}
            - secretRef: {name: marineguard}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: instance, mountPath: /opt/dagster/dagster.yaml, subPath: dagster.yaml}
        - <<: *daemon
          name: webserver
          # The UI has no login, so it listens on loopback: `kubectl port-forward` reaches that.
          args: [dagster-webserver, -m, marineguard_pipeline.definitions, -h, 127.0.0.1, -p, "3000"]
