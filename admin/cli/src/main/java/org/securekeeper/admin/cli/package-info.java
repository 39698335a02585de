/** The commands. Each parses its options, calls a library and prints; none decides anything. */
@org.securekeeper.base.Internal
package org.securekeeper.admin.cli;
