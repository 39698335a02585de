package org.securekeeper.admin.dev;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import org.securekeeper.admin.Logging;
import org.slf4j.LoggerFactory;

/**
 * Runs a server (arguments: main class, zoo.cfg) for no longer than the process that started it.
 * That process holds our standard input open, and the kernel closes it however the process ends.
 */
final class ReplicaMain {
  private ReplicaMain() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Thread watchdog = new Thread(ReplicaMain::haltWithParent, "parent-watchdog");
    watchdog.setDaemon(true);
    watchdog.start();
    Logging.forServer();
    Method main = Class.forName(args[0]).getMethod("main", String[].class);
    main.setAccessible(true);
    try {
      main.invoke(null, (Object) new String[] {args[1]});
    } catch (InvocationTargetException e) {
      LoggerFactory.getLogger(ReplicaMain.class).error("The server failed", e.getCause());
      System.exit(1);
    }
  }

  private static void haltWithParent() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      // A broken pipe says the same as a closed one.
    }
    Runtime.getRuntime().halt(1);
  }
}
