package org.securekeeper.enclave;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.securekeeper.base.NativeFiles;

/** An image in AWS's Enclave Image Format, version 4: a kernel, its command line and ramdisks. */
public final class NitroImage {
  /** That of AWS's own images. A parent can drop it and keep the PCRs, so it is no guard. */
  private static final String COMMAND_LINE =
      "reboot=k panic=30 pci=off nomodules console=ttyS0 i8042.noaux i8042.nomux i8042.nopnp"
          + " i8042.dumbkbd random.trust_cpu=on";

  /** Nothing measures this. It has no time of the build, so that the same inputs give one file. */
  private static final String METADATA =
      """
      {"ImageName":"securekeeper","ImageVersion":"1","BuildMetadata":{\
      "BuildTime":"1970-01-01T00:00:00Z","BuildTool":"securekeeper","BuildToolVersion":"1",\
      "OperatingSystem":"Linux","KernelVersion":"Unknown"},"DockerInfo":{},"CustomMetadata":{}}""";

  private static final int MAX_BYTES = 256 << 20;
  private static final byte[] MAGIC = ".eif".getBytes(US_ASCII);
  private static final int HEADER_BYTES = 548;
  private static final int CRC_AT = HEADER_BYTES - Integer.BYTES;
  private static final int OFFSETS_AT = 28;
  private static final int SIZES_AT = OFFSETS_AT + 32 * Long.BYTES;
  private static final int SECTION_HEADER_BYTES = 12;

  private static final short KERNEL = 1;
  private static final short CMDLINE = 2;
  private static final short RAMDISK = 3;
  private static final short DESCRIPTION = 5;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Section(short type, byte[] content) {}

  private final List<Section> sections;

  private NitroImage(List<Section> sections) {
    this.sections = sections;
  }

  /** The first ramdisk has the kernel's modules, and the second this build's guest. */
  public static NitroImage of(NitroKernel kernel) {
    Ramdisk system = new Ramdisk().folder("dev").folder("modules");
    system.device("dev/console", 5, 1).device("dev/null", 1, 3);
    List<byte[]> modules = kernel.modules();
    for (int i = 0; i < modules.size(); i++) {
      system.file("modules/" + (1000 + i), modules.get(i));
    }
    Ramdisk guest = new Ramdisk().file("init", NativeFiles.read(SimulatedGuest.PROGRAM));
    return new NitroImage(
        List.of(
            new Section(KERNEL, kernel.content()),
            new Section(CMDLINE, COMMAND_LINE.getBytes(US_ASCII)),
            new Section(DESCRIPTION, METADATA.getBytes(US_ASCII)),
            new Section(RAMDISK, system.finish()),
            new Section(RAMDISK, guest.finish())));
  }

  /** Whether the file starts as such an image does. */
  public static boolean isOne(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Arrays.equals(in.readNBytes(MAGIC.length), MAGIC);
    }
  }

  /**
   * Reads an image from a file.
   *
   * @throws IllegalArgumentException with the reason, if it is none
   */
  public static NitroImage read(Path file) throws IOException {
    if (!isOne(file) || Files.size(file) > MAX_BYTES) {
      throw new IllegalArgumentException("it is no Nitro image of up to 256 MiB");
    }
    ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(file));
    if (in.limit() < HEADER_BYTES || in.getInt(CRC_AT) != checksum(in.array())) {
      throw new IllegalArgumentException("it is cut short or damaged");
    }
    List<Section> sections = new ArrayList<>();
    try {
      for (in.position(HEADER_BYTES); in.hasRemaining(); ) {
        short type = (short) (in.getInt() >> Short.SIZE);
        byte[] content = new byte[(int) Math.min(in.getLong() & Long.MAX_VALUE, in.limit())];
        in.get(content);
        sections.add(new Section(type, content));
      }
    } catch (BufferUnderflowException e) {
      throw new IllegalArgumentException("it is cut short or damaged", e);
    }
    return new NitroImage(sections);
  }

  public byte[] encoded() {
    int length = sections.stream().mapToInt(it -> SECTION_HEADER_BYTES + it.content.length).sum();
    ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + length);
    GuestSetup usual = GuestSetup.USUAL;
    out.put(MAGIC).putShort((short) 4).putShort((short) 0);
    out.putLong((long) usual.memoryMiB() << 20).putLong(usual.cpus()).putInt(sections.size());
    out.position(HEADER_BYTES);
    for (int i = 0; i < sections.size(); i++) {
      byte[] content = sections.get(i).content;
      out.putLong(OFFSETS_AT + i * Long.BYTES, out.position());
      out.putLong(SIZES_AT + i * Long.BYTES, content.length);
      out.putShort(sections.get(i).type).putShort((short) 0).putLong(content.length).put(content);
    }
    return out.putInt(CRC_AT, checksum(out.array())).array();
  }

  public byte[] kernel() {
    return contents(KERNEL).get(0).clone();
  }

  public List<byte[]> ramdisks() {
    return contents(RAMDISK).stream().map(byte[]::clone).toList();
  }

  /** PCR0 covers all, PCR1 stops after the first ramdisk, and PCR2 covers the others. */
  public List<byte[]> pcrs() {
    List<byte[]> all = contents(KERNEL, CMDLINE, RAMDISK);
    int boot = Math.min(all.size(), contents(KERNEL, CMDLINE).size() + 1);
    return Stream.of(all, all.subList(0, boot), all.subList(boot, all.size()))
        .map(parts -> Digests.of("SHA-384", parts.toArray(byte[][]::new)))
        .map(hash -> Digests.of("SHA-384", new byte[hash.length], hash))
        .toList();
  }

  /** Of all three, since PCR0 alone does not say where the guest's ramdisk begins. */
  public byte[] measurement() {
    return Digests.of("SHA-384", pcrs().toArray(byte[][]::new));
  }

  private List<byte[]> contents(Short... types) {
    List<Short> wanted = List.of(types);
    return sections.stream().filter(it -> wanted.contains(it.type)).map(Section::content).toList();
  }

  private static int checksum(byte[] image) {
    CRC32 crc = new CRC32();
    crc.update(image, 0, CRC_AT);
    crc.update(image, HEADER_BYTES, image.length - HEADER_BYTES);
    return (int) crc.getValue();
  }
}
