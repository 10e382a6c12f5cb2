{{- if and .Values.existingSecret .Values.secrets }}
{{- fail "Give either secrets or existingSecret, not both." }}
{{- end }}
{{- if and .Values.config (not .Values.existingSecret) (not .Values.secrets.LOCKSTEP_CLI_TOKEN) }}
{{- fail "The control port needs a token. Set secrets.LOCKSTEP_CLI_TOKEN, or name an existingSecret that has that entry." }}
{{- end }}
{{- with .Values.secrets }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "lockstep.metadata" $ | nindent 2 }}
data:
  {{- range $name, $value := . }}
  {{ $name | quote }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
