package org.securekeeper.admin.policy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.TextFile;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** A YAML file as nodes that know their lines. Scalars stay text, so {@code 007} is a fine name. */
record YamlFile(Path file) {
  private static final char UNDECODED = 0xfffd;
  private static final int MAX_DEPTH = 16;
  private static final LoadSettings SETTINGS =
      LoadSettings.builder()
          .setCodePointLimit(Integer.MAX_VALUE) // TextFile has the limit.
          .setMaxAliasesForCollections(10_000)
          .build();

  record Entry(String name, Node key, Node value) {}

  Node root() {
    try {
      String text = TextFile.read(file);
      checkCharacters(text);
      checkDepth(text);
      return new Compose(SETTINGS)
          .composeString(text)
          .filter(node -> !isEmpty(node))
          .orElseThrow(() -> new CommandException(file + " is empty."));
    } catch (IOException e) {
      throw new CommandException(e.getMessage() + ".", e);
    } catch (MarkedYamlEngineException e) {
      String problem = e.getProblem().strip().replaceFirst("\\.$", "");
      String context = Objects.requireNonNullElse(e.getContext(), "");
      throw mistake(
          line(e.getProblemMark()), ("not valid YAML: " + context).strip() + " " + problem);
    } catch (YamlEngineException e) {
      throw new CommandException(file + " is not valid YAML: " + e.getMessage(), e);
    }
  }

  /** A key with nothing after it counts as an empty mapping. */
  List<Entry> entries(Node node, String expected) {
    if (isEmpty(node)) {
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

  /** One value without brackets counts as a list of one. */
  List<Node> items(Node node) {
    if (node instanceof SequenceNode sequence) {
      return sequence.getValue();
    }
    return isEmpty(node) ? List.of() : List.of(node);
  }

  String text(Node node, String expected) {
    if (node instanceof ScalarNode scalar && !scalar.getValue().isEmpty()) {
      return scalar.getValue();
    }
    throw mistake(node, "expected " + expected);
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

  /** The composer recurses, so deep nesting is refused before it runs. */
  private void checkDepth(String text) {
    int depth = 0;
    for (Event event : new Parse(SETTINGS).parseString(text)) {
      if (event instanceof CollectionStartEvent && ++depth > MAX_DEPTH) {
        throw mistake(line(event.getStartMark()), "nested more than " + MAX_DEPTH + " deep");
      } else if (event instanceof CollectionEndEvent) {
        depth--;
      }
    }
  }

  private static int line(Optional<Mark> mark) {
    return mark.map(Mark::getLine).orElse(0) + 1;
  }

  private static boolean isEmpty(Node node) {
    return node instanceof ScalarNode && node.getTag().equals(Tag.NULL);
  }
}
