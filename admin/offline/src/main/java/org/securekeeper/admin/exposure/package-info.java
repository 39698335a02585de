/** What a host can learn from a data folder: the tree's shape, and what sizes give away. */
@org.securekeeper.base.Internal
package org.securekeeper.admin.exposure;
