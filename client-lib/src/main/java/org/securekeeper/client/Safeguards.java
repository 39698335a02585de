package org.securekeeper.client;

import io.netty.channel.Channel;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.ssl.SslHandler;
import java.time.InstantSource;
import java.util.function.Consumer;

/**
 * What every connection to a replica gets on top of TLS, in this library and in the proxy alike.
 *
 * @param leastValue see {@link EnclaveTls.Builder#padWrites}
 */
record Safeguards(int leastValue) {
  /** No request may have been written yet. {@code leaving} hears why it is closed. */
  void addTo(Channel channel, int maxRequest, Consumer<String> leaving) {
    ChannelPipeline pipeline = channel.pipeline();
    String tls = pipeline.context(SslHandler.class).name();
    if (leastValue > 0) {
      pipeline.addAfter(tls, null, new RequestPadding(leastValue, maxRequest));
    }
    pipeline.addAfter(tls, null, new Lease(System::nanoTime, leaving));
    pipeline.addAfter(
        tls,
        null,
        new CertificateEnd(
            InstantSource.system(), end -> leaving.accept("its certificate ends at " + end)));
  }
}
