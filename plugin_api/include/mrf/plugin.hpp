// A plugin in C++ is one class, and one line:
//
//   class Mine {
//    public:
//     static constexpr const char* kName = "mine";
//     static constexpr const char* kVersion = "1.0";
//     static constexpr const char* kSummary = "What it does, in one line";
//     static constexpr std::array kOptions = {mrf::plugin::flag_option(...)};  // If it has any.
//     ...the members of mrf::plugin::Backend, or of mrf::plugin::Trainer...
//   };
//
//   const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<Mine>(); }
#pragma once

#include <array>
#include <string_view>

#include "mrf/plugin.h"
#include "mrf/plugin/inference.hpp"
#include "mrf/plugin/options.hpp"
#include "mrf/plugin/training.hpp"

namespace mrf::plugin {
namespace detail {

template <class T>
const mrf_option* declared_option([[maybe_unused]] uint32_t index) {
  if constexpr (requires { T::kOptions; }) {
    if (index < T::kOptions.size()) return &T::kOptions[index];
  }
  return nullptr;
}

template <class T>
const void* find_interface(const char* id) {
  if constexpr (Backend<T>) {
    static constexpr mrf_inference kInference = Inference<T>::interface();
    if (std::string_view(id) == MRF_INFERENCE_ID) return &kInference;
    if constexpr (requires { requires T::kTakesFactorWeights; }) {
      if (std::string_view(id) == MRF_WEIGHTED_INFERENCE_ID) return &kInference;
    }
  }
  if constexpr (Trainer<T>) {
    static constexpr mrf_training kTraining = Training<T>::interface();
    if (std::string_view(id) == MRF_TRAINING_ID) return &kTraining;
  }
  return nullptr;
}

}  // namespace detail

template <class T>
requires Backend<T> || Trainer<T>
const mrf_plugin* entry() {
  static constexpr mrf_plugin kPlugin = {
      sizeof(mrf_plugin), T::kName, T::kVersion, T::kSummary, detail::declared_option<T>, detail::find_interface<T>,
  };
  return &kPlugin;
}

}  // namespace mrf::plugin
