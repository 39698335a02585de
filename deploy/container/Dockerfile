# The image for the sgx backend, which needs Intel's packages. `mvn package` writes the image for
# every other backend. Build this one from the unpacked archive:
#   docker build -f deploy/container/Dockerfile --build-arg BASE=IMAGE -t securekeeper-sgx .
#
# BASE needs Java 17 or later, bash, the packages that docs/hosts.md lists, and a glibc no older than
# that of the machine that built the archive.
ARG BASE
FROM ${BASE}

COPY bin /opt/securekeeper/bin
COPY lib /opt/securekeeper/lib
COPY deploy/bin /opt/securekeeper/deploy/bin
ENV PATH="/opt/securekeeper/bin:/opt/securekeeper/deploy/bin:${PATH}"
RUN require-libraries

WORKDIR /var/lib/securekeeper
USER 10001:10001
CMD ["start-replica", "/etc/securekeeper/host"]
