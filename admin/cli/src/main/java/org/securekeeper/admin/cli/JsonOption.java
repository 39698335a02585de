package org.securekeeper.admin.cli;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** Makes an {@link Action} print one object: its facts, its verdict and the lines that it said. */
final class JsonOption {
  @Option(names = "--json", description = "For scripts.")
  boolean given;

  final Map<String, Object> facts = new LinkedHashMap<>();
  final List<String> lines = new ArrayList<>();
}
