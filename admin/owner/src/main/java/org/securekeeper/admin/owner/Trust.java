package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.Advisories;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.Pem;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TrustPolicy;

/** Changes what the owner accepts. A call that is refused changes nothing. */
public final class Trust {
  /** Values for each of the owner's lists, in any spelling. */
  public record Entries(
      List<String> measurements,
      List<String> platforms,
      List<String> tcbStatuses,
      List<String> advisories,
      List<String> authSchemes) {
    private String words() {
      return Stream.of(measurements, platforms, tcbStatuses, advisories, authSchemes)
          .flatMap(List::stream)
          .collect(Collectors.joining(" ", " ", ""));
    }
  }

  /** Begins a line that names a risk. */
  public static final String WARNING = "WARNING: ";

  private final OwnerFolder folder;

  public Trust(OwnerFolder folder) {
    this.folder = folder;
  }

  /**
   * Accepts the entries, and returns a line for each that is new.
   *
   * @param what a few words for the owner's log
   */
  public List<String> add(String what, Entries entries) throws IOException {
    return folder.change(what + entries.words(), state -> edit(state, entries, true)).lines();
  }

  /** Undoes {@link #add}, and begins a rotation. Every entry must be on its list. */
  public List<String> remove(String what, Entries entries) throws IOException {
    return folder.change(what + entries.words(), state -> edit(state, entries, false)).lines();
  }

  /**
   * A sentence for each entry under which this build is not safe. {@link #add} takes them anyway.
   */
  public static List<String> risks(Entries entries) {
    return risks(entries.tcbStatuses(), entries.advisories());
  }

  static List<String> risks(Collection<String> statuses, Collection<String> advisories) {
    return Stream.concat(
            statuses.stream().map(TrustPolicy::tcbStatus).map(Advisories::riskOfStatus),
            advisories.stream().map(TrustPolicy::advisory).map(Advisories::riskOfAdvisory))
        .flatMap(Optional::stream)
        .toList();
  }

  /** Sets the floor and the list, where they are given, in one step with other settings. */
  public void set(Consumer<OwnerState> others, @Nullable Integer floor, @Nullable TcbList list)
      throws IOException {
    if (floor != null && floor < 0) {
      throw new CommandException("--min-tcb-evaluation cannot be negative; 0 sets no floor.");
    }
    folder.update(
        "trust set",
        others.andThen(
            state -> {
              TrustPolicy old = state.trust();
              state.setTrust(
                  old.withMinTcbEvaluation(floor == null ? old.minTcbEvaluation() : floor)
                      .withTcbList(list == null ? old.tcbList() : list));
            }));
  }

  /** Accepts the clients of every CA in the file, and returns those CAs. */
  public List<X509Certificate> addCa(String name, Path file) throws IOException {
    List<X509Certificate> cas = readCas(file);
    folder.update("trust add-ca " + name, state -> state.clients().outside().trust(name, cas));
    return cas;
  }

  static List<X509Certificate> readCas(Path file) throws IOException {
    List<X509Certificate> cas = Pem.certificates(file).stream().distinct().toList();
    for (X509Certificate ca : cas) {
      String which = "The certificate " + ca.getSubjectX500Principal().getName() + " in " + file;
      if (ca.getBasicConstraints() < 0) {
        throw new CommandException(
            which
                + " is not a CA's: it lacks basicConstraints CA:TRUE. Give CA certificates only.");
      }
      Instant end = ca.getNotAfter().toInstant();
      if (end.isBefore(Instant.now())) {
        throw new CommandException(which + " ended at " + end + ". Give a current one.");
      }
    }
    return cas;
  }

  /** Checks a folder or URL of collateral, and spells it as it is stored. */
  public static String collateral(String given) {
    try {
      CollateralSource.parse(given);
      if (given.matches("(?i)https?://.*")) {
        return given;
      }
      if (Files.isDirectory(Path.of(given))) {
        // The service may run in another working directory.
        return Path.of(given).toAbsolutePath().toString();
      }
    } catch (IllegalArgumentException e) {
      throw new CommandException("--collateral cannot be used: " + e.getMessage(), e);
    }
    throw new CommandException(
        given + " is neither a folder nor an http or https URL. Check its spelling.");
  }

  /** Reads the oldest version of TLS that replicas accept. */
  public static boolean isTls13(String version) {
    if (!List.of("1.2", "1.3").contains(version)) {
      throw new CommandException("The oldest version of TLS is 1.2 or 1.3.");
    }
    return version.equals("1.3");
  }

  static String scheme(String given) {
    // ZooKeeper's own schemes are lower case, but a custom provider's need not be.
    String name = given.strip().equalsIgnoreCase("sasl") ? "sasl" : given.strip();
    // The enclave maps or checks these itself, so they never pass in the clear.
    if (name.matches("(?i)world|auth|digest|ip|x509")) {
      throw new CommandException(
          "The scheme '" + name + "' always works, and needs no trust. Leave it out.");
    }
    if (!name.matches("[A-Za-z0-9._-]{1,64}")) {
      throw new CommandException(
          "'" + given + "' is not the name of an auth scheme, such as sasl.");
    }
    return name;
  }

  private static void edit(OwnerState state, Entries named, boolean add) {
    TrustPolicy old = state.trust();
    try {
      state.setTrust(
          old.withMeasurements(
                  edited(old.measurements(), named.measurements(), TrustPolicy::measurement, add))
              .withPlatforms(edited(old.platforms(), named.platforms(), TrustPolicy::platform, add))
              .withTcbStatuses(
                  edited(old.tcbStatuses(), named.tcbStatuses(), TrustPolicy::tcbStatus, add))
              .withAdvisories(
                  edited(old.advisories(), named.advisories(), TrustPolicy::advisory, add)));
    } catch (IllegalArgumentException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
    state.setAuthSchemes(edited(state.authSchemes(), named.authSchemes(), Trust::scheme, add));
  }

  private static Set<String> edited(
      Set<String> old, List<String> given, UnaryOperator<String> spelling, boolean add) {
    Set<String> edited = new TreeSet<>(old);
    for (String value : given.stream().map(spelling).distinct().toList()) {
      if (add) {
        edited.add(value);
      } else if (!edited.remove(value)) {
        // A typing mistake must not look as if trust had been withdrawn.
        throw new CommandException(
            value
                + " is not on the list, so nothing was changed. 'securekeeper trust show' prints it.");
      }
    }
    return edited;
  }
}
