apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  annotations: {{ toJson .Values.serviceAccountAnnotations }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
data:
  policies.toml: {{ toJson .Values.policies }}
