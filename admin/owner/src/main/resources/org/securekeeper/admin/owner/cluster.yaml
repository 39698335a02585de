# Your cluster. Edit this file, and run `securekeeper apply` on it, now and after each change.
# A key that the file leaves out stays as it is. The manual's page setup.md lists them all.

# Where the replicas find `securekeeper attest`, and after it any standby.
services: [owner.example.org:7181]

# Each replica's ZooKeeper id, and the names that clients dial. The other replicas dial the first.
# Add `ports: [2181, 2888, 3888]` to change those of clients, the quorum and elections.
replicas:
  zk1: {id: 1, hosts: [zk1.example.org]}
  zk2: {id: 2, hosts: [zk2.example.org]}
  zk3: {id: 3, hosts: [zk3.example.org]}

trust:
  # The enclave of this release gets the keys, and no other code.
  builds: [BACKEND]
  # On SGX: a folder or a service with Intel's patch levels and revocation lists.
  # collateral: https://pccs.example.org:8081/sgx/certification/v4/
  # On SGX: the machines that may get the keys, as `securekeeper doctor --platform-id` names them.
  # platforms: [ID-OF-ZK1, ID-OF-ZK2, ID-OF-ZK3]

# Each client gets a folder with its certificate. One that you take out is revoked.
clients: [app]

# A client may do only what is granted here.
policy:
  clients:
    app: {write: /app}

# After most replicas have crashed, `ask` waits for a person. With `witness` the cluster comes back
# by itself, but every write then waits for `securekeeper attest`.
# after-crash: ask

# `securekeeper attest` takes these backups. Copy them to another place, as you do the owner's folder.
# backups: {every: 6h, keep: 28, folder: backups}
