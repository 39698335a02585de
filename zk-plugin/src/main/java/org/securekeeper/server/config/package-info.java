/** Reads the command line and zoo.cfg, and refuses a start that would be unsafe. */
package org.securekeeper.server.config;
