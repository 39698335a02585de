package org.securekeeper.server.keys;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Enrolment;

/** Reports to the attestation service, and attests whenever that answers with a challenge. */
final class ServiceExchange implements Exchange {
  private static final Duration AFTER_REFUSAL = Duration.ofSeconds(10);

  private final Enrolment enrolment;
  private final SealedBundle bundle;
  private final Services services;

  private long triedSerial;
  private long retryAt;

  ServiceExchange(List<Endpoint> services, Enrolment enrolment, SealedBundle bundle) {
    this.enrolment = enrolment;
    this.bundle = bundle;
    this.services = new Services(services, enrolment, bundle);
  }

  @Override
  public Duration step() throws IOException, InterruptedException {
    ServiceLink link = services.choose();
    Answer answer = services.report(link);
    if (answer.isRefusal()) {
      refused(answer);
      // The service hangs up on a stranger.
      link.disconnect();
      return POLL.multipliedBy(4);
    }
    if (answer.nonce().length == 0) {
      bundle.ownerAnswered(answer);
      bundle.dismiss(answer.dismissed());
      return POLL;
    }
    // What failed will fail again, unless the owner has changed something or time has passed.
    if (answer.serial() == triedSerial && System.nanoTime() - retryAt < 0) {
      return POLL;
    }
    return attest(link, answer);
  }

  private Duration attest(ServiceLink link, Answer challenge)
      throws IOException, InterruptedException {
    triedSerial = challenge.serial();
    retryAt = System.nanoTime() + AFTER_REFUSAL.toNanos();
    try (Enclave candidate = bundle.newCandidate()) {
      byte[] evidence = candidate.attest(enrolment.ownerKey(), challenge.nonce());
      Answer answer = link.ask(bundle.request(evidence));
      if (answer.isRefusal()) {
        refused(answer);
        return POLL;
      }
      bundle.install(candidate, answer);
    } catch (IOException e) {
      triedSerial = 0;
      throw e;
    }
    triedSerial = 0;
    // The owner may be waiting to hear that the bundle is in use.
    return POLL.dividedBy(10);
  }

  private void refused(Answer answer) {
    bundle.waiting("the owner refuses this replica: " + answer.refusal());
  }

  @Override
  public void close() {
    services.close();
  }
}
