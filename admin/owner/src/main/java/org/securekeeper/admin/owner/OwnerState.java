package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TrustPolicy;

/**
 * Everything that the owner knows and has decided. Changes last only inside {@link
 * OwnerFolder#update}. Only what {@link StateSchema} names is stored.
 */
public final class OwnerState {
  private static final Duration SHORTEST_LIFETIME = Duration.ofSeconds(5);
  private static final Duration LONGEST_LIFETIME = Duration.ofDays(3650);

  private long serial;
  private List<String> ancestors = List.of();
  private @Nullable String storedJson;
  private int promotions;
  private long certificateSeconds = Duration.ofDays(7).toSeconds();
  private Secret ownerSeed;
  private Keyset keyset;
  private final List<Keyset> retiredKeysets;
  private Authority serverCa;
  private final Authority service;
  private final Roster roster;
  private final Clients clients;
  private TrustPolicy trust;
  private @Nullable String collateral;
  private final Set<String> authSchemes = new TreeSet<>();
  private boolean requiresTls13;
  private @Nullable BackupPlan backups;
  private Policy policy = Policy.CLOSED;
  private LedgerSetting ledger = LedgerSetting.NEVER_ON;
  private Succession succession = Succession.NONE;
  private @Nullable Authority quorum;

  OwnerState(
      long serial,
      Secret ownerSeed,
      Keyset keyset,
      List<Keyset> retiredKeysets,
      Authority serverCa,
      Authority service,
      Roster roster,
      Clients clients,
      TrustPolicy trust) {
    this.serial = serial;
    this.ownerSeed = ownerSeed;
    this.keyset = keyset;
    this.retiredKeysets = new ArrayList<>(retiredKeysets);
    this.serverCa = serverCa;
    this.service = service;
    this.roster = roster;
    this.clients = clients;
    this.trust = trust;
  }

  static OwnerState generate(boolean hardware) {
    String clusterId = HexFormat.of().formatHex(Secret.randomBytes(16));
    String label = clusterId.substring(0, 8);
    Authority clientCa = Authority.create("SecureKeeper client CA " + label);
    TrustPolicy trust = hardware ? TrustPolicy.forHardware() : TrustPolicy.insecureAllowSoftware();
    return new OwnerState(
        1,
        Secret.generate(),
        Keyset.generate(clusterId, 1),
        List.of(),
        Authority.create("SecureKeeper server CA " + label),
        Authority.create("SecureKeeper attestation service " + label),
        new Roster(Map.of()),
        new Clients(clientCa, List.of(), new OutsideCas(Map.of()), Clients.Handover.NONE),
        trust.withTcbList(TcbList.EARLY).withMinTcbEvaluation(Floor.SHIPPED));
  }

  /** Counts the owner's changes. */
  public long serial() {
    return serial;
  }

  /** The hashes of the states before this one: see {@link History}. */
  List<String> ancestors() {
    return ancestors;
  }

  void setPlaceInHistory(long serial, List<String> ancestors) {
    this.serial = serial;
    this.ancestors = List.copyOf(ancestors);
    storedJson = null;
  }

  /** Makes this the next state after {@code last}, and returns it. */
  OwnerState following(OwnerState last) {
    setPlaceInHistory(last.serial + 1, History.of(last).asAncestors());
    return this;
  }

  /** As its file spells it, so that neither a later format nor another copy changes its hash. */
  String json() {
    return storedJson == null ? StateFile.snapshot(this) : storedJson;
  }

  void setStoredJson(String json) {
    storedJson = json;
  }

  String hash() {
    return History.hash(json().getBytes(UTF_8));
  }

  /** How often a standby has taken the first folder's place. */
  int promotions() {
    return promotions;
  }

  void setPromotions(int count) {
    promotions = count;
  }

  public byte[] clusterId() {
    return HexFormat.of().parseHex(keyset.clusterId());
  }

  /** Whether keys go to SGX or Nitro hardware only. Chosen once. */
  public boolean hardware() {
    return trust.hardware();
  }

  public Duration certificateLifetime() {
    return Duration.ofSeconds(certificateSeconds);
  }

  public void setCertificateLifetime(Duration lifetime) {
    if (lifetime.compareTo(SHORTEST_LIFETIME) < 0 || lifetime.compareTo(LONGEST_LIFETIME) > 0) {
      throw new CommandException("A server certificate's lifetime must be from 5s to 3650d.");
    }
    certificateSeconds = lifetime.toSeconds();
  }

  Secret ownerSeed() {
    return ownerSeed;
  }

  public OwnerKey ownerKey() {
    return new OwnerKey(ownerSeed, succession.formerOwnerKeys());
  }

  /** The keys that count, newest first. There are two during a replacement. */
  public List<OwnerKey> ownerKeys() {
    Secret next = succession.nextOwnerSeed();
    return next == null ? List.of(ownerKey()) : List.of(new OwnerKey(next, List.of()), ownerKey());
  }

  void setOwnerSeed(Secret seed) {
    ownerSeed = seed;
  }

  Succession succession() {
    return succession;
  }

  /** The TLS identity that all hosts share for their quorum. The first host folder makes it. */
  Optional<Authority> quorum() {
    return Optional.ofNullable(quorum);
  }

  void setQuorum(Authority quorum) {
    this.quorum = quorum;
  }

  void setSuccession(Succession succession) {
    this.succession = succession;
  }

  public Keyset keyset() {
    return keyset;
  }

  void setKeyset(Keyset keyset) {
    this.keyset = keyset;
  }

  /** Keysets that no bundle carries any more, newest first. Old backups need them. */
  public List<Keyset> retiredKeysets() {
    return List.copyOf(retiredKeysets);
  }

  /** The current keyset, then the retired ones. */
  public Stream<Keyset> keysets() {
    return Stream.concat(Stream.of(keyset), retiredKeysets.stream());
  }

  boolean hasEveryKeyOf(OwnerState other) {
    return other.keysets().allMatch(theirs -> keysets().anyMatch(own -> own.hasAllOf(theirs)));
  }

  /** Takes another history's keys. Of its own, it keeps the epochs that fit beside them. */
  void takeKeysOf(OwnerState other) {
    keyset = other.keyset.with(keyset);
    retiredKeysets.clear();
    retiredKeysets.addAll(other.retiredKeysets);
  }

  /** Retires the name secret and every epoch, in favour of a {@link Keyset#successor}. */
  public void retireKeys(Keyset successor) {
    if (!successor.clusterId().equals(keyset.clusterId())
        || successor.epochs().get(0) <= keyset.newestEpoch()) {
      throw new CommandException("Another command changed the keys meanwhile. Run this one again.");
    }
    retiredKeysets.add(0, keyset);
    keyset = successor;
    // The ledger knows nodes by their stored names, which all change.
    if (ledger.mode() == LedgerSetting.Mode.ON) {
      switchLedger(LedgerSetting.Mode.ENABLING);
    }
  }

  /** What clients trust. It signs attested keys only. */
  public X509Certificate serverCaCertificate() {
    return serverCa.certificate();
  }

  Authority serverCa() {
    return serverCa;
  }

  void setServerCa(Authority ca) {
    serverCa = ca;
  }

  /** What a client should trust now. There are two during a replacement. */
  List<X509Certificate> serverCaCertificates() {
    return Stream.concat(Stream.of(serverCa), Stream.ofNullable(succession.nextServerCa()))
        .map(Authority::certificate)
        .toList();
  }

  /** The name of each client that was issued here, or that the policy names. */
  public Map<Policy.Principal, String> clientNames() {
    Map<Policy.Principal, String> names = new HashMap<>();
    // An enclave names the first CA that verifies a client, which may be another of its family.
    for (List<X509Certificate> family : clients.outside().byName().values()) {
      List<String> ids = family.stream().map(Certificates::fingerprint).toList();
      for (Policy.Client client : policy.clients()) {
        if (ids.contains(client.principal().ca())) {
          ids.forEach(
              id ->
                  names.put(new Policy.Principal(id, client.principal().subject()), client.name()));
        }
      }
    }
    policy.clients().forEach(client -> names.put(client.principal(), client.name()));
    for (String ca : clients.ownCaIds()) {
      names.put(new Policy.Principal(ca, OwnerClient.SUBJECT), "(the owner)");
      clients
          .names()
          .forEach(
              name -> names.put(new Policy.Principal(ca, Authority.subject(name).getName()), name));
    }
    return names;
  }

  /** The attestation service's TLS identity, which enrolments pin. */
  Authority service() {
    return service;
  }

  public Roster roster() {
    return roster;
  }

  public Clients clients() {
    return clients;
  }

  public TrustPolicy trust() {
    return trust;
  }

  public void setTrust(TrustPolicy trust) {
    this.trust = trust;
  }

  public void trustMeasurement(byte[] measurement) {
    Set<String> measurements = new TreeSet<>(trust.measurements());
    measurements.add(HexFormat.of().formatHex(measurement));
    trust = trust.withMeasurements(measurements);
  }

  /** The folder or caching service that has Intel's collateral. */
  public Optional<String> collateral() {
    return Optional.ofNullable(collateral);
  }

  public void setCollateral(@Nullable String location) {
    collateral = location;
  }

  /** Schemes such as {@code sasl}, whose exchange the host may see. */
  public Set<String> authSchemes() {
    return new TreeSet<>(authSchemes);
  }

  public void setAuthSchemes(Set<String> schemes) {
    authSchemes.clear();
    authSchemes.addAll(schemes);
  }

  public Optional<BackupPlan> backups() {
    return Optional.ofNullable(backups);
  }

  public void setBackups(@Nullable BackupPlan plan) {
    backups = plan;
  }

  /** Whether replicas refuse TLS 1.2, which cannot pad replies and shows clients' certificates. */
  public boolean requiresTls13() {
    return requiresTls13;
  }

  public void setRequiresTls13(boolean required) {
    requiresTls13 = required;
  }

  /** Asks for the ledger. On a running cluster, {@link Rollout#enableLedger} also waits for it. */
  public void enableLedger() {
    if (ledger.mode() != LedgerSetting.Mode.ON) {
      switchLedger(LedgerSetting.Mode.ENABLING);
    }
  }

  /** Lets hosts serve old values. On a running cluster, use {@link Rollout#disableLedger}. */
  public void disableLedger() {
    boolean off = ledger.mode() == LedgerSetting.Mode.OFF;
    switchLedger(off ? LedgerSetting.Mode.OFF : LedgerSetting.Mode.DISABLING);
  }

  /** False only in a folder from a release in which the ledger was off by default. */
  public boolean hasChosenLedger() {
    return ledger.isChosen();
  }

  /** Empty unless the owner has chosen. A lone replica then has a witness, and an ensemble asks. */
  public Optional<AfterCrash> afterCrash() {
    return Optional.ofNullable(ledger.afterCrash());
  }

  /** The service then ends the ledger's generation, if the next must have other witnesses. */
  public void setAfterCrash(AfterCrash choice) {
    ledger = ledger.with(choice);
  }

  /** Chooses {@link AfterCrash#TRUST_HOSTS}, or takes that back for {@link AfterCrash#ASK}. */
  public void setStandingOrder(boolean given) {
    if (given || ledger.afterCrash() == AfterCrash.TRUST_HOSTS) {
      setAfterCrash(given ? AfterCrash.TRUST_HOSTS : AfterCrash.ASK);
    }
  }

  void switchLedger(LedgerSetting.Mode mode) {
    // Inside init no replica exists yet, and enrolling one raises the serial.
    ledger = ledger.in(mode, serial + 1);
  }

  LedgerSetting ledger() {
    return ledger;
  }

  void setLedger(LedgerSetting ledger) {
    this.ledger = ledger;
  }

  public Policy policy() {
    return policy;
  }

  public void setPolicy(Policy policy) {
    this.policy = policy;
  }

  /** Refuses a policy that opens the whole tree, unless that is meant. */
  public void setPolicy(Policy wanted, boolean openToAll) {
    if (policy.restricted() && !wanted.restricted() && !openToAll) {
      throw new CommandException(
          "The policy has no clients section, so every trusted client would get the whole tree."
              + " Add the section, or pass --open-to-all if you mean that.");
    }
    policy = wanted;
  }
}
