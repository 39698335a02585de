/** The commands. Each parses its options, calls a library and prints; none decides anything. */
package org.securekeeper.admin.cli;
