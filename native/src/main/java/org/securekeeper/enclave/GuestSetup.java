package org.securekeeper.enclave;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How the guest of {@code nitro} or {@code nitro-sim} is run.
 *
 * @param folder names the guest, so that a later process finds it again. With null, the guest is
 *     this process's own, and ends with it.
 * @param image the file that {@code securekeeper image} wrote, for {@code nitro}
 * @param socket a Unix socket that leads to a Nitro guest which something else starts
 */
public record GuestSetup(
    @Nullable Path folder, @Nullable Path image, @Nullable Path socket, int cpus, int memoryMiB) {
  public static final GuestSetup USUAL = new GuestSetup(null, null, null, 2, 2048);

  public GuestSetup in(@Nullable Path folder) {
    return new GuestSetup(folder, image, socket, cpus, memoryMiB);
  }

  public GuestSetup of(@Nullable Path image, @Nullable Path socket) {
    return new GuestSetup(folder, image, socket, cpus, memoryMiB);
  }
}
