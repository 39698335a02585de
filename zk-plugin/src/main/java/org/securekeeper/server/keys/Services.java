package org.securekeeper.server.keys;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Enrolment;

/** Chooses among the owner's attestation service and its standbys, and keeps them all informed. */
final class Services implements AutoCloseable {
  /** All hear from the replica this often, so that one whose folder is behind catches up. */
  private static final Duration SURVEY = Duration.ofSeconds(2);

  private final List<Endpoint> addresses;
  private final List<ServiceLink> links;
  private final SealedBundle bundle;
  private ServiceLink chosen;
  private long nextSurvey = System.nanoTime();
  private String trouble = "";
  private String lastingTrouble = "";

  Services(List<Endpoint> services, Enrolment enrolment, SealedBundle bundle) {
    addresses = services;
    links = services.stream().map(service -> new ServiceLink(service, enrolment)).toList();
    this.bundle = bundle;
    chosen = links.get(0);
  }

  /** Reports to a service, and first hands it the deposit if it wants that. */
  Answer report(ServiceLink link) throws IOException, InterruptedException {
    while (true) {
      Answer answer = link.ask(bundle.request(new byte[0], lastingTrouble));
      if (!bundle.custodian.take(answer)) {
        return answer;
      }
    }
  }

  /** The willing service with the newest folder, and of equals one that is no standby. */
  ServiceLink choose() throws InterruptedException {
    if (links.size() == 1 || System.nanoTime() - nextSurvey < 0) {
      return chosen;
    }
    long best = 0;
    String found = "";
    chosen = links.get(0);
    for (int i = 0; i < links.size(); i++) {
      try {
        Answer answer = report(links.get(i));
        long rank = 2 * answer.serial() + (answer.heartbeat().length > 0 ? 1 : 0);
        if (answer.isRefusal()) {
          found =
              "the service at %s is behind or has stopped: %s"
                  .formatted(addresses.get(i), answer.refusal());
        } else if (rank > best) {
          best = rank;
          chosen = links.get(i);
        }
      } catch (IOException e) {
        // If none answers, the first is asked again, and its failure is logged.
        found =
            "the service at %s is out of reach, so it may fall behind".formatted(addresses.get(i));
      }
    }
    // A standby is behind for a moment after every change.
    lastingTrouble = trouble.isEmpty() ? "" : found;
    trouble = found;
    nextSurvey = System.nanoTime() + SURVEY.toNanos();
    return chosen;
  }

  @Override
  public void close() {
    links.forEach(ServiceLink::close);
  }
}
