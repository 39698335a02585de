package org.securekeeper.server;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.nio.file.Path;
import java.util.List;
import org.apache.zookeeper.Version;
import org.apache.zookeeper.audit.ZKAuditProvider;
import org.apache.zookeeper.client.FourLetterWordMain;
import org.apache.zookeeper.server.ExitCode;
import org.apache.zookeeper.server.GuardedStorage;
import org.apache.zookeeper.server.HookCheck;
import org.apache.zookeeper.server.StockSettings;
import org.apache.zookeeper.server.admin.AdminServer.AdminServerException;
import org.apache.zookeeper.server.quorum.HookedMain;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig.ConfigException;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.HostLimits;
import org.securekeeper.server.backup.DataFiles;
import org.securekeeper.server.config.CommandLine;
import org.securekeeper.server.config.ConfigFile;
import org.securekeeper.server.config.FrameLimits;
import org.securekeeper.server.config.StartupChecks;
import org.securekeeper.server.ledger.Ledger;
import org.securekeeper.server.monitor.LastWords;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one replica, alone or in an ensemble. Its one argument is the path of zoo.cfg. */
public final class SecureKeeperMain {
  private static final Logger LOG = LoggerFactory.getLogger(SecureKeeperMain.class);

  private SecureKeeperMain() {}

  /**
   * Ends the JVM when the server ends: with 2 for a refused start, 3 for a failed disk, and else 1.
   */
  public static void main(String[] args) {
    ExitCode exit = ExitCode.EXECUTION_FINISHED;
    try {
      CommandLine command =
          CommandLine.parse(
              List.of(args), () -> ManagementFactory.getRuntimeMXBean().getInputArguments());
      if (command.caller() == CommandLine.Caller.DIRECT) {
        // An HTTP port on every interface is opt-in, except where a stock installation had it.
        System.getProperties().putIfAbsent("zookeeper.admin.enableServer", "false");
      }
      if (command.caller() == CommandLine.Caller.SCRIPT_STATUS) {
        FourLetterWordMain.main(command.arguments().toArray(String[]::new));
      } else {
        run(command.arguments().get(0));
        // A signal ends the JVM without coming back here, so only a failure does.
        exit =
            fail(
                "ZooKeeper has stopped after an error, which its log shows",
                ExitCode.UNEXPECTED_ERROR);
      }
    } catch (ExplainedException e) {
      exit = fail(e.getMessage(), ExitCode.INVALID_INVOCATION);
    } catch (ConfigException e) {
      exit = fail(withCause(e), ExitCode.INVALID_INVOCATION);
    } catch (Exception | LinkageError e) {
      LOG.error("The server failed", e);
      exit = fail(withCause(e), ExitCode.UNEXPECTED_ERROR);
    }
    System.exit(exit.getValue());
  }

  private static void run(String configFile)
      throws ConfigException, IOException, AdminServerException {
    HookCheck.run(Version.getVersion());
    QuorumPeerConfig config = new ConfigFile();
    config.parse(configFile);
    StockSettings.spareWork(System.getProperties(), config.isDistributed());
    Settings settings = Settings.from(System.getProperties());
    StartupChecks.configuration(config, System.getProperties(), settings.stateDir());
    FrameLimits limits = FrameLimits.raise();
    QuorumPeerConfig.configureSSLAuth();

    Backend backend = Backend.fromLabel(settings.backend());
    backend.use(settings.guest());
    backend.requireAvailable();
    if (backend == Backend.SGX) {
      HostLimits.local().require(settings.maxEnclaves(), settings.clientsPerEnclave());
    }
    announce(backend, settings);
    Path dataDir = config.getDataDir().toPath();
    String obstacle = StartupChecks.againstTheLedger(config, System.getProperties());
    Ledger.Setup ledger = new Ledger.Setup(dataDir, settings.ledgerMaxNodes(), obstacle);
    Path trailDir = settings.trailDir().orElse(dataDir.resolve("trail"));
    DataFiles files = new DataFiles(dataDir, config.getDataLogDir().toPath());
    try {
      // After the owner's restore the server starts again, as if its process were new.
      for (boolean restored = true; restored; ) {
        files.install();
        GuardedStorage storage = new GuardedStorage(config);
        try (Replica replica =
            new Replica(settings, backend, limits, ledger, trailDir, storage, files)) {
          HookedMain.run(config, EntryCnxnFactory.class, replica, replica.door.restored);
          restored = replica.door.awaitStop();
        }
      }
    } catch (BindException e) {
      throw new ExplainedException(
          "cannot listen on %s (%s): free that port, or change clientPort"
              .formatted(config.getClientPortAddress(), e.getMessage()),
          e);
    }
  }

  private static void announce(Backend backend, Settings settings) {
    if (backend.isolates()) {
      LOG.info(
          "SecureKeeper runs on the backend {}: keys stay in hardware enclaves, of which clients get at most {}",
          backend,
          settings.maxEnclaves());
    } else {
      LOG.warn(
          "SecureKeeper runs on the backend {}, which gives NO ISOLATION: whoever can read {} has the keys",
          backend,
          backend.hasGuest()
              ? "its guest's memory"
              : "this process's memory or " + settings.stateDir());
    }
    if (settings.modelledEcallCycles() > 0) {
      LOG.warn("Each ecall spins for {} cycles, as a model", settings.modelledEcallCycles());
    }
  }

  private static String withCause(Throwable failure) {
    Throwable cause = failure.getCause();
    String message = failure.getMessage() == null ? failure.toString() : failure.getMessage();
    return cause == null ? message : message + ": " + withCause(cause);
  }

  private static ExitCode fail(@Nullable String reason, ExitCode exit) {
    ZKAuditProvider.addServerStartFailureAuditLog();
    LastWords.say(reason);
    return exit;
  }
}
