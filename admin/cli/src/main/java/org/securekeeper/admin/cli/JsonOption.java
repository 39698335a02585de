package org.securekeeper.admin.cli;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Makes an {@link Action} print JSON in place of its lines. */
final class JsonOption {
  @Option(names = "--json", description = "Print JSON, for scripts.")
  boolean given;

  /** These are printed with the verdict and the lines that were said, as one object. */
  final Map<String, Object> facts = new LinkedHashMap<>();

  final List<String> lines = new ArrayList<>();

  /** For a command whose whole result is one value. It is printed in place of the facts. */
  @Nullable Object result;
}
