package org.securekeeper.admin.owner;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicLong;
import org.securekeeper.base.RateLimit;
import org.securekeeper.server.provision.Request;
import org.securekeeper.server.provision.WitnessCall;

/** The first gate: a request gets further only with the credential of a replica on the roster. */
final class Admission {
  /** The same for every cause, so that a stranger learns nothing about the roster. */
  static final String REFUSAL =
      "it is not enrolled; 'securekeeper replica add' writes an enrolment";

  /** A request from an enrolled replica, and the state to decide it by. Read the state only. */
  static final class Admitted {
    final OwnerState state;
    final History history;
    final Roster.Replica replica;
    final Request request;
    final String origin;

    private Admitted(Current current, Roster.Replica replica, Request request, String origin) {
      this.state = current.state();
      this.history = current.history();
      this.replica = replica;
      this.request = request;
      this.origin = origin;
    }
  }

  private record Current(OwnerState state, History history) {
    Current(OwnerState state) {
      this(state, History.of(state));
    }
  }

  private final OwnerFolder folder;

  /** Strangers must not be able to fill the owner's disk. */
  private final RateLimit logged = RateLimit.perMinute(60);

  private final AtomicLong unlogged = new AtomicLong();

  private final CatchUp catchUp;
  private byte[] content;
  private Current current;

  Admission(OwnerFolder folder) throws IOException {
    this.folder = folder;
    catchUp = new CatchUp(folder);
    content = folder.content();
    current = new Current(folder.decode(content));
  }

  /**
   * The offset of the deposit's next piece, if the request shows that the folder is behind. A
   * genuine receipt is enough here, because an old copy may not have the replica on its roster yet.
   */
  OptionalInt wanted(byte[] message) throws IOException {
    try {
      Current now = current();
      Request request = parse(message);
      byte[] credential =
          Arrays.copyOfRange(message, message.length - Request.CREDENTIAL_LENGTH, message.length);
      boolean enrolled =
          now.state()
              .roster()
              .find(request.replica())
              .filter(it -> endsInCredential(message, it))
              .isPresent();
      return catchUp.next(request, History.hash(credential), enrolled, now.state(), now.history());
    } catch (ProtocolException e) {
      return OptionalInt.empty(); // To be logged when it asks for admission.
    }
  }

  private static Request parse(byte[] message) throws ProtocolException {
    return Request.decode(
        ByteBuffer.wrap(message, 0, Math.max(0, message.length - Request.CREDENTIAL_LENGTH)));
  }

  /**
   * Empty for a stranger.
   *
   * @param origin an address or a file, for the owner's log
   * @throws ProtocolException if the message is no request
   */
  Optional<Admitted> admit(byte[] message, String origin) throws IOException {
    Request request;
    try {
      request = parse(message);
    } catch (ProtocolException e) {
      turnAway("the request does not parse: " + e.getMessage(), "", origin);
      throw e;
    }
    Current latest = current();
    OwnerState now = latest.state();
    Roster.Replica replica = now.roster().find(request.replica()).orElse(null);
    if (!request.cluster().equals(now.keyset().clusterId())) {
      turnAway("it is enrolled in another cluster", request.replica(), origin);
    } else if (replica == null) {
      turnAway("it is not on the roster", request.replica(), origin);
    } else if (!endsInCredential(message, replica)) {
      turnAway("its credential is wrong", request.replica(), origin);
    } else {
      Admitted admitted = new Admitted(latest, replica, request, origin);
      catchUp.note(request, latest.state(), latest.history());
      return Optional.of(admitted);
    }
    return Optional.empty();
  }

  /** The state, if this message ends in the credential of the replica that it names. */
  Optional<OwnerState> admit(WitnessCall call, byte[] message) throws IOException {
    OwnerState now = current().state();
    return now.roster()
        .find(call.replica())
        .filter(it -> endsInCredential(message, it))
        .map(it -> now);
  }

  private static boolean endsInCredential(byte[] message, Roster.Replica replica) {
    int length = Request.CREDENTIAL_LENGTH;
    String credential =
        new String(message, message.length - length, length, StandardCharsets.US_ASCII);
    return credential.chars().allMatch(HexFormat::isHexDigit)
        && replica.credential().matches(HexFormat.of().parseHex(credential));
  }

  /** Notes what a request says of the ledger. If that changes the folder, it is decided anew. */
  Admitted observe(Admitted admitted) throws IOException {
    return Generations.observe(folder, admitted, true)
        ? new Admitted(current(), admitted.replica, admitted.request, admitted.origin)
        : admitted;
  }

  /** Reads the file for every request, so that no decision rests on what the owner has changed. */
  private synchronized Current current() throws IOException {
    byte[] latest = folder.content();
    if (!Arrays.equals(latest, content)) {
      current = new Current(folder.decode(latest));
      content = latest;
    }
    return current;
  }

  private void turnAway(String reason, String name, String origin) throws IOException {
    if (!logged.allows()) {
      unlogged.incrementAndGet();
      return;
    }
    folder
        .log()
        .append(
            "refused",
            reason,
            Map.of("replica", name, "from", origin, "unloggedBefore", unlogged.getAndSet(0)));
  }
}
