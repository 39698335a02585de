package org.securekeeper.admin.backup;

import java.net.ProtocolException;
import java.util.List;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * What a backup keeps of a node.
 *
 * @param counter the number that its next sequential child would get
 */
@SuppressWarnings("ArrayRecordComponent") // Its data is compared by content, where it is needed.
record Node(String path, byte @Nullable [] data, List<ACL> acl, int counter) {
  static Node read(FieldReader in) throws ProtocolException {
    String path = in.string();
    int length = in.i32();
    byte[] data = length < 0 ? null : in.raw(length);
    List<ACL> acl = in.list(each -> new ACL(each.i32(), new Id(each.string(), each.string())));
    return new Node(path, data, acl, in.i32());
  }

  byte[] encode() {
    FieldWriter out = new FieldWriter().string(path);
    return (data == null ? out.i32(-1) : out.bytes(data))
        .list(
            acl,
            (list, it) ->
                list.i32(it.getPerms()).string(it.getId().getScheme()).string(it.getId().getId()))
        .i32(counter)
        .toBytes();
  }

  @Override
  public String toString() {
    return "a node";
  }
}
