package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Admission.Admitted;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.EvidenceRefusedException;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Request;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "provision", description = "Answer a replica's request file, without a network.")
final class ProvisionCommand implements Callable<Integer> {
  private static final String DELIVER = "Put it in the replica's state folder, named 'answer'.";

  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;

  @Option(
      names = "--request",
      required = true,
      paramLabel = "FILE",
      description = "A copy of 'request' in the replica's state folder.")
  private Path request;

  @Option(names = "--out", paramLabel = "FILE", description = "Where the answer goes.")
  private @Nullable Path out;

  @Option(
      names = "--record-only",
      description = "Only note which bundle the replica has, for 'status' and 'keys rotate'.")
  private boolean recordOnly;

  @Override
  public Integer call() throws IOException {
    Path answerFile = out;
    if (recordOnly == (answerFile != null)) {
      throw new ParameterException(spec.commandLine(), "Give either --out or --record-only.");
    }
    OwnerFolder folder = owner.open();
    // The lock keeps two commands from accepting one nonce.
    String result =
        folder.locked(() -> answerFile == null ? record(folder) : answer(folder, answerFile));
    spec.commandLine().getOut().println(result);
    return 0;
  }

  private String record(OwnerFolder folder) throws IOException {
    Admitted admitted = admit(folder);
    new Attester(folder).report(admitted);
    return "%s has bundle %d, and the newest is %d."
        .formatted(
            admitted.replica.name(), admitted.request.holding().serial(), admitted.state.serial());
  }

  private String answer(OwnerFolder folder, Path file) throws IOException {
    Admitted admitted = admit(folder);
    OutputFile.prepare(file, old -> parse(old).isPresent());
    String name = admitted.replica.name();
    byte[] open = folder.sightings().nonce(name).orElse(null);
    byte[] nonce = open != null ? open : folder.sightings().renewNonce(name);
    Answer answer = new Attester(folder).attest(admitted, nonce);
    if (!answer.isRefusal()) {
      // The nonce is spent before the grant exists.
      write(file, answer.withChallenge(folder.sightings().renewNonce(name)));
      return "Wrote bundle %d for %s to %s. %s".formatted(answer.serial(), name, file, DELIVER);
    }
    String refusal = name + " is refused: " + answer.refusal() + ".";
    if (answers(admitted.request, nonce)) {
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

  private Admitted admit(OwnerFolder folder) throws IOException {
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

  private static boolean answers(Request request, byte[] nonce) {
    try {
      return Arrays.equals(Evidence.parse(request.evidence()).nonce(), nonce);
    } catch (EvidenceRefusedException e) {
      return false;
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
