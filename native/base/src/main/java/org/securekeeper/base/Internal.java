package org.securekeeper.base;

import java.lang.annotation.Documented;

/**
 * Public only so that SecureKeeper's own modules can reach it. It may change in any release, unlike
 * everything else that is public. On a package, this holds for all of its classes.
 */
@Documented
public @interface Internal {}
