package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.securekeeper.cluster.TestClusters;

/** Reads what the docs tell an owner to type. */
public final class Manual {
  private Manual() {}

  /** The first block in this language after the heading. */
  static String block(String page, String heading, String language) throws IOException {
    String text = Files.readString(TestClusters.checkout().resolve("docs/" + page));
    assertThat(text).contains("# " + heading + "\n");
    int fence = text.indexOf("```" + language + "\n", text.indexOf("# " + heading + "\n"));
    return text.substring(text.indexOf('\n', fence) + 1, text.indexOf("\n```", fence) + 1);
  }

  /** Each command's words, without the program's name. */
  public static List<List<String>> commands(String page, String heading) throws IOException {
    return block(page, heading, "sh")
        .lines()
        .map(line -> List.of(line.replaceFirst("^securekeeper ", "").split(" ")))
        .toList();
  }
}
