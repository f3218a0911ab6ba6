// Spreads a grid's clusters over the cores.

#include "Simulator/Machine.h"

#include "llvm/Support/ThreadPool.h"

#include <chrono>

using namespace llvm;
using namespace graft::sim;

namespace {

/// Hands out a grid's clusters in order. Every one before one that fails still
/// runs to its end, so the first error is the same on any number of cores.
class ClusterQueue {
public:
  explicit ClusterQueue(const Grid &grid)
      : count(product_of(grid.size) / product_of(grid.kernel->clusterSize)),
        end(count) {}

  bool isEmpty() const { return next >= end; }
  double getShareDone() const { return double(next) / count; }

  /// Returns false if `cluster` is to run no more.
  bool runNext(Cluster &cluster) {
    int64_t turn = next++;
    if (turn >= end)
      return false;
    std::optional<Fault> found =
        cluster.run(cluster.grid.isReversed ? count - 1 - turn : turn);
    if (!found && cluster.output.empty())
      return true;
    std::scoped_lock lock(mutex);
    outputs[turn] = cluster.output;
    if (found && turn < end) {
      end = turn + 1;
      fault.emplace(*found);
    }
    return !found;
  }

  Error report() {
    for (auto &[turn, text] : outputs)
      if (turn < end)
        outs() << text;
    outs().flush();
    return fault ? make_error<Fault>(*fault) : Error::success();
  }

private:
  const int64_t count;
  std::atomic<int64_t> next = 0;
  std::atomic<int64_t> end;
  std::mutex mutex;
  std::map<int64_t, std::string> outputs;
  std::optional<Fault> fault;
};

} // namespace

Error graft::sim::runGrid(const Grid &grid,
                          function_ref<Error(double)> prepare) {
  ClusterQueue queue(grid);
  std::vector<std::unique_ptr<Cluster>> clusters(1);
  if (Error error = Cluster::create(grid).moveInto(clusters.front()))
    return error;

  // A short launch stays on one core, where its blocks are strictly in order.
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  auto getSeconds = [&] {
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  while (getSeconds() < 0.02 && queue.runNext(*clusters.front()))
    ;
  if (queue.isEmpty())
    return queue.report();
  if (Error error = prepare(getSeconds() * (1 / queue.getShareDone() - 1)))
    return error;

  DefaultThreadPool pool;
  while (clusters.size() < pool.getMaxConcurrency())
    if (Error error = Cluster::create(grid).moveInto(clusters.emplace_back()))
      return error;
  for (Cluster &cluster : make_pointee_range(clusters))
    pool.async([&] {
      while (queue.runNext(cluster))
        ;
    });
  pool.wait();
  return queue.report();
}
