package org.securekeeper.server.provision;

import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where the attestation service listens. */
public record Endpoint(String host, int port) {
  private static final Pattern FORM =
      Pattern.compile("(?:\\[([0-9A-Fa-f:.]+)]|([\\p{L}\\p{N}._-]+)):([0-9]{1,5})");

  /**
   * Reads {@code host:port} or {@code [address]:port}.
   *
   * @throws IllegalArgumentException with a message for users
   */
  public static Endpoint parse(String text) {
    Matcher form = FORM.matcher(text.strip());
    if (!form.matches() || Integer.parseInt(form.group(3)) > 65535) {
      throw new IllegalArgumentException(
          "'" + text + "' is not an address such as owner.example.org:7181 or [::1]:7181");
    }
    return new Endpoint(
        form.group(1) != null ? form.group(1) : form.group(2), Integer.parseInt(form.group(3)));
  }

  /** Looks the name up anew. */
  public InetSocketAddress resolve() {
    return new InetSocketAddress(host, port);
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
