# Replicas share one read-only volume, on which ETags and versions are equal across them.
# Push the image where the cluster can pull it, name your claim below, and then:
#   kubectl create secret generic slabd --from-literal=tokens="$(openssl rand -hex 32)"
#   kubectl apply -f kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: slabd
spec:
  replicas: 2
  selector:
    matchLabels: {app: slabd}
  template:
    metadata:
      labels: {app: slabd}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: slabd
          image: slabd:0.1.0
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: SLABD_CACHE, value: 512M}
            - {name: SLABD_TOKEN_FILE, value: /run/secrets/slabd/tokens}
            - {name: SLABD_ACCESS_LOG, value: "-"}
            - {name: SLABD_DRAIN_TIMEOUT, value: 30s}
          resources: # the number of threads follows the processor limit
            requests: {cpu: "1", memory: 768Mi}
            limits: {cpu: "4", memory: 2Gi}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 5
          lifecycle:
            preStop: # keep accepting until the Service has stopped sending
              exec: {command: [sleep, "5"]}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: tokens, mountPath: /run/secrets/slabd, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: slabd-data, readOnly: true}
        - name: tokens
          secret: {secretName: slabd}
---
apiVersion: v1
kind: Service
metadata:
  name: slabd
spec:
  selector: {app: slabd}
  ports:
    - {name: http, port: 80, targetPort: http}
