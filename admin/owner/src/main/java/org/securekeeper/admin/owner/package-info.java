/**
 * The cluster's owner, as a library. Nothing here prints or reads a command line. A failure that a
 * person can put right is a {@link org.securekeeper.admin.CommandException}.
 *
 * <ul>
 *   <li>{@link OwnerFolder} makes and opens the folder that holds the {@link OwnerState}.
 *   <li>{@link Enrolments} adds and removes replicas.
 *   <li>{@link AttestationService} gives them keys over the network, and {@link Provisioning} in
 *       files.
 *   <li>{@link Issuer} issues clients.
 *   <li>{@link Rollout} rotates keys, revokes clients and applies a policy.
 *   <li>{@link ClusterStatus} says what each replica has.
 * </ul>
 */
package org.securekeeper.admin.owner;
