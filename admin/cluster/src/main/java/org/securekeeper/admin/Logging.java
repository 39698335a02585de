package org.securekeeper.admin;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import org.slf4j.LoggerFactory;

/**
 * Logs to standard error, quietly unless {@code SECUREKEEPER_LOG} names a level. A file named by
 * {@code -Dlogback.configurationFile} replaces all of this.
 */
public final class Logging extends ContextAwareBase implements Configurator {
  private static final String ZOOKEEPER = "org.apache.zookeeper";

  /** For servers, whose log is their output: logs from INFO up, unless the user chose otherwise. */
  public static void forServer() {
    if (!userHasFile() && LoggerFactory.getILoggerFactory() instanceof LoggerContext loggers) {
      // Only the command's jar names this class to Logback: users' tests keep their own logging.
      loggers.reset();
      new Logging().configure(loggers);
      setLevels(loggers, Level.INFO, Level.INFO);
    }
  }

  @Override
  public ExecutionStatus configure(LoggerContext loggers) {
    if (userHasFile()) {
      return ExecutionStatus.INVOKE_NEXT_IF_ANY;
    }
    PatternLayoutEncoder encoder = new PatternLayoutEncoder();
    encoder.setContext(loggers);
    encoder.setPattern("%d{ISO8601} %-5level [%thread] %logger{0} - %msg%n");
    encoder.start();
    ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
    console.setContext(loggers);
    console.setTarget("System.err");
    console.setEncoder(encoder);
    console.start();
    loggers.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
    // ZooKeeper's client warns with a stack trace at each routine reconnect.
    setLevels(loggers, Level.WARN, Level.ERROR);
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }

  private static void setLevels(LoggerContext loggers, Level root, Level zooKeeper) {
    String chosen = System.getenv("SECUREKEEPER_LOG");
    loggers.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.toLevel(chosen, root));
    loggers.getLogger(ZOOKEEPER).setLevel(Level.toLevel(chosen, zooKeeper));
  }

  private static boolean userHasFile() {
    return System.getProperty("logback.configurationFile") != null;
  }
}
