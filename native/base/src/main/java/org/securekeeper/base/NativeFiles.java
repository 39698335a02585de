package org.securekeeper.base;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;

/** The libraries and enclave images that travel inside our jars. */
public final class NativeFiles {
  private static final String PLATFORM =
      System.getProperty("os.name") + "-" + System.getProperty("os.arch");

  private NativeFiles() {}

  /**
   * Unpacks a library, such as {@code libsecurekeeper_bridge.so}, and gives its path to the loader.
   * The file is gone when this returns, so a process that is killed leaves nothing behind.
   *
   * @throws UnavailableException if the jar has no such library, or it cannot be loaded here
   */
  public static <T> T load(String name, Function<Path, T> loader) {
    return load(name, Path.of(System.getProperty("java.io.tmpdir")), loader);
  }

  public static <T> T load(String name, Path temporary, Function<Path, T> loader) {
    byte[] content = read(name);
    try {
      // The folder is new and for its owner alone, so no other user can swap the library.
      Path folder = Files.createTempDirectory(temporary, "securekeeper-").toAbsolutePath();
      Path file = folder.resolve(name);
      try {
        return loader.apply(Files.write(file, content));
      } finally {
        Files.deleteIfExists(file);
        Files.delete(folder);
      }
    } catch (IOException e) {
      throw new UnavailableException(
          "Cannot unpack %s into %s (%s). Name a writable folder with -Djava.io.tmpdir=DIR."
              .formatted(name, temporary, e),
          e);
    } catch (UnsatisfiedLinkError e) {
      throw new UnavailableException(
          ("Cannot load %s (%s). If %s is mounted noexec, name another folder with"
                  + " -Djava.io.tmpdir=DIR. Otherwise build SecureKeeper on this kind of system.")
              .formatted(name, e.getMessage(), temporary),
          e);
    }
  }

  public static boolean has(String name) {
    return NativeFiles.class.getResource(resource(name)) != null;
  }

  public static byte[] read(String name) {
    try (InputStream in = NativeFiles.class.getResourceAsStream(resource(name))) {
      if (in == null) {
        throw new UnavailableException(
            ("This build has no %s for %s. SecureKeeper runs on Linux, on the kind of processor"
                    + " that built it: build it there with `mvn package`.")
                .formatted(name, PLATFORM));
      }
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UnavailableException(
          "Cannot read " + name + " from the jar (" + e + "). Install SecureKeeper again.", e);
    }
  }

  private static String resource(String name) {
    return "/org/securekeeper/enclave/" + PLATFORM + "/" + name;
  }
}
