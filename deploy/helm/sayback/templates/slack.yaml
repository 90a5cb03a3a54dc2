{{- if .Values.slack.enabled }}
{{- $slack := list $ "slack" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "sayback.name" $ }}-slack
  labels:
    {{- include "sayback.labels" $slack | nindent 4 }}
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "sayback.selector" $slack | nindent 6 }}
  template:
    metadata:
      {{- include "sayback.podMetadata" $slack | nindent 6 }}
    spec:
      {{- include "sayback.pod" $slack | nindent 6 }}
      containers:
        - {{- include "sayback.container" $slack | nindent 10 }}
            {{- include "sayback.secretEnv" (list $ "SLACK_BOT_TOKEN" .Values.slack.keys.botToken) | nindent 12 }}
            {{- include "sayback.secretEnv" (list $ "SLACK_APP_TOKEN" .Values.slack.keys.appToken) | nindent 12 }}
          args: {{ prepend .Values.slack.args "slack" | toJson }}
{{- end }}
