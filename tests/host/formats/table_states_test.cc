#include "host/formats/table_states.h"

#include <gmock/gmock.h>

#include "host/formats/row_reader.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_folder.h"

namespace mrf::formats {
namespace {

Model region_and_sale() {
  Model model;
  model.add_variable("region", {"EU", "NA"});
  model.add_variable("season", 4);
  model.add_variable("sold", {"no", "yes"});
  return model;
}

// The states that a column of these cells has, and then each cell's.
std::pair<Names, Assignment> column_of(const Names& cells, StateOrder order) {
  Names warnings;
  TableStates table({"c"}, {}, warnings);
  table.columns()[0].order = order;
  Assignment rows;
  for (const std::string& cell : cells) rows.push_back(table.state_of(table.columns()[0], cell));
  const Model model = table.make_variables(rows.size(), rows, warnings);
  Names states;
  while (states.size() < model.graph().cardinalities[0]) states.emplace_back(model.state_name(0, states.size()));
  return {states, rows};
}

TEST(TableStates, OrdersStatesAsAsked) {
  const Names cells = {"2", "NA", "10", "1", "2"};
  EXPECT_EQ(column_of(cells, StateOrder::kNatural), std::pair(Names{"1", "2", "10"}, Assignment{1, -1, 2, 0, 1}));
  EXPECT_EQ(column_of(cells, StateOrder::kAsMet), std::pair(Names{"2", "10", "1"}, Assignment{0, -1, 1, 2, 0}));
  EXPECT_EQ(column_of(cells, StateOrder::kDeclared), std::pair(Names{"2", "NA", "10", "1"}, Assignment{0, 1, 2, 3, 0}));
}

TEST(TableStates, LooksForMistakesInATableThatIsNoFile) {
  Names warnings;
  TableStates table({"c"}, {}, warnings);
  for (const char* cell : {"Yes", "yes"}) table.state_of(table.columns()[0], cell);
  table.make_variables(2, {}, warnings);
  EXPECT_EQ(warnings.size(), 1U);
}

TEST(TableStates, AVariableWithNoColumnIsAnErrorIfThereIsARemedy) {
  Names warnings;
  EXPECT_EQ(TableStates({"sold"}, {.model = region_and_sale()}, warnings).columns().size(), 1U);
  const TableRules rules = {.model = region_and_sale(), .hidden = {0}, .remedy_for_no_column = "add one"};
  EXPECT_THAT(test::failure([&] { return TableStates({"sold"}, rules, warnings); }),
              testing::HasSubstr("there is no column for the variable \"season\"; add one"));
}

TEST(RowReader, GivesRowsInOrderWithTheirCells) {
  const test::ScratchFolder folder;
  RowReader reader(folder.write("t.csv", "sold,id,Region,note\nyes,a,NA,\n,b,EU,\nyes,c,NA,\nYes,d,EU,\n"),
                   {.model = region_and_sale()}, {.kept = {"id", "sold"}, .needs_every_column = false});
  EXPECT_THAT(reader.warnings(), testing::ElementsAre(testing::HasSubstr("the column \"note\"")));

  const size_t id = reader.records().column("id");
  for (const auto& [name, states] : {std::pair("a", Assignment{1, -1, 1}), {"b", {0, -1, -1}}, {"c", {1, -1, 1}}}) {
    Assignment row(reader.variable_count(), 9);
    EXPECT_EQ(reader.next(row).value()[id], name);
    EXPECT_EQ(row, states);
  }
  Assignment row(reader.variable_count());
  EXPECT_THAT(test::failure([&] { reader.next(row); }),
              testing::AllOf(testing::HasSubstr("t.csv, line 5, column \"sold\": unknown state \"Yes\""),
                             testing::HasSubstr("both \"yes\" and \"Yes\"")));
}

}  // namespace
}  // namespace mrf::formats
