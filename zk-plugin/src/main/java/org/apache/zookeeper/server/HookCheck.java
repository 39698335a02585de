package org.apache.zookeeper.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodType;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.base.ExplainedException;

/**
 * Refuses a ZooKeeper that lacks a member which the hooks use or override. The JVM would notice the
 * first only at its use, and the second never. {@code hooks.txt} lists them, and a test keeps it
 * so.
 */
public final class HookCheck {
  private static final int TELLING =
      Modifier.PUBLIC | Modifier.PROTECTED | Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL;

  private HookCheck() {}

  /** It initialises none of ZooKeeper's classes, so they read no setting yet. */
  public static void run(String version) throws IOException {
    try (InputStream list = HookCheck.class.getResourceAsStream("hooks.txt")) {
      require(version, new String(list.readAllBytes(), UTF_8).lines().toList());
    }
  }

  static void require(String version, List<String> members) {
    if (!version.matches("3\\.9\\.([7-9]|[1-9][0-9]+)(-.*)?")) {
      throw new ExplainedException(
          "ZooKeeper %s is not supported: install 3.9.7 or a later 3.9 release".formatted(version));
    }
    List<String> missing = members.stream().filter(member -> !exists(member)).toList();
    if (!missing.isEmpty()) {
      throw new ExplainedException(
          "ZooKeeper %s has changed what SecureKeeper hooks into: install 3.9.7, or a newer SecureKeeper. It lacks %s"
              .formatted(version, missing));
    }
  }

  private static boolean exists(String line) {
    try {
      Class<?> type = Class.forName(line.split(" ", 2)[0], false, HookCheck.class.getClassLoader());
      return Stream.of(
              type.getDeclaredFields(), type.getDeclaredMethods(), type.getDeclaredConstructors())
          .flatMap(Arrays::stream)
          .anyMatch(member -> line.contains(member.getName()) && describe(member).equals(line));
    } catch (ClassNotFoundException | LinkageError e) {
      return false;
    }
  }

  /** A line of the list. */
  public static String describe(Member member) {
    String type =
        member instanceof Executable code
            ? MethodType.methodType(
                    code instanceof Method method ? method.getReturnType() : void.class,
                    code.getParameterTypes())
                .toString()
            : ((Field) member).getType().getSimpleName();
    String owner = member.getDeclaringClass().getName();
    String modifiers = Modifier.toString(member.getModifiers() & TELLING);
    return String.join(" ", owner, member.getName().replace(owner, "new"), type, modifiers).strip();
  }
}
