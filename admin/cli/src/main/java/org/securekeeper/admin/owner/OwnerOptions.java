package org.securekeeper.admin.owner;

/**
 * @deprecated Open the folder with {@link OwnerFolder#open}.
 */
@Deprecated
public final class OwnerOptions extends org.securekeeper.admin.cli.OwnerOptions {}
