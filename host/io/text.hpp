#pragma once

// Small pieces that the readers of text share.

#include <optional>
#include <string>
#include <string_view>

namespace syncline::io {

std::string to_lower(std::string text);

std::string_view trim(std::string_view text);

std::string_view without_byte_order_mark(std::string_view text);

/// Removes the first line from `text` and returns it, without its ending.
std::string_view take_line(std::string_view& text);

/// Removes the first word from `text` and returns it. Empty at the end.
std::string_view take_word(std::string_view& text);

/// The number that is all of `text`, in any locale. "nan" and "inf" count as numbers.
std::optional<double> parse_number(std::string_view text);

/// Text from a file, made short and safe for a message.
std::string excerpt(std::string_view text);

}  // namespace syncline::io
