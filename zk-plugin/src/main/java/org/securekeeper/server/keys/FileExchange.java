package org.securekeeper.server.keys;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Enrolment;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * For an owner who stays offline: keeps a request file ready, and takes up the answer file that
 * {@code securekeeper provision} makes of it. Each answer brings the nonce for the next request.
 */
final class FileExchange implements Exchange {
  private static final Logger LOG = LoggerFactory.getLogger(FileExchange.class);

  private final Enrolment enrolment;
  private final SealedBundle bundle;
  private final Path requestFile;
  private final Path answerFile;
  private final Path nonceFile;

  private @Nullable Enclave candidate;
  private byte[] evidence = new byte[0];
  private byte[] written = new byte[0];
  private byte[] nonce;
  private long boot;
  private String setback = "";

  FileExchange(Path stateDir, Enrolment enrolment, SealedBundle bundle) {
    this.enrolment = enrolment;
    this.bundle = bundle;
    requestFile = stateDir.resolve("request");
    answerFile = stateDir.resolve("answer");
    nonceFile = stateDir.resolve("nonce");
    nonce = storedNonce();
  }

  @Override
  public Duration step() throws IOException {
    if (boot != bundle.boot()) {
      boot = bundle.boot();
      close();
    }
    if (candidate == null) {
      candidate = bundle.newCandidate();
    }
    if (evidence.length == 0) {
      evidence = candidate.attest(enrolment.ownerKey(), nonce);
    }
    if (Files.exists(answerFile) && take(candidate)) {
      return Duration.ZERO;
    }
    byte[] request = bundle.request(evidence).encode();
    if (!Arrays.equals(request, written) || Files.notExists(requestFile)) {
      PrivateFiles.write(requestFile, ByteBuffer.wrap(request), enrolment.credential());
      written = request;
    }
    bundle.waiting(
        "%sthe owner must run 'securekeeper provision' on %s, and its output must be put at %s"
            .formatted(setback, requestFile, answerFile));
    return POLL;
  }

  /** Returns whether the answer is used up. */
  private boolean take(Enclave attested) throws IOException {
    Answer answer;
    try {
      answer = Answer.decode(PrivateFiles.read(answerFile, Answer.MAX_BYTES));
    } catch (ProtocolException e) {
      // It may still be on its way here.
      setback = answerFile + " is unusable (" + e.getMessage() + "), so ";
      return false;
    }
    try {
      if (answer.isRefusal()) {
        setback = "the last request was refused (" + answer.refusal() + "), so ";
      } else {
        bundle.install(attested, answer);
        setback = "";
      }
    } catch (EnclaveException e) {
      setback = "the last answer was not for the current request (" + e.getMessage() + "), so ";
    }
    close();
    Files.delete(answerFile);
    if (answer.nonce().length > 0) {
      nonce = answer.nonce();
      PrivateFiles.write(nonceFile, ByteBuffer.wrap(nonce));
    }
    return true;
  }

  /** With a wrong nonce, the owner's next answer is a refusal that brings the right one. */
  private byte[] storedNonce() {
    try {
      if (Files.exists(nonceFile) && Files.size(nonceFile) == 32) {
        return Files.readAllBytes(nonceFile);
      }
    } catch (IOException e) {
      LOG.warn(
          "Cannot read {}, so the owner will have to answer twice: {}", nonceFile, e.toString());
    }
    return enrolment.firstNonce();
  }

  @Override
  public void close() {
    if (candidate != null) {
      candidate.close();
      candidate = null;
    }
    evidence = new byte[0];
  }
}
