package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import javax.net.ssl.SSLSocket;
import org.securekeeper.admin.owner.Sightings.Sighting;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Request;
import org.securekeeper.server.provision.Transfer;

/**
 * A link that the owner has dialled to a replica's client port. The owner is its TLS server, under
 * the service's certificate, and the replica shows the credential of its enrolment.
 */
public final class ReplicaLink implements Closeable {
  private static final int DEFAULT_PORT = 2181;
  private static final int DIAL_MILLIS = 5_000;
  private static final int BUFFER = 1 << 16;
  private static final int LATELY_SECONDS = 30;

  public final DataInputStream in;
  public final DataOutputStream out;
  private final Socket socket;
  private final String name;

  private ReplicaLink(OwnerState state, Socket socket, Pace pace) throws IOException {
    this.socket = socket;
    socket.setSoTimeout(2 * DIAL_MILLIS);
    new DataOutputStream(socket.getOutputStream()).writeInt(Transfer.MAGIC);
    Authority identity = state.service();
    JdkSslContext context =
        (JdkSslContext)
            SslContextBuilder.forServer(identity.privateKey(), identity.certificate())
                .sslProvider(SslProvider.JDK)
                .build();
    SSLSocket tls =
        (SSLSocket) context.context().getSocketFactory().createSocket(socket, null, true);
    tls.setEnabledProtocols(new String[] {"TLSv1.3"});
    in = new DataInputStream(new BufferedInputStream(pace.counting(tls.getInputStream()), BUFFER));
    out =
        new DataOutputStream(
            new BufferedOutputStream(pace.counting(tls.getOutputStream()), BUFFER));
    out.writeInt(Transfer.MAGIC);
    out.flush();
    name = in.readUTF();
    String credential = new String(in.readNBytes(Request.CREDENTIAL_LENGTH), US_ASCII);
    if (!credential.matches("[0-9a-fA-F]{" + Request.CREDENTIAL_LENGTH + "}")
        || state
            .roster()
            .find(name)
            .filter(it -> it.credential().matches(HexFormat.of().parseHex(credential)))
            .isEmpty()) {
      throw new IOException("it is not enrolled");
    }
    socket.setSoTimeout(Transfer.PATIENCE_SECONDS * 1000);
  }

  /** Returns once a replica of the roster has answered there. */
  public static ReplicaLink dial(OwnerState state, Endpoint address) throws IOException {
    Socket socket = new Socket();
    try {
      socket.setTcpNoDelay(true);
      socket.connect(address.resolve(), DIAL_MILLIS);
      try {
        return new ReplicaLink(
            state, socket, Pace.of(socket, Duration.ofSeconds(Transfer.PATIENCE_SECONDS)));
      } catch (IOException e) {
        throw new IOException(
            "what listens there is no replica of this cluster, or has an older release", e);
      }
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  /** Each replica of the roster, by its first name and the port that it last reported. */
  public static List<Endpoint> roster(OwnerFolder folder, OwnerState state) throws IOException {
    List<Endpoint> addresses = new ArrayList<>();
    for (String name : state.roster().names()) {
      addresses.add(address(state, name, folder.sightings().of(name)));
    }
    return addresses;
  }

  /** The replicas that still run. One that cannot be asked counts if it has reported lately. */
  public static List<String> running(OwnerFolder folder) throws IOException {
    OwnerState state = folder.read();
    List<String> running = new ArrayList<>();
    for (String name : state.roster().names()) {
      Sighting sighting = folder.sightings().of(name);
      boolean runs = Instant.now().getEpochSecond() - sighting.seen() < LATELY_SECONDS;
      if (sighting.duty().clientPort() != 0) {
        try (ReplicaLink unused = dial(state, address(state, name, sighting))) {
          runs = true;
        } catch (ConnectException stopped) {
          runs = false;
        } catch (IOException unknown) {
          // A firewall may be in the way, so the last report decides.
        }
      }
      if (runs) {
        running.add(name);
      }
    }
    return running;
  }

  /** Whether every replica that has reported runs this release, or a later one. */
  public static boolean allUpgraded(OwnerFolder folder) throws IOException {
    return folder.sightings().allUpgraded(folder.read());
  }

  /** The replica's name in the roster. */
  public String name() {
    return name;
  }

  /** Sends one of {@link Transfer}'s words, and waits for the replica to agree. */
  public void ask(int word) throws IOException {
    out.write(word);
    awaitAgreement();
  }

  public void awaitAgreement() throws IOException {
    out.flush();
    String refusal = in.readUTF();
    if (!refusal.isEmpty()) {
      throw new IOException(refusal);
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private static Endpoint address(OwnerState state, String name, Sighting sighting) {
    List<String> hosts = state.roster().hosts(name);
    String host = hosts.stream().filter(it -> !it.startsWith("*")).findFirst().orElse(hosts.get(0));
    return new Endpoint(
        host, sighting.duty().clientPort() == 0 ? DEFAULT_PORT : sighting.duty().clientPort());
  }
}
