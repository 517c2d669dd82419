// An input that the model does not know is ignored. This notices one that it knows in another spelling, as
// "sunny:True" from a dict is "sunny=TRUE" from a file.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "host/crf/dictionary.h"

namespace mrf::runtime::crf {

// The same for a node's attribute, if only its first ':' or '=' is at fault.
std::optional<std::string> warning_for_separator(std::string_view name, const Dictionary& dictionary);

class Misspellings {
 public:
  // A sentence, if the name is not one of the dictionary's and is like one.
  std::optional<std::string> warning_for(std::string_view name, const Dictionary& dictionary);

 private:
  // By loose spelling, and for an attribute of a category also by its column. It is filled when first needed.
  std::unordered_multimap<std::string, std::string_view> known_;
};

}  // namespace mrf::runtime::crf
