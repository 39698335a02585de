{{- define "labels" -}}
{ app.kubernetes.io/name: securekeeper, app.kubernetes.io/instance: {{ quote .Release.Name }} }
{{- end }}
