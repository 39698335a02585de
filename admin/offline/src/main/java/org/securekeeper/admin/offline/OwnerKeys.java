package org.securekeeper.admin.offline;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.zookeeper.Quotas;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Keyset;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerKey;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.server.backup.Znode;

/** The owner's current and retired keysets, and which of them a data folder is under. */
public final class OwnerKeys implements AutoCloseable {
  /** The enclave maps or passes these by itself. Others need the owner's consent. */
  private static final Set<String> BUILT_IN_SCHEMES = Set.of("world", "digest", "x509", "ip");

  /** Enough nodes to tell the keys by, though some of them be damaged. */
  private static final int SAMPLE = 1000;

  private final OwnerState state;
  private final Set<String> allowedSchemes;
  private final List<Codec> codecs = new ArrayList<>();
  private final List<Encrypted> forms = new ArrayList<>();

  public OwnerKeys(OwnerFolder folder) throws IOException {
    this(folder.read());
  }

  public OwnerKeys(OwnerState state) {
    this.state = state;
    this.allowedSchemes = state.authSchemes();
    forms.add(form(state.keyset()));
    state.retiredKeysets().forEach(retired -> forms.add(form(retired)));
  }

  Encrypted current() {
    return forms.get(0);
  }

  List<OwnerKey> ownerKeys() {
    return state.ownerKeys();
  }

  boolean admitsScheme(String scheme) {
    return BUILT_IN_SCHEMES.contains(scheme) || allowedSchemes.contains(scheme);
  }

  /** New keys, which count only once the owner's folder has retired the old ones for them. */
  Encrypted successor() {
    return form(state.keyset().successor());
  }

  /** Opens the nodes of a backup, until this is closed. */
  public Function<Znode, PlainNode> opener(BackupFile backup) {
    return backup.isOfClientReads() ? new Form.Plain()::open : formOf(backup)::open;
  }

  /** The path under which a backup has a node. */
  public String storedPath(BackupFile backup, String path) {
    return backup.isOfClientReads() ? path : formOf(backup).storedPath(path);
  }

  /** No two keysets share a key epoch, and the file has opened with this one. */
  Encrypted formOf(BackupFile backup) {
    return forms.stream()
        .filter(form -> form.keyset().epochs().contains(backup.keyEpoch()))
        .findFirst()
        .orElseThrow();
  }

  /** Opens the nodes of {@code data} with the keys that it is under, until this is closed. */
  public Function<Znode, PlainNode> opener(FolderState data) {
    return formOf(data)::open;
  }

  /** The keys that the data is under. */
  Encrypted formOf(FolderState data) {
    List<Znode> sample = sample(data);
    Encrypted form = sample.isEmpty() ? current() : maker(sample);
    if (form == null) {
      throw new CommandException(
          "The data is plain, or another cluster's, or under keys newer than this owner's folder."
              + " Check --from and --owner.");
    }
    return form;
  }

  /** The keys that a checkpoint was made under. The data may be under no other of the owner's. */
  Encrypted formOf(FolderState data, CheckpointHeader checkpoint) {
    Encrypted signed =
        forms.stream()
            .filter(form -> form.keyMark().equals(checkpoint.keyMark()))
            .findFirst()
            .orElseThrow(
                () ->
                    new CommandException(
                        "The checkpoint is altered or another cluster's. Check --checkpoint and --owner."));
    Encrypted found = maker(sample(data));
    if (found != null && !found.equals(signed)) {
      throw new CommandException(
          "A `migrate rekey` lies between the data and the checkpoint. Use the checkpoint that was"
              + " made of this data.");
    }
    return signed;
  }

  void requirePlain(FolderState data) {
    if (maker(sample(data)) != null) {
      throw new CommandException(
          "The data is encrypted already. For new keys, use `securekeeper migrate rekey`.");
    }
  }

  @Override
  public void close() {
    codecs.forEach(Codec::close);
  }

  private Encrypted form(Keyset keyset) {
    Codec codec = Codec.of(keyset.encode(), state.policy());
    codecs.add(codec);
    return new Encrypted(keyset, codec);
  }

  private @Nullable Encrypted maker(List<Znode> sample) {
    Encrypted best = null;
    long most = 0;
    for (Encrypted form : forms) {
      long made = sample.stream().filter(form::made).count();
      if (made > most) {
        best = form;
        most = made;
      }
    }
    return best;
  }

  /**
   * The nodes that tell keysets apart: a written root, and the topmost encrypted names. Deeper ones
   * would let one damaged name fill the sample with its subtree.
   */
  private static List<Znode> sample(FolderState data) {
    List<Znode> sample = new ArrayList<>();
    for (String path : List.of("/", Quotas.procZookeeper, Quotas.quotaZookeeper)) {
      Znode parent = data.node(path);
      if (parent == null) {
        continue;
      }
      byte[] value = parent.data();
      if (path.equals("/") && value != null && value.length > 0) {
        sample.add(parent);
      }
      Stream.of(data.childNames(path))
          .map(name -> NodePaths.child(path, name))
          .filter(child -> !NodePaths.isLeftPlain(child))
          .limit(SAMPLE)
          .flatMap(child -> Stream.ofNullable(data.node(child)))
          .forEach(sample::add);
    }
    return sample;
  }
}
