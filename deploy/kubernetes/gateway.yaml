apiVersion: apps/v1
kind: StatefulSet
metadata: {name: scorekeeper-gateway}
spec:
  replicas: 1
  serviceName: scorekeeper-gateway
  selector: {matchLabels: {app: scorekeeper-gateway}}
  template:
    metadata:
      labels: {app: scorekeeper-gateway, job: scorekeeper}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8750"}
    spec:
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: gateway
          image: scorekeeper-fleet:0.2.0
          args: [serve, --host, 0.0.0.0, --port, "8750"]
          envFrom: [{configMapRef: {name: scorekeeper}}]
          env:
            - {name: SCOREKEEPER_TOKEN, valueFrom: {secretKeyRef: {name: scorekeeper-token, key: token}}}
            # Without this secret, each gateway folds the whole history onto its own volume.
            - {name: SCOREKEEPER_POSTGRES, valueFrom: {secretKeyRef: {name: scorekeeper-postgres, key: reader, optional: true}}}
            - {name: SCOREKEEPER_REDACTION_KEY, valueFrom: {secretKeyRef: {name: scorekeeper-token, key: redaction, optional: true}}}
          ports: [{containerPort: 8750}]
          livenessProbe: {httpGet: {path: /livez, port: 8750}, initialDelaySeconds: 20, timeoutSeconds: 5}
          # Not /healthz: with a worker or the broker down, every gateway fails that, and still denies what it knows.
          readinessProbe: {httpGet: {path: /readyz, port: 8750}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "1", memory: 768Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: scorekeeper-gateway}
spec:
  selector: {app: scorekeeper-gateway}
  ports: [{port: 8750}]
