// Owns texts that a struct of the C API points to.
#pragma once

#include <string>
#include <vector>

namespace mrf::runtime {

class CTexts {
 public:
  const char* const* assign(std::vector<std::string> texts) {
    texts_ = std::move(texts);
    pointers_.clear();
    for (const std::string& text : texts_) pointers_.push_back(text.c_str());
    return pointers_.data();
  }

 private:
  std::vector<std::string> texts_;
  std::vector<const char*> pointers_;
};

}  // namespace mrf::runtime
