package org.securekeeper.admin.policy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.securekeeper.admin.CommandException;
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
  static final int MAX_BYTES = 4 << 20;
  private static final int MAX_DEPTH = 16;
  private static final LoadSettings SETTINGS =
      LoadSettings.builder()
          .setCodePointLimit(MAX_BYTES)
          .setMaxAliasesForCollections(10_000)
          .build();

  record Entry(String name, Node key, Node value) {}

  Node root() {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] content = in.readNBytes(MAX_BYTES + 1);
      if (content.length > MAX_BYTES) {
        throw new CommandException(file + " is larger than " + (MAX_BYTES >> 20) + " MiB.");
      }
      checkDepth(content);
      return new Compose(SETTINGS)
          .composeInputStream(new ByteArrayInputStream(content))
          .filter(node -> !isEmpty(node))
          .orElseThrow(() -> new CommandException(file + " is empty."));
    } catch (NoSuchFileException e) {
      throw new CommandException(file + " does not exist.", e);
    } catch (IOException e) {
      throw new CommandException("Cannot read " + file + ": " + e.getMessage(), e);
    } catch (MarkedYamlEngineException e) {
      throw mistake(e.getProblemMark(), "not valid YAML: " + e.getProblem());
    } catch (YamlEngineException e) {
      throw new CommandException(
          e.getCause() instanceof CharacterCodingException
              ? file + " is not in UTF-8. Save it as UTF-8."
              : file + " is not valid YAML: " + e.getMessage(),
          e);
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
    return mistake(node.getStartMark(), what);
  }

  private CommandException mistake(Optional<Mark> mark, String what) {
    return new CommandException("%s, line %d: %s.".formatted(file, line(mark), what));
  }

  /** The composer recurses, so deep nesting is refused before it runs. */
  private void checkDepth(byte[] content) {
    int depth = 0;
    for (Event event : new Parse(SETTINGS).parseInputStream(new ByteArrayInputStream(content))) {
      if (event instanceof CollectionStartEvent && ++depth > MAX_DEPTH) {
        throw mistake(event.getStartMark(), "nested more than " + MAX_DEPTH + " deep");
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
