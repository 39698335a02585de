apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-peers
spec:
  clusterIP: None
  # Replicas become ready only after they have found each other.
  publishNotReadyAddresses: true
  selector: {{ include "labels" . }}
  ports:
    - { name: quorum, port: 2888 }
    - { name: election, port: 3888 }
    - { name: metrics, port: 7000 }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {{ include "labels" . }}
  ports:
    - { name: client, port: 2181 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
spec:
  podSelector:
    matchLabels: {{ include "labels" . }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 2181
        # Prometheus. It shows what mntr shows on the client port.
        - port: 7000
    - from:
        - podSelector:
            matchLabels: {{ include "labels" . }}
      ports:
        - port: 2888
        - port: 3888
