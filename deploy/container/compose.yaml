# A trial on one machine, with NO ISOLATION: the backend is software, and the owner's keys lie on
# the same host as the replicas. From the unpacked distribution:
#   docker compose -f deploy/container/compose.yaml up --build --detach
#   docker compose -f deploy/container/compose.yaml cp attest:/var/lib/securekeeper/owner/client .
name: securekeeper

x-common: &common
  image: securekeeper:0.1.0
  pull_policy: never
  read_only: true
  # Native libraries are unpacked here.
  tmpfs: ["/tmp:exec"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replica: &replica
  <<: *common
  restart: unless-stopped
  depends_on: [attest]

services:
  setup:
    <<: *common
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
    command: [trial-setup, "attest:7181", replica-1, replica-2, replica-3]
    healthcheck:
      disable: true
    volumes:
      - owner:/var/lib/securekeeper/owner
      - enrolment-1:/var/lib/securekeeper/enrolment-1
      - enrolment-2:/var/lib/securekeeper/enrolment-2
      - enrolment-3:/var/lib/securekeeper/enrolment-3

  attest:
    <<: *common
    restart: unless-stopped
    command: [securekeeper, attest, --owner, owner, --listen, "0.0.0.0:7181"]
    healthcheck:
      disable: true
    depends_on:
      setup:
        condition: service_completed_successfully
    volumes:
      - owner:/var/lib/securekeeper/owner

  replica-1:
    <<: *replica
    environment:
      REPLICA_ID: "1"
    ports: ["127.0.0.1:2181:2181"]
    volumes:
      - ./zoo.cfg:/etc/securekeeper/zoo.cfg:ro
      - enrolment-1:/var/lib/securekeeper/enrolment:ro
      - data-1:/var/lib/securekeeper/data
      - state-1:/var/lib/securekeeper/state

  replica-2:
    <<: *replica
    environment:
      REPLICA_ID: "2"
    ports: ["127.0.0.1:2182:2181"]
    volumes:
      - ./zoo.cfg:/etc/securekeeper/zoo.cfg:ro
      - enrolment-2:/var/lib/securekeeper/enrolment:ro
      - data-2:/var/lib/securekeeper/data
      - state-2:/var/lib/securekeeper/state

  replica-3:
    <<: *replica
    environment:
      REPLICA_ID: "3"
    ports: ["127.0.0.1:2183:2181"]
    volumes:
      - ./zoo.cfg:/etc/securekeeper/zoo.cfg:ro
      - enrolment-3:/var/lib/securekeeper/enrolment:ro
      - data-3:/var/lib/securekeeper/data
      - state-3:/var/lib/securekeeper/state

volumes:
  owner:
  enrolment-1:
  enrolment-2:
  enrolment-3:
  data-1:
  data-2:
  data-3:
  state-1:
  state-2:
  state-3:
