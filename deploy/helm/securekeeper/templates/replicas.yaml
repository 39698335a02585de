# A pod is ready only once its ledger has a seat, so the next may then go.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{ include "labels" . }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
spec:
  serviceName: {{ .Release.Name }}-peers
  replicas: {{ .Values.replicas }}
  # One at a time, the first pod would wait for ever for a quorum.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{ include "labels" . }}
  template:
    metadata:
      labels: {{ include "labels" . }}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "7000"
        {{- if eq .Values.backend "sgx" }}
        sgx.intel.com/quote-provider: replica
        {{- end }}
    spec:
      automountServiceAccountToken: false
      # A Service named securekeeper would fill the environment with SECUREKEEPER_* variables.
      enableServiceLinks: false
      # A stop saves the ledger's state. A replica that is killed before that counts as crashed.
      terminationGracePeriodSeconds: 300
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        {{- if eq .Values.backend "sgx" }}
        {{- if not .Values.sgx.groups }}{{ fail "Set sgx.groups to the groups of the nodes' SGX devices." }}{{ end }}
        supplementalGroups: {{ toJson .Values.sgx.groups }}
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      {{- if ne .Values.backend "software" }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{ include "labels" . }}
      {{- end }}
      {{- if eq .Values.backend "nitro" }}
      # The guest has a container of its own, so that it outlives the JVM and only it needs a vsock.
      initContainers:
        - name: guest
          restartPolicy: Always
          image: {{ required "Set nitro.image, as values.yaml describes." .Values.nitro.image | quote }}
          command:
            - sh
            - -ec
            - |
              cp /securekeeper.eif /guest/
              nitro-cli run-enclave --eif-path /securekeeper.eif --cpu-count 2 --memory 2048 --enclave-cid 16
              exec socat UNIX-LISTEN:/guest/socket,fork,unlink-early,mode=660 VSOCK-CONNECT:16:5000
          resources:
            requests:
              cpu: 100m
            limits:
              memory: 256Mi
              hugepages-2Mi: 2Gi
              aws.ec2.nitro/nitro_enclaves: "1"
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            seccompProfile:
              type: Unconfined
          startupProbe:
            exec:
              command: [test, -S, /guest/socket]
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            exec:
              command: [sh, -c, nitro-cli describe-enclaves | grep -q RUNNING]
            timeoutSeconds: 6
          volumeMounts:
            - { name: guest, mountPath: /guest }
            - { name: hugepages, mountPath: /dev/hugepages }
      {{- end }}
      containers:
        - name: replica
          image: {{ quote .Values.image }}
          command: [start-replica, /etc/securekeeper/host, /etc/securekeeper/settings/settings.cfg]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: SECUREKEEPER_JAVA_OPTS
              value: -XX:MaxRAMPercentage=50
            {{- if eq .Values.backend "sgx" }}
            - name: QCNL_CONF_PATH
              value: /etc/securekeeper/settings/sgx_default_qcnl.conf
            # The quote provider's cache, so that a restart does not need the caching service.
            - name: XDG_CACHE_HOME
              value: /var/lib/securekeeper
            {{- end }}
          ports:
            - { name: client, containerPort: 2181 }
            - { name: quorum, containerPort: 2888 }
            - { name: election, containerPort: 3888 }
            - { name: metrics, containerPort: 7000 }
          resources:
            requests:
              cpu: {{ quote .Values.cpu }}
            limits:
              memory: {{ quote .Values.memory }}
              {{- if eq .Values.backend "sgx" }}
              sgx.intel.com/enclave: "1"
              sgx.intel.com/provision: "1"
              sgx.intel.com/epc: {{ quote .Values.sgx.epc }}
              {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # A large snapshot takes minutes to load.
          startupProbe:
            exec:
              command: [probe, live]
            periodSeconds: 5
            timeoutSeconds: 6
            failureThreshold: 120
          livenessProbe:
            exec:
              command: [probe, live]
            periodSeconds: 10
            timeoutSeconds: 6
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [probe, ready]
            periodSeconds: 5
            timeoutSeconds: 6
          volumeMounts:
            - { name: settings, mountPath: /etc/securekeeper/settings, readOnly: true }
            - { name: hosts, mountPath: /etc/securekeeper/host, subPathExpr: $(POD_NAME), readOnly: true }
            - { name: state, mountPath: /var/lib/securekeeper }
            - { name: data, mountPath: /var/lib/securekeeper/data }
            - { name: tmp, mountPath: /tmp }
            {{- if eq .Values.backend "nitro" }}
            - { name: guest, mountPath: /guest, readOnly: true }
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ .Release.Name }}
        - name: hosts
          projected:
            defaultMode: 0440
            sources:
              {{- range $index := until (int .Values.replicas) }}
              {{- $pod := printf "%s-%d" $.Release.Name $index }}
              - secret:
                  name: {{ $pod }}
                  items:
                    {{- range list "zoo.cfg" "myid" "enrolment" "quorum.pem" }}
                    - { key: {{ . }}, path: {{ $pod }}/{{ . }} }
                    {{- end }}
              {{- end }}
        - name: tmp
          emptyDir: {}
        {{- if eq .Values.backend "nitro" }}
        - name: guest
          emptyDir: {}
        - name: hugepages
          emptyDir: { medium: HugePages-2Mi }
        {{- end }}
  # The state is apart from the data, so that a snapshot of the data's volume holds no sealed file.
  volumeClaimTemplates:
    {{- range $name, $size := dict "data" .Values.storage "state" "1Gi" }}
    - metadata:
        name: {{ $name }}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote $size }}
    {{- end }}
