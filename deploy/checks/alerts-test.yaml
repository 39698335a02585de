# For `promtool test rules`: every alert fires for the sick replica, and none for the well one, whose
# counters are not zero and include a restart.
rule_files: [../prometheus/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="securekeeper",instance="well"}', values: 1x30 }
      - { series: 'up{job="securekeeper",instance="sick"}', values: 0x30 }
      - { series: 'securekeeper_serving{job="securekeeper",instance="well"}', values: 1x30 }
      - { series: 'securekeeper_serving{job="securekeeper",instance="sick"}', values: 0x30 }
      - { series: 'securekeeper_integrity_failures{job="securekeeper",instance="well"}', values: 3x30 }
      - { series: 'securekeeper_integrity_failures{job="securekeeper",instance="sick"}', values: 0x20 1x10 }
      - { series: 'securekeeper_ledger_lies{job="securekeeper",instance="well"}', values: 2x20 0x10 }
      - { series: 'securekeeper_ledger_lies{job="securekeeper",instance="sick"}', values: 0x20 1x10 }
      - { series: 'securekeeper_certificate_seconds_left{job="securekeeper",instance="well"}', values: 300000x30 }
      - { series: 'securekeeper_certificate_seconds_left{job="securekeeper",instance="sick"}', values: 80000x30 }
      - { series: 'securekeeper_bundle_serial{job="securekeeper",instance="well"}', values: 7x30 }
      - { series: 'securekeeper_bundle_serial{job="securekeeper",instance="sick"}', values: 6x30 }
      - { series: 'securekeeper_quorum{job="securekeeper",instance="well"}', values: 1x29 0 }
      - { series: 'securekeeper_quorum{job="securekeeper",instance="sick"}', values: 0x30 }
      - { series: 'securekeeper_isolated{job="securekeeper",instance="well"}', values: 1x30 }
      - { series: 'securekeeper_isolated{job="securekeeper",instance="sick"}', values: 0x30 }
      - { series: 'securekeeper_enclaves_in_use{job="securekeeper",instance="well"}', values: 50x30 }
      - { series: 'securekeeper_enclaves_in_use{job="securekeeper",instance="sick"}', values: 95x30 }
      - { series: 'securekeeper_enclaves_max{job="securekeeper",instance="well"}', values: 100x30 }
      - { series: 'securekeeper_enclaves_max{job="securekeeper",instance="sick"}', values: 100x30 }
      - { series: 'securekeeper_enclave_deaths{job="securekeeper",instance="well"}', values: 2x20 0x10 }
      - { series: 'securekeeper_enclave_deaths{job="securekeeper",instance="sick"}', values: 0x20 1x10 }
      - { series: 'securekeeper_handshake_failures{job="securekeeper",instance="well"}', values: 0+6x30 }
      - { series: 'securekeeper_handshake_failures{job="securekeeper",instance="sick"}', values: 0+120x30 }
      - { series: 'securekeeper_denials{job="securekeeper",instance="well"}', values: 0+6x30 }
      - { series: 'securekeeper_denials{job="securekeeper",instance="sick"}', values: 0+120x30 }
      - { series: 'securekeeper_ledger_awaits_recovery{job="securekeeper",instance="well"}', values: 0x30 }
      - { series: 'securekeeper_ledger_awaits_recovery{job="securekeeper",instance="sick"}', values: 1x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SecureKeeperDown",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperNotServing",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperIntegrityFailure",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperNoQuorum",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperAwaitsRecovery",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperLie",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperCertificateEnding",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperBundleBehind",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperNoIsolation",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperEnclavesNearLimit",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperEnclaveDied",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperHandshakesFailing",instance="sick"}', value: 1 }
          - { labels: '{alertname="SecureKeeperDenials",instance="sick"}', value: 1 }
