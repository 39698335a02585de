# The host reports every one of these figures. They show faults and mistakes, but a hostile host
# can hide what it does: `securekeeper status` and `securekeeper verify` do not rely on it.
# If one job scrapes several clusters, give the targets of each a label named cluster.
groups:
  - name: securekeeper
    rules:
      - alert: SecureKeeperDown
        expr: up{job="securekeeper"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: SecureKeeperNotServing
        expr: securekeeper_serving == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} serves no client. The word srvr gives the reason."

      - alert: SecureKeeperNoQuorum
        expr: securekeeper_quorum == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is in no quorum. Check the other replicas, and its links to them."

      - alert: SecureKeeperAwaitsRecovery
        expr: securekeeper_ledger_awaits_recovery == 1
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "The cluster of {{ $labels.instance }} serves nobody until its owner runs ledger recover."

      - alert: SecureKeeperIntegrityFailure
        expr: increase(securekeeper_integrity_failures[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} holds data that is not genuine. Verify a copy of it."

      - alert: SecureKeeperLie
        expr: increase(securekeeper_ledger_lies[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "The ledger contradicts what {{ $labels.instance }} has answered or stored."

      # A day suits the default lifetime of seven days. Lower it along with that lifetime.
      - alert: SecureKeeperCertificateEnding
        expr: securekeeper_certificate_seconds_left < 86400
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} stops serving within a day. Check the attestation service."

      - alert: SecureKeeperBundleBehind
        expr: securekeeper_bundle_serial < on (job, cluster) group_left () max by (job, cluster) (securekeeper_bundle_serial)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} lacks the owner's latest change, which may be a revocation."

      - alert: SecureKeeperNoIsolation
        expr: securekeeper_isolated == 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} runs without SGX or Nitro, so its host can read the keys."

      - alert: SecureKeeperEnclavesNearLimit
        expr: securekeeper_enclaves_in_use / securekeeper_enclaves_max > 0.9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} will soon refuse connections. Raise maxEnclaves or clientsPerEnclave."

      - alert: SecureKeeperEnclaveDied
        expr: increase(securekeeper_enclave_deaths[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "An enclave on {{ $labels.instance }} panicked or ran out of memory."

      - alert: SecureKeeperHandshakesFailing
        expr: rate(securekeeper_handshake_failures[5m]) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Clients of {{ $labels.instance }} keep failing TLS. A certificate may have ended or been revoked."

      - alert: SecureKeeperDenials
        expr: rate(securekeeper_denials[5m]) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The access policy keeps refusing requests on {{ $labels.instance }}."
