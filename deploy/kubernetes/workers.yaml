apiVersion: apps/v1
kind: Deployment
metadata: {name: scorekeeper-extractor}
spec:
  replicas: 2
  selector: {matchLabels: {app: scorekeeper-extractor}}
  template:
    metadata:
      labels: {app: scorekeeper-extractor, job: scorekeeper}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9750"}
    spec:
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: extractor
          image: scorekeeper-fleet:0.2.0
          args: [worker, extractor, --host, 0.0.0.0, --metrics-port, "9750"]
          env: [{name: SCOREKEEPER_REDACTION_KEY, valueFrom: {secretKeyRef: {name: scorekeeper-token, key: redaction, optional: true}}}]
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
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: scorekeeper-detector}
spec:
  replicas: 2
  serviceName: scorekeeper-detector
  selector: {matchLabels: {app: scorekeeper-detector}}
  template:
    metadata:
      labels: {app: scorekeeper-detector, job: scorekeeper}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9750"}
    spec:
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: detector
          image: scorekeeper-fleet:0.2.0
          args: [worker, detector, --host, 0.0.0.0, --metrics-port, "9750"]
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
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: scorekeeper-notary}
spec:
  replicas: 2
  serviceName: scorekeeper-notary
  selector: {matchLabels: {app: scorekeeper-notary}}
  template:
    metadata:
      labels: {app: scorekeeper-notary, job: scorekeeper}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9750"}
    spec:
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: notary
          image: scorekeeper-fleet:0.2.0
          args: [worker, notary, --host, 0.0.0.0, --metrics-port, "9750"]
          envFrom: [{configMapRef: {name: scorekeeper}}]
          env: [{name: SCOREKEEPER_SIGNING_KEY, value: /keys/signing.pem}]
          ports: [{containerPort: 9750}]
          livenessProbe: {httpGet: {path: /livez, port: 9750}, initialDelaySeconds: 20, timeoutSeconds: 5}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "1", memory: 768Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: keys, mountPath: /keys, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: keys, secret: {secretName: scorekeeper-keys, defaultMode: 288}} # 0440
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
