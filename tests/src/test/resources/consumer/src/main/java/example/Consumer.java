package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.nio.file.Path;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.client.EnclaveTls;

/** Arguments: the client's folder, the enclave's measurement, the connect string. */
public final class Consumer {
  public static void main(String[] args) throws Exception {
    EnclaveTls tls =
        EnclaveTls.builder(Path.of(args[0])).measurements(args[1]).insecureAllowSoftware().build();
    try (ZooKeeper client = tls.connect(args[2], 30_000, null)) {
      String path =
          client.create(
              "/consumer-", "hello".getBytes(UTF_8), OPEN_ACL_UNSAFE, EPHEMERAL_SEQUENTIAL);
      System.out.println(path + " holds " + new String(client.getData(path, false, null), UTF_8));
    }
  }
}
