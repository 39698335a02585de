package org.securekeeper.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.file.PathUtils;
import org.securekeeper.admin.offline.Backups;
import org.securekeeper.admin.offline.DataFolder;
import org.securekeeper.admin.offline.Source;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.PolicyFile;
import org.securekeeper.admin.policy.Subject;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.EvidenceRefusedException;
import org.securekeeper.evidence.Pem;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;
import org.securekeeper.server.provision.Request;

/**
 * Jazzer's target: the first byte picks one of our Java parsers, which gets the rest. A parser may
 * take its input or refuse it with words for a user. Any other exception is a finding.
 */
public final class Parsers {
  interface Body {
    void parse(byte[] input) throws Exception;
  }

  /** The sample is an input that the parser takes. */
  @SuppressWarnings("ArrayRecordComponent")
  record Parser(String name, byte[] sample, Body body) {}

  private static final Path FIXTURES = TestClusters.checkout().resolve("tests/src/test/resources");
  private static List<Parser> all = List.of();

  private Parsers() {}

  public static void fuzzerInitialize() throws IOException {
    all = all();
  }

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    try {
      if (input.length > 0) {
        Parser parser = all.get(Math.floorMod(input[0], all.size()));
        parser.body.parse(Arrays.copyOfRange(input, 1, input.length));
      }
    } catch (ExplainedException | EvidenceRefusedException | IOException refused) {
      if (refused.getMessage() == null) {
        throw refused;
      }
    }
  }

  static List<Parser> all() throws IOException {
    Path work = TestClusters.newFolder("parsers");
    PathUtils.copyDirectory(FIXTURES.resolve("backup-format-1"), work);
    Path file = work.resolve("input");
    Path other = Files.createDirectories(work.resolve("other/version-2"));
    PathUtils.copyDirectory(work.resolve("data/version-2"), other);
    Path log = other.resolve("log.16");
    OwnerFolder owner = OwnerFolder.open(work.resolve("owner"));
    var clients = owner.read().clients();
    Backups backups = new Backups(owner, finding -> {}, progress -> {});
    Source data = new Source(List.of(work.resolve("data")), List.of());
    byte[] claims = Arrays.copyOf("SKC1".getBytes(UTF_8), 165);
    String policy =
        """
        clients:
          a: &x {write: [/a, '/b, c'], read: /}
          b: *x
        pad: {/a: 16, /b: power-of-two}
        """;

    return List.of(
        new Parser(
            "request",
            Request.of(Protocol.VERSION, "c", "r", "m", Holding.NOTHING, new byte[3]).encode(),
            input -> Request.decode(ByteBuffer.wrap(input))),
        new Parser(
            "answer",
            Answer.current(1, List.of(2))
                .withGrant(new byte[3])
                .withChallenge(new byte[32])
                .encode(),
            input -> Answer.decode(ByteBuffer.wrap(input))),
        new Parser(
            "evidence",
            new FieldWriter().bytes(claims).i32(1).bytes(new byte[96]).toBytes(),
            Evidence::parse),
        new Parser(
            "enrolment",
            Files.readAllBytes(FIXTURES.resolve("owner-format-1/enrolment")),
            input -> Enrolment.read(Files.write(file, input))),
        new Parser(
            "certificate",
            Pem.encode(clients.ca()).getBytes(UTF_8),
            input -> Pem.certificates(Files.write(file, input))),
        new Parser(
            "subject",
            "subject=O = \"a, b\", title = c + CN = \\C3\\BC".getBytes(UTF_8),
            input -> Subject.toRevoke(new String(input, UTF_8))),
        new Parser(
            "policy",
            policy.getBytes(UTF_8),
            input -> {
              Policy read = PolicyFile.load(Files.write(file, input), clients.future());
              Files.writeString(file, PolicyFile.text(read, clients.future()));
              if (!shown(file, owner).equals(Optional.of(read))) {
                throw new AssertionError("What `policy show` prints reads back differently");
              }
            }),
        new Parser(
            "owner's folder",
            Files.readAllBytes(owner.stateFile()),
            input -> {
              Files.write(other.resolveSibling("owner.json"), input);
              OwnerFolder.open(other.getParent(), () -> "passphrase").read();
            }),
        new Parser(
            "log",
            Files.readAllBytes(log),
            input -> DataFolder.at(Files.write(log, input).getParent()).read()),
        new Parser(
            "checkpoint",
            Files.readAllBytes(work.resolve("checkpoint")),
            input -> backups.verify(data, Files.write(file, input), "/")));
  }

  private static Optional<Policy> shown(Path file, OwnerFolder owner) throws IOException {
    try {
      return Optional.of(PolicyFile.load(file, owner.read().clients().future()));
    } catch (ExplainedException refused) {
      return Optional.empty();
    }
  }
}
