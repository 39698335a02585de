package org.securekeeper.admin.cli;

import picocli.CommandLine.Mixin;

/** A command that needs the owner's folder. */
abstract class OwnerAction extends Action {
  @Mixin OwnerOptions owner;
}
