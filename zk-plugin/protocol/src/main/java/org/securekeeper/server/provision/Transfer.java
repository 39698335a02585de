package org.securekeeper.server.provision;

/** The words of a link that the owner dials to a replica. docs/backup.md gives their order. */
public final class Transfer {
  /** "SKT1". The owner says it first in plain, and again inside TLS. */
  public static final int MAGIC = 0x534b5431;

  /** The owner asks for the tree at one zxid. */
  public static final int BACKUP = 1;

  /** The owner is going to send the files of a data folder. */
  public static final int RESTORE = 2;

  /** The replica is to start on those files. */
  public static final int START = 3;

  /** Either side gives up after this long a silence. */
  public static final int PATIENCE_SECONDS = 120;

  private Transfer() {}
}
