/** Reads the command line and zoo.cfg, and refuses a start that would be unsafe. */
@Internal
package org.securekeeper.server.config;

import org.securekeeper.base.Internal;
