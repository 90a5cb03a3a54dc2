{{- define "sayback.torchrunJob" -}}
{{- $team := list $ "distributedTraining" -}}
{{- $values := .Values.distributedTraining -}}
{{- $service := printf "%s-torchrun" (include "sayback.name" $) -}}
completionMode: Indexed
completions: {{ $values.nodes }}
parallelism: {{ $values.nodes }}
# A new pod cannot join a run that is under way. The next run carries on from the last checkpoint.
backoffLimit: 0
activeDeadlineSeconds: {{ int $values.deadlineSeconds }}
template:
  metadata:
    {{- include "sayback.podMetadata" $team | nindent 4 }}
  spec:
    {{- include "sayback.pod" $team | nindent 4 }}
    restartPolicy: Never
    subdomain: {{ $service }}
    containers:
      - {{- include "sayback.container" $team | nindent 8 }}
          - name: JOB_NAME
            valueFrom:
              fieldRef:
                fieldPath: metadata.labels['batch.kubernetes.io/job-name']
        command: [start, torchrun]
        args:
          - --nnodes={{ $values.nodes }}
          - --nproc-per-node={{ $values.processesPerNode }}
          - --node-rank=$(JOB_COMPLETION_INDEX)
          - --master-addr=$(JOB_NAME)-0.{{ $service }}
          - --master-port=29500
          - --module
          - sayback
          - train
          {{- range $values.args }}
          - {{ quote . }}
          {{- end }}
{{- end }}

{{- if .Values.distributedTraining.enabled }}
{{- $team := list $ "distributedTraining" }}
{{- $name := printf "%s-torchrun" (include "sayback.name" $) }}
{{- $spec := include "sayback.torchrunJob" $ }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so a changed one gets a new name.
  name: {{ $name }}-{{ print .Values.distributedTraining.run $spec | sha256sum | trunc 8 }}
  labels:
    {{- include "sayback.labels" $team | nindent 4 }}
spec:
  {{- $spec | nindent 2 }}
---
# Gives each pod a name in DNS, by which the others find it.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    {{- include "sayback.labels" $team | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "sayback.selector" $team | nindent 4 }}
  ports:
    - {name: rendezvous, port: 29500}
---
# PyTorch's ports have no authentication, and they carry the training pairs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "sayback.labels" $team | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "sayback.selector" $team | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              {{- include "sayback.selector" $team | nindent 14 }}
{{- end }}
