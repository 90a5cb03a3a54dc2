{{- if .Values.migration.enabled }}
{{- $migration := list $ "migration" }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "sayback.name" $ }}-migrate
  labels:
    {{- include "sayback.labels" $migration | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # A failed Job stays, for its logs.
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      {{- include "sayback.podMetadata" $migration | nindent 6 }}
    spec:
      {{- include "sayback.pod" $migration | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "sayback.container" $migration | nindent 10 }}
          args: [migrate]
{{- end }}
