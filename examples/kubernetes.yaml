# Three replicas, with TLS and tokens. docs/deploying.md shows how to make the two secrets.
apiVersion: v1
kind: Service
metadata:
  name: ladders
spec:
  # A headless service gives each replica a name, such as ladders-0.ladders, and its own name
  # lists them all. An ordinary one would send all of a client's calls to one replica.
  clusterIP: None
  selector:
    app: ladders
  ports:
    - name: grpc
      port: 50051
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ladders
spec:
  replicas: 3
  serviceName: ladders
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: ladders
  template:
    metadata:
      labels:
        app: ladders
    spec:
      automountServiceAccountToken: false
      # The preStop sleep, the default drain of 10 seconds, and some to spare.
      terminationGracePeriodSeconds: 20
      containers:
        - name: ladders
          image: ladders:0.2.0
          env:
            - { name: LADDERS_LOG_FORMAT, value: json }
            - { name: LADDERS_TLS_CERT, value: /secrets/tls/tls.crt }
            - { name: LADDERS_TLS_KEY, value: /secrets/tls/tls.key }
            - { name: LADDERS_TOKEN_FILE, value: /secrets/tokens/tokens }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9090 }
          # The server reads the memory limit by itself, and stays under it.
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { cpu: "2", memory: 2Gi }
          # Kubernetes' gRPC probe cannot use TLS, so these use the plain HTTP port.
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          lifecycle:
            # Kubernetes sends SIGTERM while it is still removing the replica from the service.
            preStop:
              sleep: { seconds: 5 }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          # Whole folders, because a file that is mounted by subPath never gets a new version.
          volumeMounts:
            - { name: tls, mountPath: /secrets/tls, readOnly: true }
            - { name: tokens, mountPath: /secrets/tokens, readOnly: true }
      volumes:
        - { name: tls, secret: { secretName: ladders-tls } }
        - { name: tokens, secret: { secretName: ladders-tokens } }
