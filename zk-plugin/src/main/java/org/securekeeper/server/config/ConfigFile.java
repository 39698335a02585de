package org.securekeeper.server.config;

import java.io.IOException;
import java.util.Properties;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig.ConfigException;

/** zoo.cfg as ZooKeeper reads it, except that a byte order mark does not hide the first key. */
public final class ConfigFile extends QuorumPeerConfig {
  @Override
  public void parseProperties(Properties file) throws IOException, ConfigException {
    for (String key : file.stringPropertyNames()) {
      String typed = OwnKeys.asTyped(key);
      if (typed.startsWith("\uFEFF")) {
        file.putIfAbsent(typed.substring(1), file.remove(key));
      }
    }
    super.parseProperties(file);
  }
}
