# Apply it only where there is a PostgreSQL. See docs/postgres.md.
apiVersion: apps/v1
kind: Deployment
metadata: {name: scorekeeper-projector}
spec:
  replicas: 2
  selector: {matchLabels: {app: scorekeeper-projector}}
  template:
    metadata:
      labels: {app: scorekeeper-projector, job: scorekeeper}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9750"}
    spec:
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: projector
          image: scorekeeper-fleet:0.2.0
          args: [worker, projector, --host, 0.0.0.0, --metrics-port, "9750"]
          env: [{name: SCOREKEEPER_POSTGRES, valueFrom: {secretKeyRef: {name: scorekeeper-postgres, key: writer}}}]
          envFrom: [{configMapRef: {name: scorekeeper}}]
          ports: [{containerPort: 9750}]
          livenessProbe: {httpGet: {path: /livez, port: 9750}, initialDelaySeconds: 20, timeoutSeconds: 5}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "1", memory: 768Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: data, emptyDir: {}}
