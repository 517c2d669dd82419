// It has no vectors, but only the newer instruction set can count bits in one step.
#include <bit>

#include "core/simd.h"
#include "plugins/junction_tree/window.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/junction_tree/window_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mrf::junction_tree::HWY_NAMESPACE {

// top = (middle, c) and middle = (a, b) become top = (middle, b) and middle = (a, c).
void rotate_each(Window& window, double temperature, double most_choices, core::Random& stream) {
  core::Random random = stream;
  const size_t words = window.words;
  const size_t inner_count = window.inner_count;
  const auto scope = [scopes = window.scopes.data(), words](size_t node) { return scopes + node * words; };
  for (size_t position = 0; position < inner_count; ++position) {
    Window::Node& top = window.nodes[position];
    const uint64_t random_bits = random();
    const size_t side = top.children[random_bits & 1] < inner_count ? random_bits & 1 : ~random_bits & 1;
    if (top.children[side] >= inner_count) continue;
    Window::Node& middle = window.nodes[top.children[side]];
    if (middle.maximises != top.maximises) continue;
    const size_t leaving = random_bits >> 1 & 1;
    const uint64_t* a = scope(middle.children[1 - leaving]);
    const uint64_t* b = scope(middle.children[leaving]);
    const uint64_t* c = scope(top.children[1 - side]);
    const uint64_t* above = scope(position);

    double middle_terms = 1;
    double middle_entries = 1;
    double top_terms = 1;
    for (size_t word = 0; word < words; ++word) {
      const uint64_t both = a[word] | c[word];
      const uint64_t kept = both & (b[word] | above[word]);
      middle_terms *= window.powers[word][hwy::PopCount(both)];
      middle_entries *= window.powers[word][hwy::PopCount(kept)];
      top_terms *= window.powers[word][hwy::PopCount(kept | b[word])];
    }
    const double before = node_cost(middle.terms, middle.entries) + node_cost(top.terms, 0);
    const double after = node_cost(middle_terms, middle_entries) + node_cost(top_terms, 0);
    // Nearly exponential: the number of leading zeros, and a fraction.
    const double exponential =
        std::countl_zero(random_bits | 1 << 20) + static_cast<double>(random_bits >> 2 & 255) / 256;
    if (after > before + temperature * exponential * before) continue;
    if (middle_terms > most_choices * middle_entries || top_terms > most_choices * top.entries) continue;

    uint64_t* changed = scope(top.children[side]);
    for (size_t word = 0; word < words; ++word) changed[word] = (a[word] | c[word]) & (b[word] | above[word]);
    std::swap(middle.children[leaving], top.children[1 - side]);
    middle.terms = middle_terms;
    middle.entries = middle_entries;
    top.terms = top_terms;
  }
  stream = random;
}

}  // namespace mrf::junction_tree::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::junction_tree {

void rotate_each(Window& window, double temperature, double most_choices, core::Random& random) {
  MRF_SIMD(rotate_each)(window, temperature, most_choices, random);
}

}  // namespace mrf::junction_tree
#endif
