package org.securekeeper.enclave;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.function.BiConsumer;
import org.securekeeper.base.UnavailableException;

/** The guest in a Nitro enclave of this instance. */
final class NitroGuest implements Guest {
  private final GuestSetup setup;
  private final NitroHost host;
  private final Path image;
  private final byte[] measurement;
  private final String name;
  private final int cid;

  NitroGuest(GuestSetup setup, NitroHost host) {
    if (setup.image() == null) {
      throw new UnavailableException(
          "The nitro backend needs the file that 'securekeeper image' writes. Name it with --image,"
              + " or as securekeeper.image in zoo.cfg.");
    }
    this.setup = setup;
    this.host = host;
    image = setup.image().toAbsolutePath();
    try {
      measurement = NitroImage.read(image).measurement();
    } catch (IOException | IllegalArgumentException e) {
      throw new UnavailableException(
          "Cannot use the image %s (%s). 'securekeeper image' writes one.".formatted(image, e), e);
    }
    // A later process finds the guest of the same image by its address, and any other by its name.
    byte[] place = String.valueOf(setup.folder()).getBytes(UTF_8);
    name = "securekeeper-" + HexFormat.of().formatHex(Digests.of("SHA-256", place), 0, 4);
    cid = 16 + (ByteBuffer.wrap(Digests.of("SHA-256", place, measurement)).getInt() >>> 2);
  }

  @Override
  public byte[] measurement() {
    return measurement.clone();
  }

  @Override
  public long connect(Duration patience) throws IOException {
    if (setup.socket() != null) {
      return Bridge.connect(setup.socket(), patience);
    }
    host.requireDriver();
    return Bridge.connectVsock(cid, patience.toMillis());
  }

  @Override
  public void start() {
    if (setup.socket() == null) {
      host.run(name, cid, image, setup.cpus(), setup.memoryMiB());
    }
  }

  @Override
  public void needs(BiConsumer<String, Runnable> check) {
    if (setup.socket() == null) {
      check.accept("driver", host::requireDriver);
      check.accept("nitro-cli", host::requireCommand);
    }
  }

  @Override
  public void end() {
    if (setup.socket() == null) {
      host.terminate(name);
    }
  }
}
