package org.securekeeper.admin.backup;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.zookeeper.client.ConnectStringParser;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.ReplicaLink;
import org.securekeeper.server.provision.Endpoint;

/** Where the owner finds the replicas. */
public final class Servers {
  private Servers() {}

  /** A connect string of each replica's first name, with the port that it last reported. */
  public static String ofRoster(OwnerFolder folder) throws IOException {
    List<Endpoint> roster = ReplicaLink.roster(folder, folder.read());
    if (roster.isEmpty()) {
      throw new CommandException("The roster has no replica. Check --owner.");
    }
    return roster.stream().map(Endpoint::toString).collect(Collectors.joining(","));
  }

  static List<Endpoint> parse(String servers) {
    if (servers.contains("/")) {
      throw new CommandException("--servers takes no chroot. Give host:port pairs only.");
    }
    try {
      List<InetSocketAddress> addresses = new ConnectStringParser(servers).getServerAddresses();
      if (addresses.isEmpty()) {
        throw new IllegalArgumentException("no address");
      }
      return addresses.stream().map(it -> new Endpoint(it.getHostString(), it.getPort())).toList();
    } catch (IllegalArgumentException e) {
      throw new CommandException("Cannot use --servers. Give it as host:port,host:port.", e);
    }
  }

  /** A link's failure, as the end of a sentence about its replica. */
  static String why(IOException failure) {
    if (failure instanceof UnknownHostException) {
      return "unknown host";
    }
    return failure instanceof EOFException || failure.getMessage() == null
        ? "it closed the link, and its log says why"
        : failure.getMessage();
  }
}
