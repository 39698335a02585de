package org.securekeeper.bench;

import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.function.IOConsumer;
import org.apache.zookeeper.common.NettyUtils;

/** Systems that run side by side and take turns: all but one are idle at any time. */
final class Stage implements AutoCloseable {
  private static final List<Row> WARM_UP =
      List.of(Plan.SYNC.with(new Clients(50, 1)), Plan.PIPELINED);
  private static final Duration WARM_UP_TURN = Duration.ofMillis(1500);
  private static final Duration QUIET_SAMPLE = Duration.ofMillis(100);
  private static final Duration QUIET_CPU = Duration.ofMillis(30);

  private final EventLoopGroup thread = NettyUtils.newNioOrEpollEventLoopGroup(1);
  private final List<Deployment> deployments = new ArrayList<>();
  private final IdentityHashMap<Deployment, Meter> meters = new IdentityHashMap<>();
  private final Method method;
  private final Progress progress;

  Stage(Method method, Progress progress) {
    this.method = method;
    this.progress = progress;
  }

  List<Deployment> start(List<Contender> systems, int replicas, Path folder)
      throws IOException, InterruptedException {
    progress.say("Starting " + systems + (replicas == 1 ? "" : " with " + replicas + " replicas"));
    for (Contender system : systems) {
      deployments.add(Deployment.launch(system, replicas, method, folder, thread.next()));
    }
    for (Deployment deployment : deployments) {
      deployment.cluster().startAll();
    }
    return List.copyOf(deployments);
  }

  /** Runs in turns, since a JVM goes on compiling while the others have theirs. */
  void warmUp(int replicas) throws InterruptedException {
    Duration half = method.warmUp().multipliedBy(replicas).dividedBy(2);
    for (Row row : half.isZero() ? List.<Row>of() : WARM_UP) {
      progress.say("Warming up with " + row);
      List<Entrant> entrants = deployments.stream().map(d -> enter(d, row, 0)).toList();
      long turns = Math.max(1, half.dividedBy(WARM_UP_TURN));
      for (int turn = 1; turn <= turns; turn++) {
        progress.step("turn " + turn + " of " + turns);
        entrants.forEach(entrant -> entrant.practise(half.dividedBy(turns)));
      }
      entrants.forEach(entrant -> entrant.load.close());
    }
    awaitQuiet(half);
  }

  /** Rounds that are thrown away while the compilers adapt, and then those that count. */
  Comparison compare(Row row, List<Contender> systems, double pace) throws InterruptedException {
    // A tail needs more samples than a mean.
    Duration length = method.roundLength().multipliedBy(row.workload() == Workload.LATENCY ? 2 : 1);
    List<Entrant> entrants = new ArrayList<>();
    for (Deployment deployment : deployments) {
      if (systems.contains(deployment.system())) {
        progress.step("setting up " + deployment.system());
        entrants.add(enter(deployment, row, pace));
      }
    }
    progress.step("warming up");
    for (int round = 0; round < Math.max(1, method.rounds() / 3); round++) {
      entrants.forEach(entrant -> entrant.practise(method.roundLength()));
    }
    awaitQuiet(method.roundLength().multipliedBy(2));
    for (int round = 1; round <= method.rounds(); round++) {
      progress.step("round " + round + " of " + method.rounds());
      entrants.forEach(entrant -> entrant.measure(length));
      Collections.rotate(entrants, -1); // Nobody always runs first.
    }
    Map<Contender, List<Round>> rounds = new EnumMap<>(Contender.class);
    entrants.forEach(entrant -> rounds.put(entrant.system, entrant.rounds));
    Comparison result = new Comparison(row, rounds);
    if (result.errors() == 0) { // Else the run ends here, and clearing up could hide why.
      entrants.forEach(entrant -> entrant.load.close());
    }
    return result;
  }

  private Entrant enter(Deployment deployment, Row row, double pace) {
    Meter meter = meters.computeIfAbsent(deployment, d -> new Meter(d::cpuTime));
    return new Entrant(deployment.system(), meter, deployment.load(row, pace), new ArrayList<>());
  }

  /** Lets the compilers finish. */
  private void awaitQuiet(Duration limit) throws InterruptedException {
    for (long left = limit.dividedBy(QUIET_SAMPLE); left > 0; left--) {
      Duration before = allCpuTime();
      Thread.sleep(QUIET_SAMPLE.toMillis());
      if (allCpuTime().minus(before).compareTo(QUIET_CPU) <= 0) {
        return;
      }
    }
  }

  private Duration allCpuTime() {
    return deployments.stream().map(Deployment::cpuTime).reduce(Meter.ownCpuTime(), Duration::plus);
  }

  @Override
  public void close() throws IOException {
    try {
      IOConsumer.forAll(Deployment::close, deployments);
    } finally {
      thread.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
  }

  private record Entrant(Contender system, Meter meter, Load load, List<Round> rounds) {
    void practise(Duration length) {
      meter.practise(load, length);
    }

    void measure(Duration length) {
      rounds.add(meter.measure(load, length));
    }
  }
}
