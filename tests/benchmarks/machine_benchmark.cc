// The limits of this machine, which no kernel can pass: arithmetic, reading from each level of memory, and latency.
#include <benchmark/benchmark.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <random>
#include <span>
#include <utility>
#include <vector>

#ifdef __x86_64__
#define MRF_WIDE [[gnu::target("avx2,fma")]]
#else
#define MRF_WIDE
#endif

namespace {

using Doubles [[gnu::vector_size(32)]] = double;
using Words [[gnu::vector_size(32)]] = uint64_t;

constexpr int kSteps = 1 << 16;
constexpr int kStreams = 12;  // Independent results, enough to hide each one's latency, and few enough for registers.
constexpr int64_t kBeyondCaches = int64_t{512} << 20;

// An item is one lane's multiplication and addition.
MRF_WIDE void multiply_add(benchmark::State& state) {
  Doubles values[kStreams];
  for (int i = 0; i < kStreams; ++i) values[i] = Doubles{} + i;
  for ([[maybe_unused]] auto iteration : state) {
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
      for (Doubles& value : values) value = value * 0.999 + 0.5;
    }
    benchmark::DoNotOptimize(values);
  }
  state.SetItemsProcessed(state.iterations() * kSteps * kStreams * 4);
}
BENCHMARK(multiply_add);

// An item is an addition or an exclusive or of a whole vector.
MRF_WIDE void integers(benchmark::State& state) {
  Words values[kStreams];
  for (uint64_t i = 0; i < kStreams; ++i) values[i] = Words{1, 2, 3, 4} + i;
  for ([[maybe_unused]] auto iteration : state) {
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 6
      for (int i = 0; i < kStreams; i += 2) {
        values[i] += values[i + 1];
        values[i + 1] ^= values[i];
      }
    }
    benchmark::DoNotOptimize(values);
  }
  state.SetItemsProcessed(state.iterations() * kSteps * kStreams);
}
BENCHMARK(integers);

// An item is a byte. Each thread has its own array.
MRF_WIDE void stream(benchmark::State& state, int64_t bytes) {
  struct alignas(64) Block {
    Words words[4];
  };
  const std::vector<Block> blocks(bytes / sizeof(Block), {{Words{1, 2, 3, 4}}});
  for ([[maybe_unused]] auto iteration : state) {
    Words even = {};
    Words odd = {};
    for (const Block& block : blocks) {
      even += block.words[0] ^ block.words[2];
      odd += block.words[1] ^ block.words[3];
    }
    const Words sum = even + odd;
    benchmark::DoNotOptimize(sum[0] + sum[1] + sum[2] + sum[3]);
  }
  state.SetItemsProcessed(state.iterations() * bytes);
}

// A part of the cache, since other things live there too, and a virtual machine shares the last level.
int64_t part_of_cache(int level, int64_t divisor) {
  for (const auto& cache : benchmark::CPUInfo::Get().caches) {
    if (cache.level == level) return cache.size / divisor;
  }
  return kBeyondCaches;
}
BENCHMARK_CAPTURE(stream, l2, part_of_cache(2, 2));
BENCHMARK_CAPTURE(stream, l3, part_of_cache(3, 8));
BENCHMARK_CAPTURE(stream, memory, kBeyondCaches)->Iterations(8);
BENCHMARK_CAPTURE(stream, together, kBeyondCaches)->Iterations(8)->Threads(2)->UseRealTime();

// An item is a read whose address is the value of the one before. Sattolo's shuffle makes one cycle of all the lines.
void chase(benchmark::State& state, int64_t bytes, int pages) {
  struct alignas(64) Line {
    size_t next;
  };
  constexpr size_t kHugePage = 2 << 20;
  const size_t room = (bytes / kHugePage + 1) * kHugePage;
  const std::unique_ptr<Line, decltype(&std::free)> memory(static_cast<Line*>(std::aligned_alloc(kHugePage, room)),
                                                           std::free);
  madvise(memory.get(), room, pages);
  const std::span lines(memory.get(), bytes / sizeof(Line));
  lines[0].next = 0;
  std::mt19937_64 random(1);
  for (size_t i = 1; i < lines.size(); ++i) lines[i].next = std::exchange(lines[random() % i].next, i);
  size_t at = 0;
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(at = lines[at].next);
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK_CAPTURE(chase, l3, part_of_cache(3, 8), MADV_NOHUGEPAGE);
BENCHMARK_CAPTURE(chase, memory, kBeyondCaches / 2, MADV_NOHUGEPAGE)->Iterations(1'000'000);
BENCHMARK_CAPTURE(chase, huge_pages, kBeyondCaches / 2, MADV_HUGEPAGE)->Iterations(1'000'000);

}  // namespace
