/** The counter hook, which names sequential nodes and limits ephemerals on the leader. */
package org.securekeeper.server.counter;
