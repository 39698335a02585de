package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.Table;
import org.securekeeper.enclave.NitroImage;
import org.securekeeper.enclave.NitroKernel;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "image",
    description = {
      "Write the image of an AWS Nitro enclave, and print its measurement.",
      "The same release, kernel and modules give the same bytes."
    })
final class ImageCommand extends Action {
  @Mixin JsonOption json;

  @Option(
      names = "--kernel",
      required = true,
      paramLabel = "FILE",
      description = "A bzImage for x86-64, such as AWS's.")
  Path kernel;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The kernel's configuration. Default: the kernel's path with .config added.")
  @Nullable Path config;

  @Option(
      names = "--module",
      paramLabel = "FILE",
      description = "A module to load, such as nsm.ko. Name each after those that it needs.")
  List<Path> modules = new ArrayList<>();

  @Option(names = "--out", required = true, paramLabel = "FILE", description = "A new file.")
  Path out;

  @Override
  void run() throws IOException {
    NitroImage image;
    try {
      Path options = Objects.requireNonNullElse(config, Path.of(kernel + ".config"));
      image = NitroImage.of(new NitroKernel(kernel, options, modules));
    } catch (IllegalArgumentException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
    if (Files.exists(out)) {
      throw new CommandException(out + " exists already. Delete it, or choose another --out.");
    }
    Files.write(out, image.encoded());
    String measurement = HexFormat.of().formatHex(image.measurement());
    List<String> pcrs = image.pcrs().stream().map(HexFormat.of()::formatHex).toList();
    json.facts.put("measurement", measurement);
    json.facts.put("pcrs", pcrs);
    Table table = new Table("Measurement:", measurement);
    for (int index = 0; index < pcrs.size(); index++) {
      table.add("PCR" + index + ":", pcrs.get(index));
    }
    say(table);
  }
}
