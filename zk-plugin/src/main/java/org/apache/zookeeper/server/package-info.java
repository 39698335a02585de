/**
 * All that touches ZooKeeper's internals: its classes that we extend, and its members that are not
 * public. The package has ZooKeeper's name to reach those, and so has the one in {@code quorum}.
 * {@link Hooks} says what they ask of the rest of a replica.
 */
package org.apache.zookeeper.server;
