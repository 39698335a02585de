package org.securekeeper.admin.owner;

import static org.securekeeper.admin.owner.StoredObject.field;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TrustPolicy;

/**
 * Every field of the state in owner.json, each writer beside its reader. To add a setting, write it
 * always, and read it as {@link StoredObject#optional}, with what an earlier format means by its
 * absence.
 */
final class StateSchema {
  static final int FORMAT = 5;

  private StateSchema() {}

  static Object write(OwnerState state) {
    return field("serial", state.serial())
        .and("certificateSeconds", state.certificateLifetime().toSeconds())
        .and("ownerSeed", state.ownerSeed().toBase64())
        .and("keyset", keyset(state.keyset()))
        .and("retiredKeysets", each(state.retiredKeysets(), StateSchema::keyset))
        .and("serverCa", authority(state.serverCa()))
        .and("service", authority(state.service()))
        .and("quorum", state.quorum().map(StateSchema::authority).orElse(null))
        .and("roster", field("replicas", each(state.roster().replicas(), StateSchema::replica)))
        .and("clients", clients(state.clients()))
        .and("trust", trust(state.trust()))
        .and("collateral", state.collateral().orElse(null))
        .and("authSchemes", state.authSchemes())
        .and("requiresTls13", state.requiresTls13())
        .and("ledger", ledger(state.ledger()))
        .and("backups", state.backups().map(StateSchema::backups).orElse(null))
        .and("policy", policy(state.policy()))
        .and("succession", succession(state.succession()))
        .and("promotions", state.promotions())
        .and("ancestors", state.ancestors());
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
    in.optional("collateral", in::text).ifPresent(state::setCollateral);
    state.setAuthSchemes(Set.copyOf(in.texts("authSchemes")));
    in.optional("requiresTls13", in::flag).ifPresent(state::setRequiresTls13);
    in.optional("requiresHybrid", in::flag); // In format 4 this was a choice.
    state.setPolicy(in.object("policy", StateSchema::readPolicy));
    in.optionalObject("backups", StateSchema::readBackups).ifPresent(state::setBackups);
    in.optionalObject("quorum", StateSchema::readAuthority).ifPresent(state::setQuorum);
    in.optional("promotions", in::integer).ifPresent(state::setPromotions);
    in.optionalObject("succession", StateSchema::readSuccession).ifPresent(state::setSuccession);
    in.optional("ancestors", in::texts)
        .ifPresent(it -> state.setPlaceInHistory(state.serial(), it));
    in.optionalObject("ledger", StateSchema::readLedger).ifPresent(state::setLedger);
    return state;
  }

  private static Object backups(BackupPlan it) {
    return field("seconds", it.every().toSeconds())
        .and("keep", it.keep())
        .and("folder", it.folder().toString());
  }

  private static BackupPlan readBackups(StoredObject in) {
    return new BackupPlan(
        Duration.ofSeconds(in.number("seconds")), in.integer("keep"), Path.of(in.text("folder")));
  }

  private static Object succession(Succession it) {
    return field("formerOwnerKeys", it.formerOwnerKeys())
        .and("serverCa", it.nextServerCa() == null ? null : authority(it.nextServerCa()))
        .and("ownerSeed", it.nextOwnerSeed() == null ? null : it.nextOwnerSeed().toBase64());
  }

  private static Succession readSuccession(StoredObject in) {
    return new Succession(
        in.optionalObject("serverCa", StateSchema::readAuthority).orElse(null),
        in.optional("ownerSeed", name -> secret(in, name)).orElse(null),
        in.texts("formerOwnerKeys"));
  }

  private static Object handover(Clients.Handover it) {
    return field("formerIds", it.formerIds())
        .and("issuedBefore", it.issuedBefore())
        .and("previous", it.previous());
  }

  private static Clients.Handover readHandover(StoredObject in) {
    return new Clients.Handover(
        in.optional("previous", in::text).orElse(null),
        in.integer("issuedBefore"),
        in.texts("formerIds"));
  }

  private static Object ledger(LedgerSetting it) {
    return field("mode", it.mode().name())
        .and("generations", it.generations())
        .and("founding", it.founding())
        .and("since", it.since())
        .and("afterCrash", it.afterCrash() == null ? null : it.afterCrash().name())
        .and("promotion", it.promotion());
  }

  private static LedgerSetting readLedger(StoredObject in) {
    boolean standingOrder =
        in.optional("standingOrder", in::flag).orElse(false); // Formats 3 and 4.
    return new LedgerSetting(
        LedgerSetting.Mode.valueOf(in.text("mode")),
        in.number("generations"),
        in.text("founding"),
        in.number("since"),
        in.optional("afterCrash", in::text)
            .map(AfterCrash::valueOf)
            .orElse(standingOrder ? AfterCrash.TRUST_HOSTS : null),
        in.optional("promotion", in::text).orElse(null));
  }

  private static Object keyset(Keyset keys) {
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

  private static Object authority(Authority ca) {
    return field("key", ca.key().toBase64()).and("certificate", ca.certificateBase64());
  }

  private static Authority readAuthority(StoredObject in) {
    return new Authority(secret(in, "key"), in.text("certificate"));
  }

  private static Object replica(Roster.Replica it) {
    return field("name", it.name())
        .and("hosts", it.hosts())
        .and("credential", it.credential().toBase64());
  }

  private static Roster.Replica readReplica(StoredObject replicas, String name) {
    return replicas.object(
        name,
        in -> new Roster.Replica(in.text("name"), in.texts("hosts"), secret(in, "credential")));
  }

  private static Object clients(Clients clients) {
    return field("ca", authority(clients.authority()))
        .and("issued", each(clients.certificates(), StateSchema::issued))
        .and("outside", field("families", each(clients.outside().families(), StateSchema::family)))
        .and("handover", handover(clients.handover()));
  }

  private static Clients readClients(StoredObject in) {
    return new Clients(
        in.object("ca", StateSchema::readAuthority),
        in.list("issued", StateSchema::readIssued),
        new OutsideCas(in.object("outside", cas -> cas.map("families", StateSchema::readFamily))),
        in.optionalObject("handover", StateSchema::readHandover).orElse(Clients.Handover.NONE));
  }

  private static Object issued(Clients.Issued it) {
    return field("name", it.name())
        .and("serial", it.serial())
        .and("notAfter", it.notAfter())
        .and("revoked", it.revoked());
  }

  private static Clients.Issued readIssued(StoredObject in) {
    return new Clients.Issued(
        in.text("name"), in.text("serial"), in.number("notAfter"), in.flag("revoked"));
  }

  private static Object family(OutsideCas.Family family) {
    var revoked =
        each(family.revocations(), it -> field("kind", it.kind()).and("value", it.value()));
    return field("certificates", family.certificates())
        .and("revocations", revoked)
        .and("former", family.former());
  }

  private static OutsideCas.Family readFamily(StoredObject families, String name) {
    return families.object(
        name,
        in ->
            new OutsideCas.Family(
                in.texts("certificates"),
                in.list("revocations", it -> new Revocation(it.integer("kind"), it.text("value"))),
                in.optional("former", in::texts).orElse(List.of())));
  }

  private static Object trust(TrustPolicy trust) {
    return field("hardware", trust.hardware())
        .and("measurements", trust.measurements())
        .and("platforms", trust.platforms())
        .and("tcbStatuses", trust.tcbStatuses())
        .and("advisories", trust.advisories())
        .and("minTcbEvaluation", trust.minTcbEvaluation())
        .and("tcbList", trust.tcbList().label());
  }

  private static TrustPolicy readTrust(StoredObject in) {
    return (in.flag("hardware") ? TrustPolicy.forHardware() : TrustPolicy.insecureAllowSoftware())
        .withMeasurements(in.texts("measurements"))
        .withPlatforms(in.texts("platforms"))
        .withTcbStatuses(in.texts("tcbStatuses"))
        .withAdvisories(in.texts("advisories"))
        .withMinTcbEvaluation(in.optional("minTcbEvaluation", in::integer).orElse(0))
        .withTcbList(TcbList.parse(in.optional("tcbList", in::text).orElse("standard")));
  }

  private static Object policy(Policy policy) {
    return field("restricted", policy.restricted())
        .and("clients", each(policy.clients(), StateSchema::rights))
        .and("padding", policy.padding())
        .and("audit", policy.audit())
        .and("cover", policy.cover());
  }

  private static Policy readPolicy(StoredObject in) {
    return new Policy(
        in.flag("restricted"),
        in.list("clients", StateSchema::readRights),
        in.map("padding", StoredObject::integer),
        in.optional("audit", in::texts).orElse(List.of()),
        in.optional("cover", name -> in.map(name, StoredObject::integer)).orElse(Map.of()));
  }

  private static Object rights(Client client) {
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
