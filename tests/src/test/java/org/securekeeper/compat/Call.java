package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.proto.AuthPacket;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateTTLRequest;
import org.apache.zookeeper.proto.DeleteRequest;
import org.apache.zookeeper.proto.ExistsRequest;
import org.apache.zookeeper.proto.GetACLRequest;
import org.apache.zookeeper.proto.GetChildrenRequest;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.MultiHeader;
import org.apache.zookeeper.proto.RequestHeader;
import org.apache.zookeeper.proto.SetDataRequest;
import org.apache.zookeeper.server.Request;

/** One request as it goes on the wire, without the checks that a client library would make. */
record Call(int type, List<Record> body) {
  static Call of(int type, Record... body) {
    return new Call(type, List.of(body));
  }

  static Call create(String path) {
    return create(path, new byte[0], CreateMode.PERSISTENT);
  }

  static Call create(String path, byte[] data, CreateMode mode) {
    return create(path, data, Ids.OPEN_ACL_UNSAFE, mode);
  }

  static Call create(String path, byte[] data, List<ACL> acl, CreateMode mode) {
    if (mode.isTTL()) {
      return of(OpCode.createTTL, new CreateTTLRequest(path, data, acl, mode.toFlag(), 3_600_000));
    }
    int type = mode.isContainer() ? OpCode.createContainer : OpCode.create2;
    return of(type, new CreateRequest(path, data, acl, mode.toFlag()));
  }

  static Call delete(String path) {
    return of(OpCode.delete, new DeleteRequest(path, -1));
  }

  static Call setData(String path, byte[] data) {
    return of(OpCode.setData, new SetDataRequest(path, data, -1));
  }

  static Call getData(String path) {
    return of(OpCode.getData, new GetDataRequest(path, false));
  }

  static Call exists(String path) {
    return of(OpCode.exists, new ExistsRequest(path, false));
  }

  static Call getChildren(String path) {
    return of(OpCode.getChildren, new GetChildrenRequest(path, false));
  }

  static Call getAcl(String path) {
    return of(OpCode.getACL, new GetACLRequest(path));
  }

  static Call addAuth(String scheme, String secret) {
    return of(OpCode.auth, new AuthPacket(0, scheme, secret.getBytes(UTF_8)));
  }

  static Call ping() {
    return of(OpCode.ping);
  }

  /** A {@code multi} or a {@code multiRead}. */
  static Call batch(int type, List<Call> parts) {
    List<Record> body = new ArrayList<>();
    for (Call part : parts) {
      body.add(new MultiHeader(part.type, false, -1));
      body.addAll(part.body);
    }
    body.add(new MultiHeader(-1, true, -1));
    return new Call(type, body);
  }

  static Call multi(Call... parts) {
    return batch(OpCode.multi, List.of(parts));
  }

  /** The xid that a client gives this call: a few opcodes have a fixed one. */
  int xid(int next) {
    return switch (type) {
      case OpCode.ping -> -2;
      case OpCode.auth -> -4;
      case OpCode.setWatches, OpCode.setWatches2 -> -8;
      default -> next;
    };
  }

  byte[] frame(int xid) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    BinaryOutputArchive archive = BinaryOutputArchive.getArchive(bytes);
    try {
      archive.writeInt(0, "length");
      new RequestHeader(xid, type).serialize(archive, "header");
      for (Record record : body) {
        record.serialize(archive, "body");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return ByteBuffer.wrap(bytes.toByteArray()).putInt(0, bytes.size() - 4).array();
  }

  String name() {
    return switch (type) {
      case OpCode.whoAmI -> "whoAmI";
      case OpCode.addWatch -> "addWatch";
      default -> Request.op2String(type);
    };
  }

  @Override
  public String toString() {
    String text = body.toString().replace("\n", "").replaceAll("(#\\w{16})\\w+", "$1...");
    return name() + " " + text.substring(0, Math.min(text.length(), 900));
  }
}
