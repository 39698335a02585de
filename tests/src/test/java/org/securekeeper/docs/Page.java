package org.securekeeper.docs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.ext.heading.anchor.IdGenerator;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;

/** A Markdown file, parsed as GitHub shows it. */
record Page(Node document) {
  static Page read(Path file) throws IOException {
    Parser parser = Parser.builder().extensions(List.of(TablesExtension.create())).build();
    return new Page(parser.parse(Files.readString(file)));
  }

  static String text(Node node) {
    return TextContentRenderer.builder().build().render(node);
  }

  /** The top-level paragraphs, code blocks and so on, in order. */
  List<Node> blocks() {
    return children(document).toList();
  }

  /** Where its links and images point. */
  List<String> destinations() {
    return Stream.concat(
            all(Link.class).map(Link::getDestination), all(Image.class).map(Image::getDestination))
        .toList();
  }

  List<String> anchors() {
    IdGenerator ids = IdGenerator.builder().build();
    return all(Heading.class).map(heading -> ids.generateId(text(heading).strip())).toList();
  }

  private <T extends Node> Stream<T> all(Class<T> kind) {
    return tree(document).filter(kind::isInstance).map(kind::cast);
  }

  private static Stream<Node> tree(Node node) {
    return Stream.concat(Stream.of(node), children(node).flatMap(Page::tree));
  }

  private static Stream<Node> children(Node node) {
    return Stream.iterate(node.getFirstChild(), Objects::nonNull, Node::getNext);
  }
}
