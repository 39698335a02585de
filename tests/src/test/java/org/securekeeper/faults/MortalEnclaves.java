package org.securekeeper.faults;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.server.HookedCnxnFactory;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.server.SecureKeeperMain;

/**
 * A replica whose enclaves a test can destroy behind the server's back, as a power event does on
 * SGX. The product has no such switch, so this main class reaches in by reflection.
 */
public final class MortalEnclaves {
  enum Role {
    ENTRY,
    COUNTER
  }

  private MortalEnclaves() {}

  public static void main(String[] args) throws Exception {
    Thread reaper = new Thread(() -> obeyOrdersIn(Path.of(args[0]).getParent()), "reaper");
    reaper.setDaemon(true);
    reaper.start();
    SecureKeeperMain.main(args);
  }

  /** Called in the test's JVM. Returns once the enclaves are gone. */
  static void destroy(Replica replica, Role role) throws IOException {
    Path order = Files.createFile(order(replica.dir(), role));
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.notExists(order));
  }

  private static Path order(Path dir, Role role) {
    return dir.resolve("destroy-" + role);
  }

  private static void obeyOrdersIn(Path dir) {
    try {
      while (true) {
        for (Role role : Role.values()) {
          if (Files.exists(order(dir, role))) {
            destroyHere(role);
            Files.delete(order(dir, role));
          }
        }
        Thread.sleep(50);
      }
    } catch (Exception e) {
      throw new IllegalStateException("Cannot reach the server's enclaves", e);
    }
  }

  private static void destroyHere(Role role) throws Exception {
    Object replica = field(HookedCnxnFactory.class, null, "running");
    if (role == Role.COUNTER) {
      closeEnclaveOf(field(replica.getClass(), replica, "counter"));
      return;
    }
    Object pool = field(replica.getClass(), replica, "pool");
    Method slots = pool.getClass().getDeclaredMethod("all");
    slots.setAccessible(true);
    for (Object slot : (List<?>) slots.invoke(pool)) {
      closeEnclaveOf(slot);
    }
  }

  private static void closeEnclaveOf(Object holder) throws Exception {
    if (field(holder.getClass(), holder, "enclave") instanceof AutoCloseable enclave) {
      enclave.close();
    }
  }

  private static Object field(Class<?> type, Object holder, String name) throws Exception {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(holder);
  }
}
