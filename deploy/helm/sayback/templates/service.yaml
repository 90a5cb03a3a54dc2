{{- $server := list $ "server" -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "sayback.name" $ }}
  labels:
    {{- include "sayback.labels" $server | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "sayback.selector" $server | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
