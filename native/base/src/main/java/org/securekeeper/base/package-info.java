/** The few small things that every module needs. It depends on nothing but the JDK. */
package org.securekeeper.base;
