import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.HexFormat;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.Main;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.enclave.Backend;

/** A user's program: it starts a cluster, connects with the client library, and runs commands. */
public final class Application {
  public static void main(String[] args) throws Exception {
    Path dir = Path.of(args[0], "cluster");
    try (LocalCluster cluster = LocalCluster.start(ClusterOptions.in(dir).quickStart());
        ZooKeeper zk =
            EnclaveTls.builder(cluster.client().dir())
                .measurements(HexFormat.of().formatHex(Backend.SOFTWARE.measurement()))
                .insecureAllowSoftware()
                .build()
                .connect(cluster.connectString(), 30_000, event -> {})) {
      byte[] value = "hello".getBytes(UTF_8);
      String path = zk.create("/app-", value, Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL_SEQUENTIAL);
      System.out.println(path + " holds " + new String(zk.getData(path, false, null), UTF_8));
      PrintWriter out = new PrintWriter(System.out);
      Main.run(out, out, "client", "list", "--owner", dir + "/owner");
      Main.run(out, out, "status", "--owner", dir + "/owner");
    }
  }
}
