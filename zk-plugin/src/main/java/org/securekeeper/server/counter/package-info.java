/** The counter hook, which names sequential nodes and limits ephemerals on the leader. */
@Internal
package org.securekeeper.server.counter;

import org.securekeeper.base.Internal;
