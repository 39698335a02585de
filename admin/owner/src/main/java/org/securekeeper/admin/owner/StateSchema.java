package org.securekeeper.admin.owner;

import static org.securekeeper.admin.owner.StoredObject.field;

import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TrustPolicy;

/**
 * Every field of the state in owner.json, each writer beside its reader. To add a setting, write it
 * through {@link #since} and read it if the object {@link StoredObject#has has} it.
 */
final class StateSchema {
  static final int NEWEST_FORMAT = 4;

  /** A state's fields, and the lowest format that has them all. */
  record Written(int format, Object fields) {}

  private int format = 1;

  private StateSchema() {}

  /**
   * A setting that came with a later format, or null while it has its default. So an older release
   * reads a folder until the setting is used, and from then on refuses it rather than drop the
   * setting.
   */
  private <T> @Nullable T since(int firstFormat, T value, T byDefault) {
    if (value.equals(byDefault)) {
      return null;
    }
    format = Math.max(format, firstFormat);
    return value;
  }

  static Written write(OwnerState state) {
    StateSchema schema = new StateSchema();
    Object fields = schema.state(state);
    return new Written(schema.format, fields);
  }

  private Object state(OwnerState state) {
    return field("serial", state.serial())
        .and("certificateSeconds", state.certificateLifetime().toSeconds())
        .and("ownerSeed", state.ownerSeed().toBase64())
        .and("keyset", keyset(state.keyset()))
        .and("retiredKeysets", each(state.retiredKeysets(), this::keyset))
        .and("serverCa", authority(state.serverCa()))
        .and("service", authority(state.service()))
        .and("roster", field("replicas", each(state.roster().replicas(), this::replica)))
        .and("clients", clients(state.clients()))
        .and("trust", trust(state.trust()))
        .and("collateral", state.collateral().orElse(null))
        .and("authSchemes", state.authSchemes())
        .and("requiresTls13", since(2, state.requiresTls13(), false))
        .and("requiresHybrid", since(4, state.requiresHybrid(), false))
        .and("ledger", ledger(since(3, state.ledger(), LedgerSetting.NEVER_ON)))
        .and("policy", policy(state.policy()))
        .and("succession", succession(since(4, state.succession(), Succession.NONE)))
        .and("ancestors", since(4, state.ancestors(), List.of()));
  }

  static OwnerState read(StoredObject in) {
    OwnerState state =
        new OwnerState(
            in.number("serial"),
            secret(in, "ownerSeed"),
            in.object("keyset", StateSchema::readKeyset),
            in.list("retiredKeysets", StateSchema::readKeyset),
            in.object("serverCa", StateSchema::readAuthority),
            in.object("service", StateSchema::readAuthority),
            new Roster(
                in.object("roster", roster -> roster.map("replicas", StateSchema::readReplica))),
            in.object("clients", StateSchema::readClients),
            in.object("trust", StateSchema::readTrust));
    state.setCertificateLifetime(Duration.ofSeconds(in.number("certificateSeconds")));
    state.setCollateral(in.has("collateral") ? in.text("collateral") : null);
    state.setAuthSchemes(Set.copyOf(in.texts("authSchemes")));
    state.setRequiresTls13(in.has("requiresTls13") && in.flag("requiresTls13"));
    state.setRequiresHybrid(in.has("requiresHybrid") && in.flag("requiresHybrid"));
    state.setPolicy(in.object("policy", StateSchema::readPolicy));
    if (in.has("succession")) {
      state.setSuccession(in.object("succession", StateSchema::readSuccession));
    }
    if (in.has("ancestors")) {
      state.setPlaceInHistory(state.serial(), in.texts("ancestors"));
    }
    if (in.has("ledger")) {
      state.setLedger(in.object("ledger", StateSchema::readLedger));
    }
    return state;
  }

  private @Nullable Object succession(@Nullable Succession it) {
    return it == null
        ? null
        : field("formerOwnerKeys", it.formerOwnerKeys())
            .and("serverCa", it.nextServerCa() == null ? null : authority(it.nextServerCa()))
            .and("ownerSeed", it.nextOwnerSeed() == null ? null : it.nextOwnerSeed().toBase64());
  }

  private static Succession readSuccession(StoredObject in) {
    return new Succession(
        in.has("serverCa") ? in.object("serverCa", StateSchema::readAuthority) : null,
        in.has("ownerSeed") ? secret(in, "ownerSeed") : null,
        in.texts("formerOwnerKeys"));
  }

  private static @Nullable Object handover(Clients.@Nullable Handover it) {
    return it == null
        ? null
        : field("formerIds", it.formerIds())
            .and("issuedBefore", it.issuedBefore())
            .and("previous", it.previous());
  }

  private static Clients.Handover readHandover(StoredObject in) {
    return new Clients.Handover(
        in.has("previous") ? in.text("previous") : null,
        in.integer("issuedBefore"),
        in.texts("formerIds"));
  }

  private static @Nullable Object ledger(@Nullable LedgerSetting it) {
    return it == null
        ? null
        : field("mode", it.mode().name())
            .and("generations", it.generations())
            .and("founding", it.founding())
            .and("since", it.since())
            .and("standingOrder", it.standingOrder());
  }

  private static LedgerSetting readLedger(StoredObject in) {
    return new LedgerSetting(
        LedgerSetting.Mode.valueOf(in.text("mode")),
        in.number("generations"),
        in.text("founding"),
        in.number("since"),
        in.flag("standingOrder"));
  }

  private Object keyset(Keyset keys) {
    return field("clusterId", keys.clusterId())
        .and("nameSecret", keys.nameSecret().toBase64())
        .and("writeEpoch", keys.writeEpoch())
        .and("epochs", each(keys.secrets(), Secret::toBase64));
  }

  private static Keyset readKeyset(StoredObject in) {
    Map<Integer, Secret> epochs = new HashMap<>();
    in.map("epochs", StateSchema::secret)
        .forEach((id, key) -> epochs.put(Integer.valueOf(id), key));
    return new Keyset(
        in.text("clusterId"), secret(in, "nameSecret"), in.integer("writeEpoch"), epochs);
  }

  private Object authority(Authority ca) {
    return field("key", ca.key().toBase64()).and("certificate", ca.certificateBase64());
  }

  private static Authority readAuthority(StoredObject in) {
    return new Authority(secret(in, "key"), in.text("certificate"));
  }

  private Object replica(Roster.Replica it) {
    return field("name", it.name())
        .and("hosts", it.hosts())
        .and("credential", it.credential().toBase64());
  }

  private static Roster.Replica readReplica(StoredObject replicas, String name) {
    return replicas.object(
        name,
        in -> new Roster.Replica(in.text("name"), in.texts("hosts"), secret(in, "credential")));
  }

  private Object clients(Clients clients) {
    return field("ca", authority(clients.authority()))
        .and("issued", each(clients.certificates(), this::issued))
        .and("outside", field("families", each(clients.outside().families(), this::family)))
        .and("handover", handover(since(4, clients.handover(), Clients.Handover.NONE)));
  }

  private static Clients readClients(StoredObject in) {
    return new Clients(
        in.object("ca", StateSchema::readAuthority),
        in.list("issued", StateSchema::readIssued),
        new OutsideCas(in.object("outside", cas -> cas.map("families", StateSchema::readFamily))),
        in.has("handover")
            ? in.object("handover", StateSchema::readHandover)
            : Clients.Handover.NONE);
  }

  private Object issued(Clients.Issued it) {
    return field("name", it.name())
        .and("serial", it.serial())
        .and("notAfter", it.notAfter())
        .and("revoked", it.revoked());
  }

  private static Clients.Issued readIssued(StoredObject in) {
    return new Clients.Issued(
        in.text("name"), in.text("serial"), in.number("notAfter"), in.flag("revoked"));
  }

  private Object family(OutsideCas.Family family) {
    var revoked =
        each(family.revocations(), it -> field("kind", it.kind()).and("value", it.value()));
    return field("certificates", family.certificates())
        .and("revocations", revoked)
        .and("former", since(4, family.former(), List.of()));
  }

  private static OutsideCas.Family readFamily(StoredObject families, String name) {
    return families.object(
        name,
        in ->
            new OutsideCas.Family(
                in.texts("certificates"),
                in.list("revocations", it -> new Revocation(it.integer("kind"), it.text("value"))),
                in.has("former") ? in.texts("former") : List.of()));
  }

  private Object trust(TrustPolicy trust) {
    return field("hardware", trust.hardware())
        .and("measurements", trust.measurements())
        .and("platforms", trust.platforms())
        .and("tcbStatuses", trust.tcbStatuses())
        .and("advisories", trust.advisories())
        .and("minTcbEvaluation", since(2, trust.minTcbEvaluation(), 0))
        .and("tcbList", since(2, trust.tcbList().label(), "standard"));
  }

  private static TrustPolicy readTrust(StoredObject in) {
    return (in.flag("hardware") ? TrustPolicy.forHardware() : TrustPolicy.insecureAllowSoftware())
        .withMeasurements(in.texts("measurements"))
        .withPlatforms(in.texts("platforms"))
        .withTcbStatuses(in.texts("tcbStatuses"))
        .withAdvisories(in.texts("advisories"))
        .withMinTcbEvaluation(in.has("minTcbEvaluation") ? in.integer("minTcbEvaluation") : 0)
        .withTcbList(TcbList.parse(in.has("tcbList") ? in.text("tcbList") : "standard"));
  }

  private Object policy(Policy policy) {
    return field("restricted", policy.restricted())
        .and("clients", each(policy.clients(), this::rights))
        .and("padding", policy.padding())
        .and("audit", since(4, policy.audit(), List.of()))
        .and("cover", since(4, policy.cover(), Map.of()));
  }

  private static Policy readPolicy(StoredObject in) {
    return new Policy(
        in.flag("restricted"),
        in.list("clients", StateSchema::readRights),
        in.map("padding", StoredObject::integer),
        in.has("audit") ? in.texts("audit") : List.of(),
        in.has("cover") ? in.map("cover", StoredObject::integer) : Map.of());
  }

  private Object rights(Client client) {
    var principal =
        field("ca", client.principal().ca()).and("subject", client.principal().subject());
    var grants = each(client.grants(), it -> field("path", it.path()).and("write", it.write()));
    return field("name", client.name()).and("principal", principal).and("grants", grants);
  }

  private static Client readRights(StoredObject in) {
    return new Client(
        in.text("name"),
        in.object("principal", it -> new Principal(it.text("ca"), it.text("subject"))),
        in.list("grants", it -> new Grant(it.text("path"), it.flag("write"))));
  }

  private static Secret secret(StoredObject in, String name) {
    return new Secret(Base64.getDecoder().decode(in.text(name)));
  }

  private static <T> List<Object> each(List<T> items, Function<T, Object> writer) {
    return items.stream().map(writer).toList();
  }

  private static <K, V> Map<K, Object> each(Map<K, V> items, Function<V, Object> writer) {
    Map<K, Object> written = new TreeMap<>();
    items.forEach((key, value) -> written.put(key, writer.apply(value)));
    return written;
  }
}
