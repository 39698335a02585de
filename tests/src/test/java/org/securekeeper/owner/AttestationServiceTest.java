package org.securekeeper.owner;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.handler.ssl.util.FingerprintTrustManagerFactory;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;
import org.securekeeper.server.provision.Request;

/** Who gets a grant from the service's port, and who gets nothing. */
class AttestationServiceTest {
  private static final byte[] NO_EVIDENCE = new byte[0];

  @TempDir Path dir;

  private final Properties enrolment = new Properties();
  private final List<Socket> sockets = new ArrayList<>();
  private Owner owner;
  private Path enrolmentFile;
  private AttestationService service;

  @BeforeEach
  void startOwner() throws IOException {
    serve(Owner.init(dir.resolve("owner")));
  }

  @AfterEach
  void stopOwner() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
    service.close();
  }

  @Test
  void validEvidenceWithoutAnEnrolmentGetsNothing() throws Exception {
    for (String key : List.of("credential", "replica", "cluster")) {
      // The challenge is genuine, so only the enrolment stands in the way.
      Socket link = connect();
      byte[] evidence = evidence(ask(link, NO_EVIDENCE).nonce());
      String right = enrolment.getProperty(key);
      enrolment.setProperty(key, (right.startsWith("0") ? "1" : "0") + right.substring(1));
      assertTurnedAway(link, evidence);
      assertTurnedAway(connect(), NO_EVIDENCE);
      enrolment.setProperty(key, right);
    }
    assertThat(owner.audited("granted")).isEmpty();
    assertThat(owner.audited("refused"))
        .containsOnly(
            "its credential is wrong",
            "it is not on the roster",
            "it is enrolled in another cluster");
    assertThat(attest(connect()).grant()).isNotEmpty();
  }

  @Test
  void removingAReplicaVoidsItsCredentialAtOnceAndForGood() throws Exception {
    Socket link = connect();
    byte[] evidence = evidence(ask(link, NO_EVIDENCE).nonce());
    owner.run("replica remove --name zk1").succeeded();
    assertTurnedAway(link, evidence);
    owner.enrol("zk1");
    assertTurnedAway(connect(), NO_EVIDENCE);
  }

  @Test
  void aChallengeHoldsOnceAndOnlyOnItsConnection() throws Exception {
    Socket link = connect();
    byte[] evidence = evidence(ask(link, NO_EVIDENCE).nonce());
    assertThat(ask(connect(), evidence).refusal()).startsWith("nonce check failed");
    assertThat(ask(link, evidence).grant()).isNotEmpty();
    assertThat(ask(link, evidence).refusal()).startsWith("nonce check failed");
    assertThat(ask(link, NO_EVIDENCE).nonce()).hasSize(32);
    assertThat(ask(link, evidence).refusal()).startsWith("nonce check failed");
    assertThat(owner.audited("granted")).hasSize(1);
  }

  @Test
  void aClusterIsForHardwareUnlessItsOwnerSaysOtherwise() throws Exception {
    service.close();
    Owner strict = new Owner(dir.resolve("strict"));
    strict.run("init --insecure-no-passphrase").succeeded();
    strict.run("trust add --measurement", BareReplica.measurement()).succeeded();
    assertThat(strict.run("trust add --this-build software").failed().err())
        .contains("hardware only");
    serve(strict);

    Answer answer = attest(connect());
    assertThat(answer.refusal()).contains("hardware is required");
    assertThat(answer.grant()).isEmpty();
  }

  @Test
  void nothingIsGrantedThatTheOwnerLogCannotRecord() throws Exception {
    Path log = owner.dir.resolve("audit.log");
    Files.delete(log);
    Files.createDirectory(log);
    assertThat(attest(connect()).grant()).isEmpty();
    Files.delete(log);
    assertThat(attest(connect()).grant()).isNotEmpty();
  }

  @Test
  void aReplicaShowsItsCredentialToItsOwnServiceOnly() throws Exception {
    Owner other = Owner.init(dir.resolve("other"));
    Files.writeString(
        enrolmentFile, Files.readString(enrolmentFile).replace(":" + owner.port, ":" + other.port));
    try (AttestationService unused = other.serve();
        BareReplica replica = new BareReplica(enrolmentFile, dir.resolve("state"))) {
      replica.awaitComplaint("is not this cluster's service");
      assertThat(other.audited("refused")).isEmpty();
    }
  }

  @Test
  void servesOnThroughGarbageHugeFramesAndIdleConnections() throws Exception {
    Socket garbage = connect();
    garbage.getOutputStream().write(new FieldWriter().bytes(new byte[200]).toBytes());
    assertThat(read(garbage).refusal()).contains("does not parse");

    Socket huge = connect();
    huge.getOutputStream().write(new FieldWriter().i32(Request.MAX_BYTES + 1).toBytes());
    assertThat(huge.getInputStream().read()).isEqualTo(-1);

    for (int i = 0; i < 300; i++) {
      sockets.add(new Socket(InetAddress.getLoopbackAddress(), owner.port));
    }
    assertThat(attest(connect()).grant()).isNotEmpty();
  }

  @Test
  void strangersCannotFillTheOwnerLog() throws Exception {
    enrolment.setProperty("replica", "stranger\n{\"event\":\"granted\"}");
    for (int i = 0; i < 65; i++) {
      assertTurnedAway(connect(), NO_EVIDENCE);
    }
    assertThat(owner.audited("refused")).hasSize(60);
    assertThat(owner.audited("granted")).isEmpty();
  }

  @Test
  void saysWhenItsPortIsTaken() {
    assertThatThrownBy(owner::serve).hasMessageContainingAll("cannot listen on", ":" + owner.port);
  }

  private void serve(Owner chosen) throws IOException {
    owner = chosen;
    enrolmentFile = owner.enrol("zk1");
    enrolment.load(new StringReader(Files.readString(enrolmentFile)));
    service = owner.serve();
  }

  private void assertTurnedAway(Socket link, byte[] evidence) throws IOException {
    Answer answer = ask(link, evidence);
    assertThat(answer.refusal()).startsWith("it is not enrolled");
    assertThat(answer.encode()).isEqualTo(Answer.refused(0, answer.refusal()).encode());
    assertThat(link.getInputStream().read()).isEqualTo(-1);
  }

  private Answer attest(Socket link) throws IOException {
    return ask(link, evidence(ask(link, NO_EVIDENCE).nonce()));
  }

  private byte[] evidence(byte[] nonce) {
    try (Enclave enclave = Enclave.create(TestClusters.backend())) {
      return enclave.attest(HexFormat.of().parseHex(enrolment.getProperty("ownerKey")), nonce);
    }
  }

  private Answer ask(Socket link, byte[] evidence) throws IOException {
    Request request =
        Request.of(
            Protocol.VERSION,
            enrolment.getProperty("cluster"),
            enrolment.getProperty("replica"),
            BareReplica.measurement(),
            Holding.NOTHING,
            evidence);
    byte[] credential = enrolment.getProperty("credential").getBytes(US_ASCII);
    byte[] message = new FieldWriter().raw(request.encode()).raw(credential).toBytes();
    link.getOutputStream().write(new FieldWriter().bytes(message).toBytes());
    return read(link);
  }

  private static Answer read(Socket link) throws IOException {
    DataInputStream in = new DataInputStream(link.getInputStream());
    return Answer.decode(ByteBuffer.wrap(in.readNBytes(in.readInt())));
  }

  private Socket connect() throws Exception {
    SSLContext tls = SSLContext.getInstance("TLSv1.3");
    tls.init(
        null,
        FingerprintTrustManagerFactory.builder("SHA-256")
            .fingerprints(enrolment.getProperty("serviceCertificate"))
            .build()
            .getTrustManagers(),
        null);
    Socket link = tls.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), owner.port);
    link.setSoTimeout(60_000);
    link.setTcpNoDelay(true);
    sockets.add(link);
    return link;
  }
}
