package org.securekeeper.sgx;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs in the pass on {@code sgx-sim}, which the build adds when {@code SGX_SDK} is set. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfSystemProperty(named = "securekeeper.test.backend", matches = "sgx-sim")
@interface OnSimulator {}
