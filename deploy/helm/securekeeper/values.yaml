# The pods are named RELEASE-0, RELEASE-1 and so on. Each needs a Secret of its own name that holds
# its host folder. The attestation service is not here: the owner's keys stay outside the cluster.
replicas: 3

# sgx, nitro, or software for a trial with NO ISOLATION. It replaces the host folders' backend.
backend: sgx

# For sgx, an image that was built from deploy/container/Dockerfile.
image: securekeeper:0.1.0
cpu: "1"
memory: 4Gi
storage: 20Gi
# Empty for the cluster's default.
storageClass: ""

# More lines for zoo.cfg.
settings: {}

sgx:
  # The caching service for Intel's collateral, such as https://pccs.example.org:8081/sgx/certification/v4/
  pccsUrl: ""
  # The devices keep the node's groups: `stat -c %g /dev/sgx_enclave /dev/sgx_provision` prints them.
  groups: []
  epc: 2Gi

nitro:
  # An image with sh, nitro-cli, socat, and the guest's image as /securekeeper.eif.
  image: ""
