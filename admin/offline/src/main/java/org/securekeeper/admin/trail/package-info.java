/** What the replicas recorded of their clients. */
package org.securekeeper.admin.trail;
