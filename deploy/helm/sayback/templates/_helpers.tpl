{{/* Short enough that a Job's name, and its pods' host names, fit in 63 characters. */}}
{{- define "sayback.name" -}}
{{- $name := contains "sayback" .Release.Name | ternary .Release.Name (printf "%s-sayback" .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 40 -}}
{{- printf "%s-%s" (trunc 33 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end }}

{{/* The templates below take (list $ "component"), where the component is a key of the values. */}}

{{- define "sayback.selector" -}}
app.kubernetes.io/name: sayback
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . | kebabcase }}
{{- end }}

{{- define "sayback.labels" -}}
{{- $ := first . -}}
{{ include "sayback.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "sayback.podMetadata" -}}
{{- $pods := (first .).Values.pods -}}
labels:
  {{- merge (include "sayback.selector" . | fromYaml) $pods.labels | toYaml | nindent 2 }}
{{- with $pods.annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "sayback.pod" -}}
{{- $ := first . -}}
{{- $pods := $.Values.pods -}}
automountServiceAccountToken: false
# A Service called sayback would otherwise set SAYBACK_PORT and others.
enableServiceLinks: false
securityContext:
  {{- merge (dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault")) $pods.securityContext | toYaml | nindent 2 }}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key := list "nodeSelector" "tolerations" "affinity" }}
{{- with get $pods $key }}
{{ $key }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- if and $.Values.storage.createHomeAsRoot (ne (last .) "migration") }}
{{- $need := "storage.createHomeAsRoot needs runAsUser and runAsGroup in pods.securityContext." }}
initContainers:
  - name: create-home
    {{- include "sayback.image" $ | nindent 4 }}
    command:
      - install
      - --directory
      - --mode=700
      - --owner={{ required $need $pods.securityContext.runAsUser | int }}
      - --group={{ required $need $pods.securityContext.runAsGroup | int }}
      - /data/home
    securityContext:
      runAsNonRoot: false
      runAsUser: 0
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
        add: [CHOWN, DAC_OVERRIDE, FOWNER]
    resources:
      requests: {cpu: 10m, memory: 16Mi}
      limits: {memory: 64Mi}
    volumeMounts:
      - {name: data, mountPath: /data}
{{- end }}
volumes:
  - name: tmp
    emptyDir:
      sizeLimit: {{ $pods.scratchSize }}
  - name: data
    {{- if eq (last .) "migration" }}
    # On a first install the claim does not exist yet, and only the database is needed.
    emptyDir: {}
    {{- else }}
    persistentVolumeClaim:
      claimName: {{ $.Values.storage.existingClaim | default (include "sayback.name" $) | quote }}
    {{- end }}
{{- end }}

{{/* Takes $ alone. */}}
{{- define "sayback.image" -}}
{{- $image := .Values.image -}}
{{- $repository := required "Set image.repository to where you pushed the image that the Dockerfile builds." $image.repository -}}
{{- if $image.digest -}}
image: {{ printf "%s@%s" $repository $image.digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" $repository ($image.tag | default .Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{/* Ends inside `env`, so that the caller can add to it. */}}
{{- define "sayback.container" -}}
{{- $ := first . -}}
name: sayback
{{ include "sayback.image" $ }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
resources:
  {{- toYaml (get $.Values (last .)).resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: data, mountPath: /data}
  - {name: tmp, mountPath: /tmp}
env:
  # Libraries would otherwise start a thread for each of the node's cores.
  - name: OMP_NUM_THREADS
    {{- if eq (last .) "distributedTraining" }}
    value: {{ quote $.Values.distributedTraining.threadsPerProcess }}
    {{- else }}
    valueFrom:
      resourceFieldRef: {resource: requests.cpu}
    {{- end }}
  {{- with $.Values.pods.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- include "sayback.secretEnv" (list $ "SAYBACK_DATABASE_URL" $.Values.secret.keys.databaseUrl) | nindent 2 }}
{{- end }}

{{/* Takes (list $ "VARIABLE" "key"). */}}
{{- define "sayback.secretEnv" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef:
      name: {{ required "Set secret.name to an existing Secret that holds the tokens and the database's URL." (first .).Values.secret.name | quote }}
      key: {{ last . | quote }}
{{- end }}
