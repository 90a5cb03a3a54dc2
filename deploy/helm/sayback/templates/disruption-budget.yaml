{{- if .Values.disruptionBudget.enabled }}
{{- $server := list $ "server" }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "sayback.name" $ }}
  labels:
    {{- include "sayback.labels" $server | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "sayback.selector" $server | nindent 6 }}
{{- end }}
