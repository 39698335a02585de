/** What operators learn of a replica: its counts, its warnings, and why it has ended. */
package org.securekeeper.server.monitor;
