{{- range $role, $command := dict "api" (list "serve" "--no-worker") "worker" (list "worker") }}
{{- $own := index $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    type: Recreate   # a release may migrate the database, which the one before must then not use
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: fracas
      app.kubernetes.io/instance: {{ $.Release.Name | quote }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: *labels
      annotations:
        checksum/policies: {{ $.Values.policies | sha256sum | quote }}
    spec:
      serviceAccountName: {{ $.Release.Name | quote }}
      automountServiceAccountToken: false
      enableServiceLinks: false   # they would set FRACAS_ variables of their own
      terminationGracePeriodSeconds: {{ add $.Values.shutdownSeconds 25 }}
      imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: fracas
          image: {{ required "Set image." $.Values.image | quote }}
          args: {{ concat $command (list "--host" "0.0.0.0" "--port" "8000") | toJson }}
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - secretRef: {name: {{ $.Values.secret | quote }}}
          env:
            # Named again so that a pod without it does not start, rather than run on SQLite.
            - name: FRACAS_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ $.Values.secret | quote }}, key: FRACAS_DATABASE_URL}
            - {name: FRACAS_STORAGE_URL, value: {{ required "Set storageUrl." $.Values.storageUrl | quote }}}
            - {name: FRACAS_SHUTDOWN_SECONDS, value: {{ $.Values.shutdownSeconds | quote }}}
            - {name: FRACAS_SCRATCH_SIZE, value: {{ printf "%sB" $own.scratch | quote }}}
            {{- if $.Values.policies }}
            - {name: FRACAS_POLICIES, value: /etc/fracas/policies.toml}
            {{- end }}
            {{- range $name, $value := $.Values.env }}
            - {name: {{ $name | quote }}, value: {{ ternary (toJson $value) (toString $value) (kindIs "float64" $value) | quote }}}
            {{- end }}
          startupProbe:   # the port opens after any migration
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 720
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources: {{ merge (deepCopy $own.resources) (dict "requests" (dict "ephemeral-storage" $own.scratch)) | toJson }}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: scratch, mountPath: /data}
            - {name: policies, mountPath: /etc/fracas}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: {{ $own.scratch | quote }}}
        - name: policies
          configMap: {name: {{ $.Release.Name | quote }}}
{{- end }}
