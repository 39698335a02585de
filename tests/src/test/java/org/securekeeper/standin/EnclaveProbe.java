package org.securekeeper.standin;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Op;

/** Uses the {@code sgx} backend in a JVM on a {@link RehearsalMachine}, and prints what it sees. */
final class EnclaveProbe {
  /** Enough for the heap to grow, and then to give pages back. */
  private static final ByteBuffer LARGE = ByteBuffer.allocateDirect(3 << 20);

  private static final ByteBuffer NO_SESSION = ByteBuffer.allocateDirect(Integer.BYTES);
  private static final int FRAME_BYTES = 4096;
  private static final int SAVED_REGISTER_BYTES = FRAME_BYTES - 40;

  private EnclaveProbe() {}

  public static void main(String[] args) throws Exception {
    try (Enclave enclave = Enclave.create(Backend.SGX)) {
      switch (args[0]) {
        case "load" -> say(outcome(enclave, Op.LOAD, mapped(Path.of(args[1]), false)));
        case "fault" -> fault(enclave, Path.of(args[1]));
        case "registers" -> registers(enclave);
        case "exit" -> exitWhileBusy();
        default -> throw new IllegalArgumentException(args[0]);
      }
    }
  }

  private static void fault(Enclave victim, Path file) throws IOException {
    try (Enclave bystander = Enclave.create(Backend.SGX)) {
      say(outcome(victim, Op.CLOSE, mapped(Files.write(file, new byte[4]), true)));
      say(outcome(victim, Op.CLOSE, NO_SESSION));
      say(outcome(bystander, Op.CLOSE, NO_SESSION));
    }
    try {
      say(overflow(0));
    } catch (StackOverflowError expected) {
      say("the JVM still handles its own faults");
    }
  }

  /** Each page that the heap gains interrupts the enclave. */
  private static void registers(Enclave enclave) throws IOException {
    outcome(enclave, Op.RECOGNIZE, LARGE);
    say("saved after an interrupt: " + holdsSavedRegisters());
    outcome(enclave, Op.CLOSE, NO_SESSION);
    say("saved after a close: " + holdsSavedRegisters());
  }

  private static void exitWhileBusy() throws InterruptedException {
    CountDownLatch rounds = new CountDownLatch(24);
    Runnable churn =
        () -> {
          while (true) {
            try (Enclave enclave = Enclave.create(Backend.SGX)) {
              outcome(enclave, Op.LOAD, LARGE);
            } catch (RuntimeException e) {
              e.printStackTrace();
              Runtime.getRuntime().halt(1);
            }
            rounds.countDown();
          }
        };
    IntStream.range(0, 4).forEach(i -> new Thread(churn).start());
    rounds.await();
    System.exit(0);
  }

  private static String outcome(Enclave enclave, Op op, ByteBuffer input) {
    try {
      enclave.call(op, input);
      return "OK";
    } catch (EnclaveException e) {
      return e.fault().name();
    }
  }

  /** Once the file is emptied, reading its mapping is a page fault that nothing mends. */
  private static ByteBuffer mapped(Path file, boolean emptied) throws IOException {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      ByteBuffer content = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
      channel.truncate(emptied ? 0 : channel.size());
      return content;
    }
  }

  /** The state save area is the enclave's one writable mapping of two pages. */
  private static boolean holdsSavedRegisters() throws IOException {
    for (String mapping : Files.readAllLines(Path.of("/proc/self/maps"))) {
      String[] fields = mapping.split("[- ]", 3);
      long start = Long.parseUnsignedLong(fields[0], 16);
      if (fields[2].matches("rw.*memfd:sgx_enclave.*")
          && Long.parseUnsignedLong(fields[1], 16) - start == 2 * FRAME_BYTES) {
        try (RandomAccessFile memory = new RandomAccessFile("/proc/self/mem", "r")) {
          byte[] saved = new byte[SAVED_REGISTER_BYTES];
          memory.seek(start);
          memory.readFully(saved);
          return IntStream.range(0, saved.length).anyMatch(i -> saved[i] != 0);
        }
      }
    }
    throw new IllegalStateException("No state save area is mapped");
  }

  private static long overflow(long depth) {
    return depth < 0 ? 0 : overflow(depth + 1) + 1;
  }

  private static void say(Object line) {
    System.out.println(line);
  }
}
