package org.securekeeper.enclave;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** The cpio archive that Linux unpacks at its boot. All is root's, and has no time. */
final class Ramdisk {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private int inode;

  Ramdisk folder(String name) {
    return add(name, 0040_700, 0, 0, new byte[0]);
  }

  Ramdisk device(String name, int major, int minor) {
    return add(name, 0020_600, major, minor, new byte[0]);
  }

  Ramdisk file(String name, byte[] content) {
    return add(name, 0100_500, 0, 0, content);
  }

  byte[] finish() {
    return add("TRAILER!!!", 0, 0, 0, new byte[0]).out.toByteArray();
  }

  private Ramdisk add(String name, int mode, int major, int minor, byte[] content) {
    int[] fields = {
      ++inode, mode, 0, 0, 1, 0, content.length, 0, 0, major, minor, name.length() + 1, 0
    };
    StringBuilder header = new StringBuilder("070701");
    for (int field : fields) {
      header.append(HexFormat.of().toHexDigits(field));
    }
    writeAligned((header + name + '\0').getBytes(US_ASCII));
    writeAligned(content);
    return this;
  }

  private void writeAligned(byte[] bytes) {
    out.writeBytes(bytes);
    out.writeBytes(new byte[-out.size() & 3]);
  }
}
