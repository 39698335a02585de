package org.securekeeper.admin.dev;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.EvidenceRefusedException;
import org.securekeeper.evidence.QuotedPlatform;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TrustPolicy;

/** This machine, as evidence that was just made on it shows it. All but its id is SGX's. */
public final class LocalMachine {
  private final Evidence evidence;
  private final QuotedPlatform platform;

  private LocalMachine(Evidence evidence) throws EvidenceRefusedException {
    this.evidence = evidence;
    this.platform = QuotedPlatform.of(evidence);
  }

  /** The evidence must be of an enclave in this process. */
  public static LocalMachine of(Evidence evidence) throws EvidenceRefusedException {
    return new LocalMachine(evidence);
  }

  /** The id by which an owner trusts this machine, on either kind of hardware. */
  public static String id(Backend backend) {
    try {
      return QuotedPlatform.idOf(evidence(backend));
    } catch (EvidenceRefusedException e) {
      throw new CommandException("Cannot read this machine's quote: " + e.getMessage(), e);
    }
  }

  private static Evidence evidence(Backend backend) throws EvidenceRefusedException {
    try (Enclave enclave = Enclave.create(backend)) {
      return Evidence.parse(enclave.attest(new byte[32], new byte[32]));
    }
  }

  /** Starts an enclave and has it quoted. */
  public static LocalMachine quote() {
    try {
      return new LocalMachine(evidence(Backend.SGX));
    } catch (EvidenceRefusedException e) {
      throw new CommandException("Cannot read this machine's quote: " + e.getMessage(), e);
    }
  }

  /** The caching service that Intel's quote provider uses here, which has collateral too. */
  public static Optional<String> cachingService() {
    Path file =
        Path.of(System.getenv().getOrDefault("QCNL_CONF_PATH", "/etc/sgx_default_qcnl.conf"));
    try {
      // Gson is lenient by default, as Intel's file needs: it has comments.
      JsonObject settings = JsonParser.parseString(Files.readString(file)).getAsJsonObject();
      return Stream.of("collateral_service", "pccs_url")
          .map(settings::get)
          .filter(Objects::nonNull)
          .map(JsonElement::getAsString)
          .findFirst();
    } catch (IOException | JsonParseException | IllegalStateException anotherProvider) {
      return Optional.empty();
    }
  }

  public QuotedPlatform platform() {
    return platform;
  }

  /** What Intel says of this machine's patches. */
  public QuotedPlatform.Patches patches(String collateral) throws EvidenceRefusedException {
    CollateralSource source;
    try {
      source = CollateralSource.parse(collateral);
    } catch (IllegalArgumentException e) {
      throw new CommandException("That is no source of collateral: " + e.getMessage(), e);
    }
    return QuotedPlatform.assess(evidence, source, TcbList.STANDARD);
  }

  /**
   * The policy, widened to this machine as it is patched. Only for an owner whose keys lie on this
   * machine anyway.
   */
  public TrustPolicy trustedBy(TrustPolicy policy, QuotedPlatform.Patches patches) {
    return policy
        .withPlatforms(union(policy.platforms(), List.of(platform.id())))
        .withTcbStatuses(union(policy.tcbStatuses(), List.of(patches.status())))
        .withAdvisories(union(policy.advisories(), patches.advisories()));
  }

  private static List<String> union(Collection<String> first, Collection<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
