/** Finds out whether a backend works on this host, and says why not. */
package org.securekeeper.admin.doctor;
