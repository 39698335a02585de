package org.securekeeper.owner;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assumptions.assumeThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.ClientFolder;
import org.securekeeper.admin.owner.Issuer;
import org.securekeeper.admin.owner.Keyset;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.cluster.MarkerSearch;
import org.securekeeper.evidence.Pem;

class OwnerFolderTest {
  @TempDir Path dir;

  @Test
  void initSaysWhatToBackUpAndNeverOverwrites() throws IOException {
    Owner owner = new Owner(dir.resolve("owner"));
    assertThat(owner.run("init").failed().err())
        .contains("--passphrase-file", "--insecure-no-passphrase");
    assertThat(owner.dir).doesNotExist();
    assertThat(owner.run("init --insecure-no-passphrase").succeeded().out())
        .contains("Back up " + owner.file());
    byte[] secrets = Files.readAllBytes(owner.file());
    assertThat(owner.run("init").failed().err()).contains("never overwrites");
    assertThat(owner.file()).hasBinaryContent(secrets);
    assertThat(new Owner(dir).run("init").failed().err()).contains("is not empty");
    assertThat(new Owner(owner.file()).run("init").failed().err()).contains("is a file");
    assertThat(new Owner(dir).run("status").failed().err()).contains("not an owner's folder");
  }

  @Test
  void onlyTheOwnerCanReadWhatIsWritten() throws IOException {
    Path open = Files.createDirectory(dir.resolve("owner"));
    Files.setPosixFilePermissions(open, PosixFilePermissions.fromString("rwxr-xr-x"));
    Owner owner = Owner.init(open);
    owner.enrol("zk1");
    owner.run("client issue --name ann --out", dir.resolve("ann")).succeeded();
    try (Stream<Path> files = Files.walk(dir)) {
      for (Path file : files.skip(1).toList()) {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
            .as("%s", file)
            .endsWith("------");
      }
    }
  }

  @Test
  void rootDoesNotTakeAnotherUsersFolderAway() throws IOException {
    assumeThat(Files.getAttribute(dir, "unix:uid")).isEqualTo(0);
    Owner owner = Owner.init(dir.resolve("owner"));
    Files.setAttribute(owner.file(), "unix:uid", 4242);
    assertThat(owner.run("keys rotate").failed().err()).contains("not as root");
    assertThat(Files.getAttribute(owner.file(), "unix:uid")).isEqualTo(4242);
  }

  @Test
  void aPassphraseHidesTheSecretsHoweverItsFileWasSaved() throws IOException {
    Owner owner = Owner.init(dir.resolve("owner"));
    OwnerFolder openedBefore = OwnerFolder.open(owner.dir);
    byte[] keyset = owner.state().keyset().encode();
    MarkerSearch search = new MarkerSearch().add("name secret", Arrays.copyOfRange(keyset, 24, 56));
    assertThat(search.in(owner.dir)).isNotEmpty();

    Path file =
        Files.writeString(dir.resolve("passphrase"), "\uFEFFcaf\u00e9 au lait\r\nsecond line");
    owner.run("keys passphrase --new-passphrase-file", file).succeeded();
    assertThat(search.in(owner.dir)).isEmpty();
    assertThatThrownBy(openedBefore::read).hasMessageContaining("has changed");

    Files.writeString(file, "cafe\u0301 au lait", UTF_16);
    owner.run("status --passphrase-file", file).succeeded();
    Files.writeString(file, "cafe au lait");
    assertThat(owner.run("status --passphrase-file", file).failed().err())
        .contains("Wrong passphrase");
    Files.writeString(file, "caf\u00e9 au lait \n");
    assertThat(owner.run("status --passphrase-file", file).failed().err())
        .contains("ends with a space");
    Files.writeString(file, "\n");
    assertThat(owner.run("status --passphrase-file", file).failed().err()).contains("is empty");
  }

  @Test
  void aCommandCanGiveThePassphraseAndNoErrorQuotesIt() {
    Owner owner = new Owner(dir.resolve("owner"));
    owner.run("init --passphrase-command", "printf 'from the vault\\r\\n'").succeeded();
    String status = "status --passphrase-command";
    owner.run(status, "echo from the vault").succeeded();
    Map.of(
            "echo other # token", "Wrong passphrase",
            "echo from the vault; exit 3 # token", "exited with 3",
            "true # token", "is empty",
            "yes # token", "over 4096 bytes")
        .forEach(
            (command, cause) ->
                assertThat(owner.run(status, command).failed().err())
                    .contains(cause)
                    .doesNotContain("token"));
  }

  @Test
  void eachEditOrGapInTheLogIsNamed() throws IOException {
    Owner owner = Owner.init(dir.resolve("owner"));
    owner.run("client issue --name", "Zo\u00eb", "--out", dir.resolve("client")).succeeded();
    Path log = owner.dir.resolve("audit.log");
    Files.writeString(log, "{\"time\":", StandardOpenOption.APPEND);
    owner.enrol("zk1");
    owner.run("history check").succeeded();
    List<String> lines =
        Files.readAllLines(log).stream().filter(line -> line.endsWith("}")).toList();
    for (int i = 0; i < lines.size() - 1; i++) {
      List<String> edited = new ArrayList<>(lines);
      edited.set(i, lines.get(i).replace("time", "tame"));
      Files.write(log, edited);
      assertThat(owner.run("history check").failed().out()).contains("line " + (i + 2));
      edited.remove(i);
      Files.write(log, edited);
      assertThat(owner.run("history check").failed().out()).contains("was edited");
    }
  }

  @Test
  void aScriptGetsReportsAsJson() {
    Owner owner = Owner.init(dir.resolve("owner"));
    owner.run("client issue --name", "a \"b\"", "--out", dir.resolve("client")).succeeded();
    JsonObject row =
        JsonParser.parseString(owner.run("client list --json").succeeded().out())
            .getAsJsonArray()
            .get(0)
            .getAsJsonObject();
    assertThat(row.get("client").getAsString()).isEqualTo("a \"b\"");
    assertThat(row.get("state").getAsString()).isEqualTo("valid");
    Map.of(
            "trust show",
            BareReplica.measurement(),
            "policy show",
            "\"restricted\":false",
            "history check",
            "\"forked\":false")
        .forEach(
            (command, fact) ->
                assertThat(JsonParser.parseString(owner.run(command + " --json").out()).toString())
                    .contains(fact, "\"ok\":true"));
  }

  @Test
  void aDamagedOrNewerFileIsRefusedAndLeftAlone() throws IOException {
    Owner owner = Owner.init(dir.resolve("owner"));
    String good = Files.readString(owner.file());
    String flipped = good.replaceFirst("(\"nameSecret\": \")....", "$1AAAA");
    for (String bad : new String[] {"", "[]", good.substring(0, good.length() / 2), flipped}) {
      Files.writeString(owner.file(), bad);
      assertThat(owner.run("keys rotate").failed().err()).contains("is damaged", "backup");
      assertThat(owner.file()).content().isEqualTo(bad);
    }
    Files.writeString(owner.file(), good.replaceFirst("\"format\": \\d", "\"format\": 99"));
    assertThat(owner.run("status").failed().err()).contains("has format 99");
    Files.writeString(owner.file(), "\uFEFF" + good.replace("\n", "\r\n"));
    owner.run("status").succeeded();
  }

  @Test
  void onlyARealChangeRaisesTheSerial() throws IOException {
    Owner owner = Owner.init(dir.resolve("owner"));
    long serial = owner.state().serial();
    owner.run("trust add --measurement", BareReplica.measurement()).succeeded();
    owner.run("trust add --auth-scheme sasl --advisory nonsense").failed();
    assertThat(owner.state().serial()).isEqualTo(serial);
    owner.run("trust add --auth-scheme SASL").succeeded();
    assertThat(owner.state().serial()).isEqualTo(serial + 1);
    assertThat(owner.state().authSchemes()).containsExactly("sasl");
  }

  @Test
  void retiredKeysStayForOldBackups() throws IOException {
    Owner owner = Owner.init(dir.resolve("owner"));
    OwnerFolder folder = OwnerFolder.open(owner.dir);
    Keyset overtaken = owner.state().keyset().successor();
    owner.run("keys rotate").succeeded();
    assertThatThrownBy(() -> folder.update("rekey", state -> state.retireKeys(overtaken)))
        .hasMessageContaining("meanwhile");

    Keyset old = owner.state().keyset();
    folder.update("rekey", state -> state.retireKeys(old.successor()));
    OwnerState state = owner.state();
    assertThat(state.keyset().epochs()).containsExactly(3);
    assertThat(state.retiredKeysets()).map(Keyset::encode).containsExactly(old.encode());
    assertThat(Arrays.copyOfRange(state.keyset().encode(), 24, 56))
        .isNotEqualTo(Arrays.copyOfRange(old.encode(), 24, 56));
  }

  @Test
  void aNewClusterGrantsOnlyWhatAClientIsIssuedWith() throws IOException {
    Owner owner = new Owner(dir.resolve("owner"));
    Path padding = Files.writeString(dir.resolve("policy.yaml"), "pad: {/: 16}");
    owner.run("init --insecure-no-passphrase --policy", padding).succeeded();
    Path out = dir.resolve("ann");

    assertThat(owner.run("client issue --name ann --out", out).failed().err())
        .contains("would have no right");
    assertThat(owner.run("client issue --name ann --read a --out", out).failed().err())
        .contains("bad path");
    assertThat(out).doesNotExist();
    owner.run("client issue --name ann --read /a,/b --write /c --out", out).succeeded();
    owner.run("client issue --name ann --replace --out", out).succeeded();

    assertThat(owner.run("policy explain --name ann /b/x").out()).contains("decision: read");
    assertThat(owner.run("policy explain --name ann /c").out()).contains("decision: write");
    assertThat(owner.run("policy explain --name ann /d").out()).contains("decision: denied");
    assertThat(owner.state().keyset().epochs()).containsExactly(1);
    assertThat(
            Owner.init(dir.resolve("open"))
                .run("client issue --name bob --read /a --out", dir.resolve("bob"))
                .failed()
                .err())
        .contains("no access policy");
  }

  @Test
  void initTakesAPolicyForClientsThatAreStillToBeIssued() throws IOException {
    assertThat(Owner.init(dir.resolve("without")).run("status").out()).contains("no access policy");

    Path file = Files.writeString(dir.resolve("policy.yaml"), "clients:\n  ann:\n    reed: [/a]\n");
    Owner owner = new Owner(dir.resolve("owner"));
    assertThat(owner.run("init --insecure-no-passphrase --policy", file).failed().err())
        .contains("reed");
    assertThat(owner.dir).doesNotExist();

    Files.writeString(file, "clients:\n  ann:\n    read: [/a]\n");
    owner.run("init --insecure-no-passphrase --policy", file).succeeded();
    assertThat(owner.state().serial()).isEqualTo(1);
    assertThat(owner.status().get("accessPolicy").getAsBoolean()).isTrue();
    owner.run("client issue --name ann --out", dir.resolve("ann")).succeeded();
    assertThat(owner.state().policy().clients())
        .map(Policy.Client::principal)
        .containsExactly(owner.state().clients().issued("ann").orElseThrow());
  }

  @Test
  void aClientFolderIsRenewedOnlyWhenItMustBe() throws IOException {
    Owner owner = Owner.init(dir.resolve("owner"));
    OwnerFolder folder = OwnerFolder.open(owner.dir);
    Path client = dir.resolve("client");
    owner.run("client issue --name dev --lifetime 1s --out", client).succeeded();
    new Issuer(folder, ClientFolder.LIFETIME, true).keepCurrent("dev", client);
    X509Certificate renewed = Pem.certificates(client.resolve("cert.pem")).get(0);
    assertThat(renewed.getNotAfter().toInstant()).isAfter(Instant.now().plusSeconds(360 * 86_400));

    Path moved = Files.move(client, dir.resolve("moved"));
    new Issuer(folder, ClientFolder.LIFETIME, true).keepCurrent("dev", moved);
    assertThat(Pem.certificates(moved.resolve("cert.pem"))).containsExactly(renewed);
    assertThat(moved.resolve("zk-client.cfg"))
        .content()
        .contains("moved/key.pem", "hostnameVerification=true");

    owner.run("client revoke --name dev").succeeded();
    new Issuer(folder, ClientFolder.LIFETIME, true).keepCurrent("dev", moved);
    assertThat(Pem.certificates(moved.resolve("cert.pem"))).doesNotContain(renewed);
  }
}
