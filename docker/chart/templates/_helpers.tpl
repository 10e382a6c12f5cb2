{{- define "lockstep.name" -}}
{{- ternary .Release.Name (printf "%s-lockstep" .Release.Name) (contains "lockstep" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "lockstep.selector" -}}
app.kubernetes.io/name: lockstep
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "lockstep.metadata" -}}
name: {{ include "lockstep.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "lockstep.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "lockstep.secret" -}}
{{- .Values.existingSecret | default (include "lockstep.name" .) | quote -}}
{{- end }}
