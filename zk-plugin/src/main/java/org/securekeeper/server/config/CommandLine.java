package org.securekeeper.server.config;

import java.util.List;
import java.util.function.Supplier;
import org.securekeeper.base.ExplainedException;

/**
 * The arguments of the main class.
 *
 * <p>{@code zkServer.sh} has no setting for the main class. Named last in {@code SERVER_JVMFLAGS},
 * ours runs in its place, and gets the rest of the script's command line as its arguments.
 *
 * @param arguments the config file, or the status client's arguments
 */
public record CommandLine(Caller caller, List<String> arguments) {
  public enum Caller {
    DIRECT,
    SCRIPT_START,
    /** {@code zkServer.sh status} runs a client with the server's flags. */
    SCRIPT_STATUS
  }

  private static final String SERVER = "org.apache.zookeeper.server.quorum.QuorumPeerMain";
  private static final String STATUS = "org.apache.zookeeper.client.FourLetterWordMain";

  /** The script's default. JMX tools on this machine attach without them. */
  private static final List<String> LOCAL_JMX =
      List.of(
          "-Dcom.sun.management.jmxremote",
          "-Dcom.sun.management.jmxremote.local.only=false",
          "-Dcom.sun.management.jmxremote.local.only=true");

  public static CommandLine parse(List<String> words, Supplier<List<String>> jvmFlags) {
    if (words.contains(STATUS)) {
      return new CommandLine(
          Caller.SCRIPT_STATUS, words.subList(words.indexOf(STATUS) + 1, words.size()));
    }
    int server = words.indexOf(SERVER);
    for (String flag : words.subList(0, Math.max(server, 0))) {
      if (!LOCAL_JMX.contains(flag) && !jvmFlags.get().contains(flag)) {
        throw new ExplainedException(
            flag
                + " comes after the main class, where the JVM ignores it: put it in"
                + " SERVER_JVMFLAGS, before org.securekeeper.server.SecureKeeperMain");
      }
    }
    if (words.size() != server + 2) {
      throw new ExplainedException("it takes one argument, the path of zoo.cfg");
    }
    return new CommandLine(
        server < 0 ? Caller.DIRECT : Caller.SCRIPT_START, words.subList(server + 1, words.size()));
  }
}
