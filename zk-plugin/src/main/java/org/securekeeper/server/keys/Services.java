package org.securekeeper.server.keys;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Request;

/** Chooses among the owner's attestation service and its standbys. */
final class Services implements AutoCloseable {
  /** All hear from the replica this often, so that its receipt stops one whose folder is old. */
  private static final Duration SURVEY = Duration.ofSeconds(2);

  private final List<ServiceLink> links;
  private ServiceLink chosen;
  private long nextSurvey = System.nanoTime();

  Services(List<Endpoint> services, Enrolment enrolment) {
    links = services.stream().map(service -> new ServiceLink(service, enrolment)).toList();
    chosen = links.get(0);
  }

  /** The willing service with the newest folder, and of equals the first. */
  ServiceLink choose(Request report) throws InterruptedException {
    if (links.size() == 1 || System.nanoTime() - nextSurvey < 0) {
      return chosen;
    }
    long newest = 0;
    chosen = links.get(0);
    for (ServiceLink link : links) {
      try {
        Answer answer = link.ask(report);
        if (!answer.isRefusal() && answer.serial() > newest) {
          newest = answer.serial();
          chosen = link;
        }
      } catch (IOException e) {
        // If none answers, the first is asked again, and its failure is reported.
      }
    }
    nextSurvey = System.nanoTime() + SURVEY.toNanos();
    return chosen;
  }

  @Override
  public void close() {
    links.forEach(ServiceLink::close);
  }
}
