package org.securekeeper.client;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.securekeeper.base.FieldWriter;

/** ZooKeeper's messages as they travel. */
public final class Frames {
  private Frames() {}

  public static byte[] of(Record... records) throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    BinaryOutputArchive archive = BinaryOutputArchive.getArchive(body);
    for (Record record : records) {
      archive.writeRecord(record, "");
    }
    return new FieldWriter().bytes(body.toByteArray()).toBytes();
  }
}
