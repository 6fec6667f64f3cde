#include "host/io/cells.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "host/io/text.hpp"

namespace syncline::io {
namespace {

/// A spreadsheet's error, such as #N/A, is a cell.
bool is_comment(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') && (line.size() == 1 || line[1] < 'A' || line[1] > 'Z');
}

/// The row that libcsv is collecting. A quoted cell may span lines.
struct ParsedRow {
  bool keeps_empty_cells;
  std::vector<std::string> cells{};
  bool complete = false;
};

void add_cell(void* text, std::size_t length, void* context) {
  ParsedRow& row = *static_cast<ParsedRow*>(context);
  if (length > 0 || row.keeps_empty_cells) {
    row.cells.emplace_back(trim({static_cast<const char*>(text), length}));
  }
}

void end_row(int /*terminator*/, void* context) {
  static_cast<ParsedRow*>(context)->complete = true;
}

}  // namespace

std::optional<double> parse_cell(const std::string& cell) {
  if (!cell.contains(',')) return parse_number(cell);
  std::string pointed = cell;
  std::ranges::replace(pointed, ',', '.');
  return parse_number(pointed);
}

char find_separator(std::string_view text) {
  // Titles and names can hold any punctuation, so the one that yields the most numbers wins.
  constexpr int sampled_rows = 50;
  char best = ',';
  Index most = 0;
  for (const char separator : {';', '\t', ',', ' '}) {
    Index numbers = 0;
    int rows = 0;
    for_each_row(text, separator, [&](Index /*line*/, Cells cells) {
      numbers += std::ranges::count_if(cells, is_number);
      return ++rows < sampled_rows;
    });
    if (numbers > most) best = separator;
    most = std::max(most, numbers);
  }
  return best;
}

void for_each_row(std::string_view text, char separator, const RowCallback& use) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> cleanup(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  ParsedRow row{.keeps_empty_cells = separator != ' '};
  const auto parse = [&](std::string_view bytes) {
    if (csv_parse(&parser, bytes.data(), bytes.size(), add_cell, end_row, &row) != bytes.size()) {
      throw std::bad_alloc();
    }
  };

  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (row.cells.empty() && is_comment(line)) continue;
    parse(line);
    parse("\n");
    if (text.empty()) csv_fini(&parser, add_cell, end_row, &row);
    if (!row.complete) continue;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty() && !use(number, row.cells)) return;
    row.cells.clear();
    row.complete = false;
  }
}

}  // namespace syncline::io
