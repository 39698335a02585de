package org.securekeeper.bench;

import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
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
      List<Load> loads = deployments.stream().map(d -> d.load(row, 0)).toList();
      long turns = Math.max(1, half.dividedBy(WARM_UP_TURN));
      for (int turn = 1; turn <= turns; turn++) {
        progress.step("turn " + turn + " of " + turns);
        loads.forEach(load -> load.run(half.dividedBy(turns)));
      }
      loads.forEach(Load::close);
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
        entrants.add(new Entrant(deployment, deployment.load(row, pace), new ArrayList<>()));
      }
    }
    progress.step("warming up");
    for (int round = 0; round < Math.max(1, method.rounds() / 3); round++) {
      entrants.forEach(entrant -> entrant.measure(method.roundLength()));
    }
    awaitQuiet(method.roundLength().multipliedBy(2));
    for (int round = 1; round <= method.rounds(); round++) {
      progress.step("round " + round + " of " + method.rounds());
      entrants.forEach(entrant -> entrant.rounds.add(entrant.measure(length)));
      Collections.rotate(entrants, -1); // Nobody always runs first.
    }
    Map<Contender, List<Round>> rounds = new EnumMap<>(Contender.class);
    entrants.forEach(entrant -> rounds.put(entrant.deployment.system(), entrant.rounds));
    Comparison result = new Comparison(row, rounds);
    if (result.errors() == 0) { // Else the run ends here, and clearing up could hide why.
      entrants.forEach(entrant -> entrant.load.close());
    }
    return result;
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
    return deployments.stream().map(Deployment::cpuTime).reduce(ownCpuTime(), Duration::plus);
  }

  private static Duration ownCpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  @Override
  public void close() throws IOException {
    try {
      IOConsumer.forAll(Deployment::close, deployments);
    } finally {
      thread.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
  }

  private record Entrant(Deployment deployment, Load load, List<Round> rounds) {
    /** Runs from idle to idle, so the time and the CPU belong to exactly the counted operations. */
    Round measure(Duration length) {
      load.prepare(length);
      Duration server = deployment.cpuTime();
      Duration own = ownCpuTime();
      long start = System.nanoTime();
      Tally tally = load.run(length);
      return new Round(
          tally.operations(),
          tally.errors(),
          (System.nanoTime() - start) / 1e9,
          tally.percentileMillis(50),
          tally.percentileMillis(99),
          deployment.cpuTime().minus(server).toNanos() / 1e9,
          ownCpuTime().minus(own).toNanos() / 1e9);
    }
  }
}
