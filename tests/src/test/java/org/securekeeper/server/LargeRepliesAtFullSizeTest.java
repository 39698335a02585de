package org.securekeeper.server;

import org.junit.jupiter.api.Tag;

@Tag("long")
class LargeRepliesAtFullSizeTest extends LargeRepliesTest {
  @Override
  int heapMegabytes() {
    return 1024;
  }

  @Override
  int reads() {
    return 500;
  }
}
