package org.securekeeper.enclave;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.securekeeper.base.NativeFiles;
import org.securekeeper.base.UnavailableException;

/** An enclave image that the SDK has signed. */
public final class EnclaveImage {
  private static final int MAX_BYTES = 64 << 20;
  private static final int ELF_MAGIC = 0x464c457f;
  private static final int NOTE_SECTION = 7;

  // The SDK keeps its metadata in an ELF note, and the SIGSTRUCT in the metadata.
  private static final ByteBuffer NOTE_NAME =
      ByteBuffer.wrap("sgx_metadata\0".getBytes(StandardCharsets.US_ASCII));
  private static final long METADATA_MAGIC = 0x86A80294635D0E4CL;
  private static final int ENCLAVE_HASH = 64 + 960;

  private final byte[] content;
  private final byte[] measurement = new byte[32];

  private EnclaveImage(byte[] content) {
    this.content = content;
    ByteBuffer elf = ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
    try {
      elf.get(metadata(elf) + ENCLAVE_HASH, measurement);
    } catch (IndexOutOfBoundsException | ArithmeticException e) {
      throw new IllegalArgumentException("it is cut short or damaged", e);
    }
  }

  /**
   * Reads an image from a file.
   *
   * @throws IllegalArgumentException with the reason, if it is no signed image
   */
  public static EnclaveImage read(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] content = in.readNBytes(MAX_BYTES + 1);
      if (content.length > MAX_BYTES) {
        throw new IllegalArgumentException("it is larger than 64 MiB");
      }
      return new EnclaveImage(content);
    }
  }

  static EnclaveImage of(Backend backend) {
    String name = "enclave-" + backend.label() + ".signed.so";
    if (!NativeFiles.has(name)) {
      throw new UnavailableException(
          ("This build has no enclave image for %s. Install the Intel SGX SDK, set SGX_SDK to its"
                  + " folder, and build again with `mvn package`.")
              .formatted(backend));
    }
    return new EnclaveImage(NativeFiles.read(name));
  }

  /** The measurement that the signature names. SGX starts the image only if its pages match it. */
  public byte[] measurement() {
    return measurement.clone();
  }

  byte[] content() {
    return content;
  }

  private static int metadata(ByteBuffer elf) {
    if (elf.capacity() < Integer.BYTES || elf.getInt(0) != ELF_MAGIC) {
      throw new IllegalArgumentException("it is not an ELF file");
    }
    long sections = elf.getLong(40);
    for (int i = 0; i < elf.getChar(60); i++) {
      int section = Math.toIntExact(sections + (long) i * elf.getChar(58));
      if (elf.getInt(section + 4) != NOTE_SECTION) {
        continue;
      }
      int name = Math.toIntExact(elf.getLong(section + 24) + 12);
      if (elf.slice(name, NOTE_NAME.capacity()).equals(NOTE_NAME)) {
        int metadata = name + NOTE_NAME.capacity();
        if (elf.getLong(metadata) != METADATA_MAGIC) {
          throw new IllegalArgumentException("it has not been signed");
        }
        return metadata;
      }
    }
    throw new IllegalArgumentException("it is not an SGX SDK enclave");
  }
}
