/** What a host can learn from a data folder: the tree's shape, and what sizes give away. */
package org.securekeeper.admin.exposure;
