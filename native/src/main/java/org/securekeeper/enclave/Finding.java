package org.securekeeper.enclave;

import java.util.Optional;

/**
 * The result of checking one thing that a backend needs.
 *
 * @param subject what was checked
 * @param problem what is missing and how to get it, or empty if all is well
 */
public record Finding(String subject, Optional<String> problem) {}
