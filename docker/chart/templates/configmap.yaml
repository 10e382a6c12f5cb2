{{- $config := toYaml .Values.config }}
{{- if regexMatch "(password|token)[\"']?: [\"']?([^$\"'\\s]|\\$[^{])" $config }}
{{- fail "config has a password or a token in clear, and a ConfigMap is no secret. Move it to secrets or existingSecret, as LOCKSTEP_DATABASE_PASSWORD for database.password." }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lockstep.metadata" . | nindent 2 }}
data:
  config.yml: |
    {{- $config | nindent 4 }}
