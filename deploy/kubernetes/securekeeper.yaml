# Three replicas on SGX nodes. It needs Intel's SGX device plugin, an image with Intel's runtime,
# and the Secret securekeeper-enrolments; docs/operations.md gives the steps. The attestation
# service is not here, because the owner's keys must stay outside the cluster.
# Change pccs_url, supplementalGroups and the image before you apply it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: securekeeper
data:
  zoo.cfg: |
    dataDir=/var/lib/securekeeper/data
    clientPort=2181
    tickTime=2000
    initLimit=10
    syncLimit=5
    autopurge.purgeInterval=1
    4lw.commands.whitelist=srvr,ruok,mntr
    # A pod's own name may not resolve yet when it starts.
    quorumListenOnAllIPs=true
    server.1=securekeeper-0.securekeeper-peers:2888:3888
    server.2=securekeeper-1.securekeeper-peers:2888:3888
    server.3=securekeeper-2.securekeeper-peers:2888:3888
    securekeeper.backend=sgx
    securekeeper.stateDir=/var/lib/securekeeper/state/sealed
    securekeeper.enrolment=/var/lib/securekeeper/enrolment/enrolment
    # Enclave memory is scarce: keep these in step with sgx.intel.com/epc below.
    securekeeper.clientsPerEnclave=16
    securekeeper.warmEnclaves=4
    securekeeper.maxEnclaves=64
  # Intel's default is a caching service on localhost, which a pod does not have.
  sgx_default_qcnl.conf: |
    {
      "pccs_url": "https://pccs.example.org:8081/sgx/certification/v4/",
      "use_secure_cert": true,
      "pck_cache_expire_hours": 168
    }
---
apiVersion: v1
kind: Service
metadata:
  name: securekeeper-peers
spec:
  clusterIP: None
  # Replicas become ready only after they have found each other.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: securekeeper
  ports:
    - { name: quorum, port: 2888 }
    - { name: election, port: 3888 }
---
apiVersion: v1
kind: Service
metadata:
  name: securekeeper
spec:
  selector:
    app.kubernetes.io/name: securekeeper
  ports:
    - { name: client, port: 2181 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: securekeeper
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: securekeeper
---
# ZooKeeper does not authenticate its peers by default, so only replicas may reach their ports.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: securekeeper
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: securekeeper
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 2181
        # Prometheus. It shows what mntr shows on the client port.
        - port: 7000
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: securekeeper
      ports:
        - port: 2888
        - port: 3888
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: securekeeper
spec:
  serviceName: securekeeper-peers
  replicas: 3
  # One at a time, the first pod would wait for ever for a quorum.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: securekeeper
  template:
    metadata:
      labels:
        app.kubernetes.io/name: securekeeper
      annotations:
        sgx.intel.com/quote-provider: replica
    spec:
      automountServiceAccountToken: false
      # A Service named securekeeper would fill the environment with SECUREKEEPER_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # The devices keep the node's groups. Give the numbers that this prints on the nodes:
        #   stat -c %g /dev/sgx_enclave /dev/sgx_provision
        supplementalGroups: [10002, 10003]
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: securekeeper
      containers:
        - name: replica
          image: securekeeper:0.1.0
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: SECUREKEEPER_JAVA_OPTS
              value: -XX:MaxRAMPercentage=50
            - name: QCNL_CONF_PATH
              value: /etc/securekeeper/sgx_default_qcnl.conf
            # The quote provider's cache, so that a restart does not need the caching service.
            - name: XDG_CACHE_HOME
              value: /var/lib/securekeeper/state
          ports:
            - { name: client, containerPort: 2181 }
            - { name: quorum, containerPort: 2888 }
            - { name: election, containerPort: 3888 }
            - { name: metrics, containerPort: 7000 }
          resources:
            requests:
              cpu: "1"
            limits:
              memory: 4Gi
              sgx.intel.com/enclave: "1"
              sgx.intel.com/provision: "1"
              sgx.intel.com/epc: 1Gi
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
            - { name: config, mountPath: /etc/securekeeper, readOnly: true }
            - name: enrolments
              mountPath: /var/lib/securekeeper/enrolment/enrolment
              subPathExpr: $(POD_NAME)
              readOnly: true
            - { name: data, mountPath: /var/lib/securekeeper/data }
            - { name: state, mountPath: /var/lib/securekeeper/state }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap:
            name: securekeeper
        - name: enrolments
          secret:
            secretName: securekeeper-enrolments
            defaultMode: 288 # 0440
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
    # Apart from the data, so that a snapshot of that volume holds no sealed file.
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
