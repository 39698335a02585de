package org.securekeeper.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.Settings;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** The files in deploy/ give Intel's libraries and the driver what their sources ask for. */
class HardwareFilesTest {
  private static final Path DEPLOY = TestClusters.checkout().resolve("deploy");
  private static final String REPLICA = "securekeeper.service";
  private static final String POD = "spec.template.spec";

  @Test
  void theUnitMayOpenAndMapBothDevices() throws IOException {
    assertThat(unit(REPLICA, "DeviceAllow")).contains("/dev/sgx_enclave", "/dev/sgx_provision");
    assertThat(unit(REPLICA, "SupplementaryGroups")).containsExactly("sgx sgx_prv");
    // Each of these hides the devices or their groups, or forbids mapping an enclave's code.
    for (String key :
        List.of("PrivateDevices", "PrivateUsers", "NoExecPaths", "MemoryDenyWriteExecute")) {
      assertThat(unit(REPLICA, key)).as(key).isEmpty();
    }
  }

  @Test
  void theUnitGivesTheQuoteProviderACache() throws IOException {
    assertThat(unit(REPLICA, "Environment")).contains("XDG_CACHE_HOME=" + cache(REPLICA));
  }

  @ParameterizedTest
  @ValueSource(strings = {REPLICA, "securekeeper-attest.service"})
  void noUnitUnpacksLibrariesIntoTmp(String name) throws IOException {
    assertThat(String.join(" ", unit(name, "Environment")))
        .contains("-Djava.io.tmpdir=" + cache(name));
  }

  @Test
  void theUnitHasADescriptorAndAThreadForEachEnclave() throws IOException {
    // The default for software is the most that a host's limits can allow for sgx.
    Properties config = new Properties();
    config.putAll(
        Map.of(
            "zookeeper.securekeeper.backend", "software",
            "zookeeper.securekeeper.stateDir", "state",
            "zookeeper.securekeeper.enrolment", "enrolment"));
    int enclaves = Settings.from(config).maxEnclaves();

    assertThat(Integer.parseInt(unit(REPLICA, "TasksMax").get(0))).isGreaterThan(enclaves + 256);
    assertThat(Integer.parseInt(unit(REPLICA, "LimitNOFILE").get(0)))
        .isGreaterThan(2 * enclaves + 256);
  }

  @Test
  void thePodGetsBothDevicesAndTheirGroups() throws IOException {
    assertThat(find("StatefulSet", POD + ".securityContext.supplementalGroups")).hasSize(2);
    assertThat(replica("resources.limits").findFirst().orElseThrow().getAsJsonObject().keySet())
        .contains("sgx.intel.com/enclave", "sgx.intel.com/provision", "sgx.intel.com/epc");
  }

  @Test
  void thePodNamesACachingServiceAndHasACache() throws IOException {
    Path settings = Path.of(environment("QCNL_CONF_PATH"));
    assertThat(mountAt(settings.getParent().toString()).get("name").getAsString())
        .isEqualTo("config");
    JsonObject files = find("ConfigMap", "data").findFirst().orElseThrow().getAsJsonObject();
    String content = files.get(settings.getFileName().toString()).getAsString();
    String url = JsonParser.parseString(content).getAsJsonObject().get("pccs_url").getAsString();
    assertThat(URI.create(url).getHost()).isNotEqualTo("localhost");

    // The provider makes one folder and no parents, so this must be a volume's own root.
    assertThat(mountAt(environment("XDG_CACHE_HOME")).has("readOnly")).isFalse();
  }

  @Test
  void theNetworkPolicyLetsAnyoneReachTheManualsMetricsPortButNoPeerPort() throws IOException {
    String manual = Files.readString(TestClusters.checkout().resolve("docs/monitoring.md"));
    int metrics =
        Pattern.compile("metricsProvider.httpPort=(\\d+)")
            .matcher(manual)
            .results()
            .mapToInt(match -> Integer.parseInt(match.group(1)))
            .findFirst()
            .orElseThrow();

    assertThat(
            find("NetworkPolicy", "spec.ingress")
                .filter(rule -> !rule.getAsJsonObject().has("from"))
                .flatMap(rule -> under(rule, "ports.port"))
                .map(JsonElement::getAsInt))
        .containsExactlyInAnyOrder(2181, metrics);
    assertThat(replica("ports.containerPort").map(JsonElement::getAsInt)).contains(metrics);
  }

  @Test
  void anImageForHardwareMustHaveEveryLibraryThatIsLoadedByName(@TempDir Path bin)
      throws Exception {
    assertThat(Files.readString(DEPLOY.resolve("container/Dockerfile")))
        .contains("RUN /opt/securekeeper/bin/require-libraries \"${BACKEND}\"");
    String intel = "libsgx_urts.so.2 libsgx_dcap_ql.so.1 libdcap_quoteprov.so.1";

    assertThat(requireLibraries(bin, "sgx", intel).failed().err()).contains("Install libcurl4");
    requireLibraries(bin, "sgx", intel + " libcurl.so.4").succeeded();
    requireLibraries(bin, "software", "").succeeded();
  }

  private static Outcome requireLibraries(Path bin, String backend, String installed)
      throws Exception {
    String script = "#!/bin/sh\nprintf '\\t%s (libc6,x86-64)\\n' " + installed;
    assertThat(Files.writeString(bin.resolve("ldconfig"), script).toFile().setExecutable(true))
        .isTrue();
    ProcessBuilder command =
        new ProcessBuilder(DEPLOY.resolve("container/bin/require-libraries").toString(), backend);
    command.environment().put("PATH", bin + ":" + System.getenv("PATH"));
    return Child.run(command);
  }

  private static List<String> unit(String name, String key) throws IOException {
    return Files.readAllLines(DEPLOY.resolve("systemd").resolve(name)).stream()
        .filter(line -> line.startsWith(key + "="))
        .map(line -> line.substring(key.length() + 1))
        .toList();
  }

  private static String cache(String name) throws IOException {
    return "/var/cache/" + unit(name, "CacheDirectory").get(0);
  }

  private static String environment(String name) throws IOException {
    return having(replica("env"), "name", name).get("value").getAsString();
  }

  private static JsonObject mountAt(String path) throws IOException {
    return having(replica("volumeMounts"), "mountPath", path);
  }

  private static JsonObject having(Stream<JsonElement> items, String key, String value) {
    return items
        .map(JsonElement::getAsJsonObject)
        .filter(item -> item.get(key).getAsString().equals(value))
        .findFirst()
        .orElseThrow(() -> new AssertionError("Nothing has the " + key + " " + value));
  }

  private static Stream<JsonElement> replica(String path) throws IOException {
    return find("StatefulSet", POD + ".containers." + path);
  }

  private static Stream<JsonElement> find(String kind, String path) throws IOException {
    String yaml = Files.readString(DEPLOY.resolve("kubernetes/securekeeper.yaml"));
    Iterable<Object> objects = new Load(LoadSettings.builder().build()).loadAllFromString(yaml);
    return StreamSupport.stream(objects.spliterator(), false)
        .filter(object -> kind.equals(((Map<?, ?>) object).get("kind")))
        .flatMap(object -> under(new Gson().toJsonTree(object), path));
  }

  /** What lies at a dotted path, with each list on the way taken item by item. */
  private static Stream<JsonElement> under(JsonElement start, String path) {
    Stream<JsonElement> found = Stream.of(start);
    for (String key : path.split("\\.", -1)) {
      found =
          found
              .flatMap(each -> Stream.ofNullable(each.getAsJsonObject().get(key)))
              .flatMap(
                  each ->
                      each.isJsonArray()
                          ? each.getAsJsonArray().asList().stream()
                          : Stream.of(each));
    }
    return found;
  }
}
