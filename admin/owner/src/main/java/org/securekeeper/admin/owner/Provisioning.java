package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Arrays;
import java.util.Optional;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Admission.Admitted;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.EvidenceRefusedException;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Custody;
import org.securekeeper.server.provision.Protocol;
import org.securekeeper.server.provision.Request;

/**
 * Answers replicas through files, for an owner who has no network and so no attestation service.
 */
public final class Provisioning {
  public static final String DELIVER = "Put it in the replica's state folder, named 'answer'.";

  /** The serial of the bundle that a replica held when it asked, and of the owner's newest. */
  public record Outcome(String replica, long held, long newest) {}

  private Provisioning() {}

  /** Only notes which bundle the replica has, for {@link ClusterStatus} and {@link Rollout}. */
  public static Outcome record(OwnerFolder folder, Path request) throws IOException {
    catchUp(folder, request);
    Generations.observe(folder, admit(folder, request), false);
    return folder.locked(
        () -> {
          Admitted admitted = admit(folder, request);
          new Attester(folder, Clock.systemUTC()).report(admitted);
          return outcome(admitted);
        });
  }

  /**
   * Checks the request's evidence, and writes a bundle for that enclave to {@code file}.
   *
   * @throws CommandException if the replica is refused; the file may then hold a new challenge
   */
  public static Outcome answer(OwnerFolder folder, Path request, Path file) throws IOException {
    catchUp(folder, request);
    Generations.observe(folder, admit(folder, request), false);
    // The lock keeps two commands from accepting one nonce.
    return folder.locked(() -> answer(folder, admit(folder, request), file));
  }

  /** From a deposit that has come with the request. */
  private static void catchUp(OwnerFolder folder, Path request) throws IOException {
    Path deposit = request.resolveSibling(Custody.FILE);
    if (Files.isRegularFile(deposit) && Files.size(deposit) <= Custody.MAX_DEPOSIT_BYTES) {
      CatchUp.take(folder, Files.readAllBytes(deposit));
    }
  }

  private static Outcome outcome(Admitted admitted) {
    return new Outcome(
        admitted.replica.name(), admitted.request.holding().serial(), admitted.state.serial());
  }

  private static Outcome answer(OwnerFolder folder, Admitted admitted, Path file)
      throws IOException {
    OutputFile.prepare(file, old -> parse(old).isPresent());
    String name = admitted.replica.name();
    byte[] nonce = folder.sightings().nonce(name);
    Answer answer = new Attester(folder, Clock.systemUTC()).attest(admitted, nonce);
    if (!answer.isRefusal()) {
      // The nonce is spent before the grant exists.
      write(file, answer.withChallenge(folder.sightings().renewNonce(name)));
      return outcome(admitted);
    }
    String refusal = name + " is refused: " + answer.refusal() + ".";
    if (admitted.request.version() != Protocol.VERSION) {
      throw new CommandException(refusal);
    }
    if (evidence(admitted.request).filter(it -> Arrays.equals(it.nonce(), nonce)).isPresent()) {
      throw new CommandException(refusal + " Once that is put right, the same request will do.");
    }
    // An earlier answer with this challenge may hold a grant that is still to be delivered.
    if (Files.notExists(file)
        || parse(Files.readAllBytes(file))
            .filter(old -> Arrays.equals(old.nonce(), nonce))
            .isEmpty()) {
      write(file, answer.withChallenge(nonce));
    }
    throw new CommandException(
        "%s %s has the challenge for its next request. %s".formatted(refusal, file, DELIVER));
  }

  private static Admitted admit(OwnerFolder folder, Path request) throws IOException {
    if (Files.isDirectory(request)) {
      throw new CommandException(request + " is a folder. Give the file 'request' in it.");
    }
    try (InputStream in = Files.newInputStream(request)) {
      return new Admission(folder)
          .admit(in.readNBytes(Request.MAX_BYTES), request.toString())
          .orElseThrow(
              () -> new CommandException(request + " is refused: " + Admission.REFUSAL + "."));
    } catch (ProtocolException e) {
      throw new CommandException(
          "Cannot use %s: %s. Copy it from the replica again, as a binary file."
              .formatted(request, e.getMessage()),
          e);
    }
  }

  private static Optional<Evidence> evidence(Request request) {
    try {
      return Optional.of(Evidence.parse(request.evidence()));
    } catch (EvidenceRefusedException e) {
      return Optional.empty();
    }
  }

  private static Optional<Answer> parse(byte[] content) {
    try {
      return Optional.of(Answer.decode(ByteBuffer.wrap(content)));
    } catch (ProtocolException e) {
      return Optional.empty();
    }
  }

  private static void write(Path file, Answer answer) throws IOException {
    PrivateFiles.write(file, ByteBuffer.wrap(answer.encode()));
  }
}
