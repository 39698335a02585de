/** Finds out whether a backend works on this host, and says why not. */
@org.securekeeper.base.Internal
package org.securekeeper.admin.doctor;
