package org.securekeeper.admin.offline;

import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.common.PathUtils;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.Policy;

/** Translates between the paths that clients use and those in a host's logs and dumps. */
public final class StoredNames implements AutoCloseable {
  /** A stored name has at least 44 characters, and its version byte makes the first an A. */
  private static final Pattern PATH =
      Pattern.compile("(?:/zookeeper(?:/quota)?)?(?:/A[\\w-]{43,}+)++");

  /** More characters than a request can hold. A longer run of them is copied in pieces. */
  private static final int LONGEST_WORD = 1 << 21;

  /** The current keys first. A log may be from before a rekey. */
  private final List<Codec> codecs;

  public StoredNames(OwnerState state) {
    codecs = state.keysets().map(keys -> Codec.of(keys.encode(), Policy.NONE)).toList();
  }

  /** The path as the hosts store it now. The node need not exist. */
  public String conceal(String path) {
    try {
      PathUtils.validatePath(path);
      return codecs.get(0).storedPath(path);
    } catch (IllegalArgumentException e) {
      throw new CommandException(
          "Bad path '%s': %s. Give a znode's whole path, such as /app/config."
              .formatted(path, e.getMessage()),
          e);
    }
  }

  /** Copies text with each stored path made readable, and flushes whenever the input pauses. */
  public void reveal(Reader in, Writer out) throws IOException {
    StringBuilder word = new StringBuilder();
    char[] block = new char[1 << 13];
    for (int length = in.read(block); length >= 0; length = in.read(block)) {
      StringBuilder done = new StringBuilder();
      for (int i = 0; i < length; i++) {
        word.append(block[i]);
        if (Character.isWhitespace(block[i]) || word.length() == LONGEST_WORD) {
          done.append(reveal(word));
          word.setLength(0);
        }
      }
      out.append(done).flush();
    }
    out.append(reveal(word)).flush();
  }

  @Override
  public void close() {
    codecs.forEach(Codec::close);
  }

  /** The text with each stored path made readable. */
  public String reveal(CharSequence text) {
    return PATH.matcher(text).replaceAll(path -> Matcher.quoteReplacement(readable(path.group())));
  }

  /** Names from the first damaged one on stay as they are. */
  private String readable(String stored) {
    Optional<String> whole = plain(stored);
    if (whole.isPresent()) {
      return whole.get();
    }
    String best = stored;
    for (int end = stored.indexOf('/', 1); end > 0; end = stored.indexOf('/', end + 1)) {
      Optional<String> start = plain(stored.substring(0, end));
      if (start.isEmpty()) {
        break;
      }
      best = start.get() + stored.substring(end);
    }
    return best;
  }

  private Optional<String> plain(String stored) {
    return codecs.stream().map(it -> it.plainPath(stored)).filter(Objects::nonNull).findFirst();
  }
}
