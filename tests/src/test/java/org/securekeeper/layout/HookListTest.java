package org.securekeeper.layout;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.DataInputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.zookeeper.server.HookCheck;
import org.apache.zookeeper.server.quorum.LeaderZooKeeperServer;
import org.apache.zookeeper.server.quorum.QuorumCnxManager;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.TestClusters;

/** The list that a start checks holds all that the hooks need of ZooKeeper, by their bytecode. */
class HookListTest {
  private static final Path MODULE = TestClusters.checkout().resolve("zk-plugin");
  private static final String PACKAGE = "org/apache/zookeeper/server";

  private final JavaClasses hooks =
      new ClassFileImporter().importPath(MODULE.resolve("target/classes").resolve(PACKAGE));

  @Test
  void namesEachMemberThatIsUsedOverriddenOrReflectedOn() throws Exception {
    List<Member> members = reflectedOn();
    for (JavaClass hook : hooks) {
      hook.getAccessesFromSelf().stream()
          .flatMap(access -> access.getTarget().resolveMember().stream())
          .filter(member -> isStock(member.getOwner()))
          .forEach(member -> members.add(member.reflect()));
      hook.getMethods().forEach(method -> members.addAll(overriddenBy(method)));
    }
    List<String> needed = members.stream().map(HookCheck::describe).distinct().sorted().toList();

    Path list = MODULE.resolve("src/main/resources").resolve(PACKAGE).resolve("hooks.txt");
    Path fresh = Files.write(MODULE.resolve("target/hooks.txt"), needed);
    assertThat(Files.readAllLines(list))
        .as("copy %s to %s", fresh, list)
        .containsExactlyInAnyOrderElementsOf(needed);
  }

  /** The nearest method of ZooKeeper's that this one overrides, if there is one. */
  private List<Method> overriddenBy(JavaMethod ours) {
    List<JavaClass> above = new ArrayList<>(ours.getOwner().getAllRawSuperclasses());
    above.addAll(ours.getOwner().getAllRawInterfaces());
    return above.stream()
        .filter(this::isStock)
        .flatMap(type -> Arrays.stream(type.reflect().getDeclaredMethods()))
        .filter(stock -> stock.getName().equals(ours.getName()))
        .filter(
            stock -> Arrays.equals(stock.getParameterTypes(), ours.reflect().getParameterTypes()))
        .limit(1)
        .toList();
  }

  private static List<Member> reflectedOn() throws ReflectiveOperationException {
    List<Member> members = new ArrayList<>();
    Class<?> type = Class.forName("org.apache.zookeeper.server.Private");
    Method field = type.getDeclaredMethod("field");
    field.setAccessible(true);
    for (Field constant : type.getDeclaredFields()) {
      if (Modifier.isStatic(constant.getModifiers()) && constant.getType() == type) {
        constant.setAccessible(true);
        members.add((Member) field.invoke(constant.get(null)));
      }
    }
    members.add(
        QuorumCnxManager.class.getDeclaredMethod(
            "handleConnection", Socket.class, DataInputStream.class));
    members.add(LeaderZooKeeperServer.class.getDeclaredMethod("setupContainerManager"));
    return members;
  }

  private boolean isStock(JavaClass type) {
    return type.getName().startsWith("org.apache.zookeeper.server.")
        && !hooks.contain(type.getName());
  }
}
