import java.lang.reflect.Method;
import java.util.Properties;
import org.securekeeper.admin.Main;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.server.Settings;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;

/**
 * Prints the commands, options and zoo.cfg keys of the release on the class path, one to a line.
 */
public final class Surface {
  public static void main(String[] args) throws ReflectiveOperationException {
    Method root = Main.class.getDeclaredMethod("commandLine");
    root.setAccessible(true);
    print("securekeeper", ((CommandLine) root.invoke(null)).getCommandSpec());

    Properties unknown = new Properties();
    unknown.setProperty("zookeeper.securekeeper.unknown", "1");
    try {
      Settings.from(unknown);
    } catch (ExplainedException refusal) {
      for (String key : refusal.getMessage().replaceAll(".*\\[|].*", "").split(", ")) {
        System.out.println("setting " + key);
      }
    }
  }

  private static void print(String name, CommandSpec command) {
    System.out.println(name);
    command.optionsMap().forEach((flag, option) -> print(name, flag, option));
    command.positionalParameters().forEach(word -> print(name, "word " + word.index(), word));
    command.subcommands().forEach((word, sub) -> print(name + " " + word, sub.getCommandSpec()));
  }

  private static void print(String command, String name, ArgSpec argument) {
    String takes = command + " takes " + name + (argument.arity().max() > 0 ? " VALUE" : "");
    System.out.println(takes);
    if (argument.isMultiValue()) {
      System.out.println(takes + " many times");
    }
    if (argument.required() && argument.group() == null) {
      System.out.println(command + " requires " + name);
    }
  }
}
