package org.securekeeper.standin;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Needs a {@link RehearsalMachine}, and so two things of Intel's that no package registry has. */
@Retention(RetentionPolicy.RUNTIME)
@OnStandIns
@EnabledIfEnvironmentVariable(
    named = "SGX_SDK",
    matches = ".+",
    disabledReason = "The rehearsal needs the SGX SDK, named by SGX_SDK: see docs/testing.md.")
@EnabledIfEnvironmentVariable(
    named = "SGX_RUNTIME",
    matches = ".+",
    disabledReason =
        "The rehearsal needs Intel's hardware runtime, named by SGX_RUNTIME: see docs/testing.md.")
public @interface OnRehearsal {}
