# Build from the unpacked distribution:
#   docker build -f deploy/container/Dockerfile -t securekeeper:0.1.0 .
#
# BASE needs Java 17 or later, bash, and a glibc no older than that of the machine that built the
# distribution. For the sgx backend it also needs Intel's packages, which docs/sgx.md lists: add
# `--build-arg BACKEND=sgx`, and the build fails if one is missing.
ARG BASE=eclipse-temurin:17-jre-noble
FROM ${BASE}

COPY bin /opt/securekeeper/bin
COPY lib /opt/securekeeper/lib
COPY deploy/container/bin /opt/securekeeper/bin

ARG BACKEND=software
RUN /opt/securekeeper/bin/require-libraries "${BACKEND}"

WORKDIR /var/lib/securekeeper
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home securekeeper \
  && install -d -o 10001 -g 10001 -m 0700 . data state owner enrolment enrolment-1 enrolment-2 enrolment-3

ENV PATH="/opt/securekeeper/bin:${PATH}"
USER 10001:10001
EXPOSE 2181 2888 3888
HEALTHCHECK --interval=10s --timeout=6s --start-period=60s CMD ["probe", "ready"]
CMD ["start-replica", "/etc/securekeeper/zoo.cfg"]
