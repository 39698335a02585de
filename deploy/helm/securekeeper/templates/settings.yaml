apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  # These lines come after those of the host folder's zoo.cfg.
  settings.cfg: |
    securekeeper.backend={{ .Values.backend }}
    {{- if eq .Values.backend "nitro" }}
    securekeeper.image=/guest/securekeeper.eif
    securekeeper.guestSocket=/guest/socket
    {{- end }}
    # A pod's own name may not resolve yet when it starts.
    quorumListenOnAllIPs=true
    metricsProvider.className=org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider
    metricsProvider.httpPort=7000
    {{- range $key, $value := .Values.settings }}
    {{ $key }}={{ $value }}
    {{- end }}
  {{- if eq .Values.backend "sgx" }}
  # Intel's default is a caching service on localhost, which a pod does not have.
  sgx_default_qcnl.conf: |
    {
      "pccs_url": {{ required "Set sgx.pccsUrl to your caching service." .Values.sgx.pccsUrl | toJson }},
      "use_secure_cert": true,
      "pck_cache_expire_hours": 168
    }
  {{- end }}
