package org.securekeeper.admin.policy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.SafeText;
import org.securekeeper.evidence.TextFile;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.composer.Composer;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.representer.StandardRepresenter;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/**
 * A YAML file as nodes that know their lines. Scalars stay text, so {@code 007} is a fine name.
 *
 * @param maxPaths how many values may start with a slash
 */
record YamlFile(Path file, int maxPaths) {
  private static final char UNDECODED = 0xfffd;
  private static final int MAX_DEPTH = 16;
  private static final int MAX_CHARS = 4096;
  private static final int MAX_VALUES = 400_000;

  /** Any other name may be a list without its brackets, or hold a stray dash, quote or comment. */
  static final Pattern PLAIN_NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_.@:+=/-]*");

  private static final Pattern NOTHING = Pattern.compile("(?i)|~|null|nil|none|false|no|off");

  record Entry(String name, Node key, Node value) {}

  Node root() {
    try {
      String text = TextFile.read(file);
      checkCharacters(text);
      LoadSettings settings =
          LoadSettings.builder()
              .setCodePointLimit(Integer.MAX_VALUE) // TextFile has the limit.
              .setBufferSize(text.length() + 2) // Each refill copies all of an unfinished value.
              .setMaxAliasesForCollections(10_000)
              .build();
      return new Composer(settings, new BoundedParser(settings, text))
          .getSingleNode()
          .filter(node -> !isNothing(node))
          .orElseThrow(
              () ->
                  new CommandException(file + " is empty. Check its name, or write its sections."));
    } catch (IOException e) {
      throw new CommandException(e.getMessage() + ". Check the file's name and its size.", e);
    } catch (MarkedYamlEngineException e) {
      String problem = e.getProblem().strip().replaceFirst("\\.$", "");
      String context = Objects.requireNonNullElse(e.getContext(), "");
      throw mistake(
          line(e.getProblemMark()), ("not valid YAML: " + context).strip() + " " + problem);
    } catch (YamlEngineException e) {
      throw new CommandException(file + " is not valid YAML: " + e.getMessage(), e);
    }
  }

  List<Entry> entries(Node node, String expected) {
    if (items(node).isEmpty()) {
      return List.of();
    }
    if (!(node instanceof MappingNode mapping)) {
      throw mistake(node, "expected " + expected);
    }
    List<Entry> entries = new ArrayList<>();
    Map<String, Node> seen = new HashMap<>();
    for (NodeTuple tuple : mapping.getValue()) {
      String name = text(tuple.getKeyNode(), "a name");
      Node first = seen.putIfAbsent(name, tuple.getKeyNode());
      if (first != null) {
        throw mistake(
            tuple.getKeyNode(),
            "'%s' is already on line %d".formatted(name, line(first.getStartMark())));
      }
      entries.add(new Entry(name, tuple.getKeyNode(), tuple.getValueNode()));
    }
    return entries;
  }

  /** The keys of a mapping, in lower case. Any other than those allowed is a mistake. */
  Map<String, Entry> fields(Node node, List<String> allowed) {
    String choices = String.join(", ", allowed);
    Map<String, Entry> fields = new HashMap<>();
    for (Entry entry : entries(node, "keys out of " + choices)) {
      String key = entry.name().toLowerCase(Locale.ROOT);
      if (!allowed.contains(key)) {
        throw mistake(
            entry.key(), "unknown key '%s'; expected one of %s".formatted(entry.name(), choices));
      }
      if (fields.put(key, entry) != null) {
        throw mistake(entry.key(), "'" + key + "' is given twice");
      }
    }
    return fields;
  }

  /**
   * One value without brackets counts as a list of one. No value is a mistake: it is what a
   * template or a stray comment leaves, and an empty list takes rights or protection away.
   */
  List<Node> items(Node node) {
    if (node instanceof SequenceNode sequence) {
      return sequence.getValue();
    }
    if (isNothing(node)) {
      throw mistake(node, "a value is missing. Give one, or write [] if you mean none");
    }
    return List.of(node);
  }

  /** A client's name. Unless {@code mayBeQuoted}, not even quotes let an unusual one pass. */
  String name(Node node, boolean mayBeQuoted) {
    String name = text(node, "a name");
    if (!(mayBeQuoted && isQuoted(node)) && !PLAIN_NAME.matcher(name).matches()) {
      throw mistake(
          node,
          "'%s' is not one plain name. Write a list as [a, b], and in it put an unusual name in quotes"
              .formatted(name));
    }
    return name;
  }

  String text(Node node, String expected) {
    if (node instanceof ScalarNode scalar && !scalar.getValue().isEmpty()) {
      return scalar.getValue();
    }
    throw mistake(node, "expected " + expected);
  }

  static boolean isQuoted(Node node) {
    return node instanceof ScalarNode scalar
        && EnumSet.of(ScalarStyle.SINGLE_QUOTED, ScalarStyle.DOUBLE_QUOTED)
            .contains(scalar.getScalarStyle());
  }

  /** Writes mappings as blocks and lists in brackets, with quotes wherever the pattern is found. */
  static String dump(Object value, Pattern quoted) {
    DumpSettings settings =
        DumpSettings.builder()
            .setSplitLines(false)
            .setUseUnicodeEncoding(SafeText.unseen(value.toString()).isEmpty())
            .build();
    var representer =
        new StandardRepresenter(settings) {
          @Override
          protected Node representScalar(Tag tag, String text, ScalarStyle style) {
            boolean quote = quoted.matcher(text).find();
            return super.representScalar(tag, text, quote ? ScalarStyle.DOUBLE_QUOTED : style);
          }

          @Override
          protected Node representMapping(Tag tag, Map<?, ?> mapping, FlowStyle style) {
            return super.representMapping(tag, mapping, FlowStyle.BLOCK);
          }
        };
    return new Dump(settings, representer).dumpToString(value);
  }

  CommandException tooManyPaths(Optional<Mark> at) {
    return mistake(line(at), "a policy has at most " + maxPaths + " rules");
  }

  CommandException mistake(Node node, String what) {
    return mistake(line(node.getStartMark()), what);
  }

  private CommandException mistake(int line, String what) {
    return new CommandException("%s, line %d: %s.".formatted(file, line, what));
  }

  /** The parser names no line for these, and a wrongly decoded name would match no client. */
  private void checkCharacters(String text) {
    List<String> lines = text.lines().toList();
    for (int i = 0; i < lines.size(); i++) {
      if (lines.get(i).indexOf(UNDECODED) >= 0 && !lines.get(i).strip().startsWith("#")) {
        throw mistake(i + 1, "the text is not in UTF-8. Save the file as UTF-8");
      }
      if (lines.get(i).chars().anyMatch(c -> c != '\t' && Character.isISOControl(c))) {
        throw mistake(i + 1, "there is a control character. Save the file as UTF-8 text");
      }
    }
  }

  /** Stops at the first limit that is passed, before the rest is read or the composer recurses. */
  private final class BoundedParser extends ParserImpl {
    private final int[] source;
    private int depth;
    private int values;
    private int paths;
    private boolean namesAFile;

    BoundedParser(LoadSettings settings, String text) {
      super(settings, new StreamReader(settings, text));
      source = text.codePoints().toArray();
    }

    @Override
    public Event next() {
      Event event = super.next();
      Optional<Mark> at = event.getStartMark();
      if (event instanceof CollectionStartEvent && ++depth > MAX_DEPTH) {
        throw mistake(line(at), "nested more than " + MAX_DEPTH + " deep");
      } else if (event instanceof CollectionEndEvent) {
        depth--;
      } else if (++values > MAX_VALUES) {
        throw mistake(line(at), "a policy has at most " + MAX_VALUES + " names and values");
      } else if (event instanceof ScalarEvent scalar) {
        String text = scalar.getValue();
        if (text.length() > MAX_CHARS) {
          throw mistake(line(at), "a path or name has at most " + MAX_CHARS + " characters");
        } else if (text.startsWith("/") && !namesAFile && ++paths > maxPaths) {
          throw tooManyPaths(at);
        }
        checkSeen(scalar);
        namesAFile = text.equalsIgnoreCase("ca") || text.equalsIgnoreCase("certificate");
      }
      return event;
    }

    /** Goes by the source, where an escape in double quotes is there for all to see. */
    private void checkSeen(ScalarEvent scalar) {
      int start = scalar.getStartMark().orElseThrow().getIndex();
      int end = scalar.getEndMark().orElseThrow().getIndex();
      Optional<String> unseen =
          SafeText.unseen(new String(source, start, end - start).replaceAll("[\r\n]\\s*", " "));
      if (unseen.isPresent()) {
        throw mistake(
            line(scalar.getStartMark()),
            "there is %s. Type the value again, or write that as an escape in double quotes"
                .formatted(unseen.get()));
      }
    }
  }

  private static int line(Optional<Mark> mark) {
    return mark.map(Mark::getLine).orElse(0) + 1;
  }

  private static boolean isNothing(Node node) {
    return node instanceof ScalarNode scalar
        && NOTHING.matcher(scalar.getValue().strip()).matches();
  }
}
