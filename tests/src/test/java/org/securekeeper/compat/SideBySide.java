package org.securekeeper.compat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.opentest4j.AssertionFailedError;
import org.securekeeper.cluster.RawSession.Session;

/** Numbered sessions on stock ZooKeeper and on SecureKeeper, which must answer alike. */
final class SideBySide implements AutoCloseable {
  /** The one session that comes with another certificate, {@code CN=guest}. */
  static final int GUEST = 3;

  private static final class Side {
    final Twins.Server server;
    final Transcript transcript = new Transcript();
    final Map<Integer, WireClient> clients = new HashMap<>();
    final Map<Integer, Session> sessions = new HashMap<>();

    Side(Twins.Server server) {
      this.server = server;
    }

    WireClient client(int number) throws Exception {
      WireClient client = clients.get(number);
      if (client == null) {
        client = new WireClient(server.open(number == GUEST));
        clients.put(number, client);
        sessions.put(number, client.connect(sessions.getOrDefault(number, Session.NEW), true));
        transcript.addSession(sessions.get(number).id());
      }
      return client;
    }

    List<String> receive(int number, List<Call> calls) throws IOException {
      return transcript.lines(clients.get(number).receive(calls));
    }
  }

  private final Side stock;
  private final Side secure;

  private boolean covered;

  SideBySide(Twins.Server stock, Twins.Server secure) {
    this.stock = new Side(stock);
    this.secure = new Side(secure);
  }

  /** The reply to one call, on which both servers agree. */
  String call(int session, Call call) throws Exception {
    List<String> lines = pipeline(session, List.of(call));
    return lines.get(lines.size() - 1);
  }

  List<String> pipeline(int session, List<Call> calls) throws Exception {
    return exchange(session, transcript -> calls, false);
  }

  /** For a call that holds a zxid, which each server needs in its own numbering. */
  List<String> pipeline(int session, Function<Transcript, Call> call) throws Exception {
    return exchange(session, transcript -> List.of(call.apply(transcript)), covered);
  }

  /** Under cover, the events that one setWatches brings come in another order. */
  void allowForCover() {
    covered = true;
  }

  void writeInPiecesOf(int session, int bytes) throws Exception {
    stock.client(session).writeInPiecesOf(bytes);
    secure.client(session).writeInPiecesOf(bytes);
  }

  /** Drops the connection. The session's next call resumes it, without watches or credentials. */
  void disconnect(int session) throws Exception {
    call(session, Call.ping());
    stock.clients.remove(session).close();
    secure.clients.remove(session).close();
  }

  /**
   * Ends a session. ZooKeeper deletes its nodes in hash order, so their events compare as a set.
   */
  void end(int session) throws Exception {
    pingAll(false);
    exchange(session, transcript -> List.of(Call.of(OpCode.closeSession)), true);
    for (Side side : List.of(stock, secure)) {
      side.clients.remove(session).close();
      side.sessions.remove(session);
    }
    pingAll(true);
  }

  private void pingAll(boolean anyOrder) throws Exception {
    for (int session : List.copyOf(stock.clients.keySet())) {
      exchange(session, transcript -> List.of(Call.ping()), anyOrder);
    }
  }

  private List<String> exchange(
      int session, Function<Transcript, List<Call>> script, boolean anyOrder) throws Exception {
    List<Call> calls = script.apply(stock.transcript);
    stock.client(session).send(calls);
    secure.client(session).send(script.apply(secure.transcript));
    List<String> expected = stock.receive(session, calls);
    List<String> actual;
    try {
      actual = secure.receive(session, calls);
    } catch (IOException e) {
      throw new AssertionFailedError("SecureKeeper hung up on one of\n" + listed(calls), e);
    }
    if (anyOrder) {
      expected.sort(null);
      actual.sort(null);
    }
    if (!actual.equals(expected)) {
      throw difference(calls, expected, actual);
    }
    return actual;
  }

  private static AssertionFailedError difference(
      List<Call> calls, List<String> expected, List<String> actual) {
    int line = 0;
    while (line < Math.min(expected.size(), actual.size())
        && expected.get(line).equals(actual.get(line))) {
      line++;
    }
    List<Call> ordered = new ArrayList<>(calls);
    ordered.sort(Comparator.comparing(WireClient::isOutOfTurn));
    long answered = expected.stream().limit(line).filter(l -> !l.startsWith("event")).count();
    return new AssertionFailedError(
        "call:         "
            + ordered.get((int) Math.min(answered, ordered.size() - 1))
            + "\nstock:        "
            + excerpt(expected, line)
            + "\nSecureKeeper: "
            + excerpt(actual, line));
  }

  private static String excerpt(List<String> lines, int line) {
    String text = line < lines.size() ? lines.get(line) : "nothing";
    return text.substring(0, Math.min(text.length(), 1500)).replaceAll("[^ -~]", "?");
  }

  private static String listed(List<Call> calls) {
    return calls.stream().limit(50).map(Call::toString).collect(Collectors.joining("\n"));
  }

  /** Ends what is left without comparing, so that no later test sees a session expire. */
  @Override
  public void close() throws Exception {
    for (Side side : List.of(stock, secure)) {
      for (WireClient client : side.clients.values()) {
        client.close();
      }
      side.clients.clear();
      for (int session : List.copyOf(side.sessions.keySet())) {
        try (WireClient client = side.client(session)) {
          client.call(Call.of(OpCode.closeSession));
        }
      }
    }
  }
}
