package org.securekeeper.admin.owner;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.securekeeper.base.RateLimit;
import org.securekeeper.server.provision.Custody;
import org.securekeeper.server.provision.Request;

/** Fetches the deposit of a replica that knows a later state, and makes that state the folder's. */
final class CatchUp {
  /** Bounds what made-up credentials can make the service hold. The oldest upload goes first. */
  private static final int MAX_STRANGERS = 8;

  private static final class Upload {
    final Receipt receipt;
    final String ownHash;
    ByteArrayOutputStream received = new ByteArrayOutputStream();
    boolean done;

    Upload(Receipt receipt, String ownHash) {
      this.ownHash = ownHash;
      this.receipt = receipt;
    }
  }

  private final RateLimit forksLogged = RateLimit.perMinute(10);
  private final OwnerFolder folder;
  private final Map<String, Upload> ofEnrolled = new HashMap<>();
  private final Map<String, Upload> ofStrangers = new LinkedHashMap<>();

  CatchUp(OwnerFolder folder) {
    this.folder = folder;
  }

  /**
   * Keeps a receipt that is news, and returns it. This comes before any decision, so that the
   * request which shows it gets nothing either.
   */
  Optional<Receipt> note(Request request, OwnerState state, History history) throws IOException {
    Optional<Receipt> news =
        Receipt.decode(request.custody().receipt()).filter(it -> it.provesFork(state, history));
    if (news.isPresent() && folder.receipts().keep(news.get()) && request.custody().length() == 0) {
      logFork(request, news.get());
    }
    return news;
  }

  /**
   * Takes a request's piece, and gives the offset of the next one unless no more are wanted.
   *
   * @param sender stands for the credential, so that no host can spoil another's upload
   * @param enrolled whether this folder knows that credential, so that none can crowd it out
   */
  OptionalInt next(
      Request request, String sender, boolean enrolled, OwnerState state, History history)
      throws IOException {
    Optional<Receipt> news = note(request, state, history);
    return news.isEmpty() || request.custody().length() == 0
        ? OptionalInt.empty()
        : receive(
            request,
            enrolled ? ofEnrolled : ofStrangers,
            sender,
            new Upload(news.get(), history.head()));
  }

  private synchronized OptionalInt receive(
      Request request, Map<String, Upload> uploads, String sender, Upload fresh)
      throws IOException {
    Custody custody = request.custody();
    Receipt news = fresh.receipt;
    Upload upload =
        uploads.merge(
            sender,
            fresh,
            (old, next) ->
                old.receipt.equals(news) && old.ownHash.equals(next.ownHash) ? old : next);
    if (ofStrangers.size() > MAX_STRANGERS) {
      ofStrangers.remove(ofStrangers.keySet().iterator().next());
    }
    if (upload.done) {
      return OptionalInt.empty();
    }
    if (custody.offset() == upload.received.size()) {
      upload.received.writeBytes(custody.piece());
    }
    if (upload.received.size() < custody.length()) {
      return OptionalInt.of(upload.received.size());
    }
    byte[] deposit = upload.received.toByteArray();
    upload.received = new ByteArrayOutputStream();
    take(folder, deposit);
    upload.done = History.of(folder.read()).lacks(news.serial(), news.hash());
    if (upload.done) {
      logFork(request, news);
    }
    return OptionalInt.empty();
  }

  private void logFork(Request request, Receipt news) throws IOException {
    if (forksLogged.allows()) {
      folder
          .log()
          .append(
              "fork",
              "the replica has the receipt of a change that this folder lacks",
              Map.of("replica", request.replica(), "serial", news.serial()));
    }
  }

  /** Returns whether the folder has caught up. One of a real fork is kept for a person. */
  static boolean take(OwnerFolder folder, byte[] deposit) throws IOException {
    return folder.locked(
        () -> {
          OwnerState own = folder.read();
          OwnerState other = Deposit.open(own, deposit).orElse(null);
          if (other == null || !History.of(own).lacks(other.serial(), other.hash())) {
            return false;
          }
          // A history that was overruled or is very long cannot be judged, so the keys are too.
          if (History.of(other).lacks(own.serial(), own.hash()) || !other.hasEveryKeyOf(own)) {
            folder.receipts().keepOther(own, other, deposit);
            return false;
          }
          // Only one folder may make changes, or two could each found a generation.
          if (other.promotions() > own.promotions() && !Standby.is(folder)) {
            Standby.mark(folder.path(), other);
          }
          folder.write(other, "catch up with the cluster");
          return true;
        });
  }
}
